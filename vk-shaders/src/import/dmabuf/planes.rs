//! A frame whose planes are all in DMA-BUFs.

use std::ops::Range;

use vmafcompare_core::backend::MemoryError;
use vmafcompare_core::format::{FrameLayout, PerPlane};

use super::buffer::{DmaBuf, LINEAR_MODIFIER};
use super::importer::{DmaBufImporter, LinearReading, TiledPlane};
use crate::error::{Result, require};
use crate::frame::Source;
use crate::gpu::{MemoryPlane, Tiling};

/// The location of one plane of a frame.
#[derive(Clone)]
pub struct DmaBufPlane {
    buffer: DmaBuf,
    offset: u64,
    bounds: Option<Range<u64>>,
}

impl DmaBufPlane {
    /// A plane whose row 0 starts at byte `offset`.
    pub fn new(buffer: DmaBuf, offset: u64) -> Self {
        Self {
            buffer,
            offset,
            bounds: None,
        }
    }

    /// Says that only these bytes of the DMA-BUF belong to the frame.
    pub fn within(mut self, bounds: Range<u64>) -> Self {
        self.bounds = Some(bounds);
        self
    }
}

/// The planes of one frame.
pub struct DmaBufPlanes {
    planes: PerPlane<DmaBufPlane>,
    modifier: Option<u64>,
    is_mappable: bool,
}

impl DmaBufPlanes {
    /// `modifier` is the DRM format modifier, if the producer states one. Otherwise what can be mapped is linear.
    pub fn new(planes: impl IntoIterator<Item = DmaBufPlane>, modifier: Option<u64>) -> Self {
        Self {
            planes: planes.into_iter().collect(),
            modifier,
            is_mappable: true,
        }
    }

    /// Says whether the producer lets the CPU map the planes, as is assumed otherwise.
    pub fn mappable(mut self, is_mappable: bool) -> Self {
        self.is_mappable = is_mappable;
        self
    }

    fn modifier(&self) -> Result<u64> {
        require!(
            self.is_mappable || self.modifier.is_some(),
            "the buffer may be tiled, and nothing states its modifier"
        );
        Ok(self.modifier.unwrap_or(LINEAR_MODIFIER))
    }

    pub(crate) fn check_mappable(&self) -> Result<()> {
        for plane in &self.planes {
            // A DMA-BUF that cannot be measured may still be mapped.
            if let Some(bounds) = &plane.bounds
                && let Ok(size) = plane.buffer.size()
            {
                require!(
                    bounds.end <= size,
                    "a memory claims {} bytes, but its DMA-BUF has {size}",
                    bounds.end
                );
            }
        }
        match self.modifier()? {
            LINEAR_MODIFIER => Ok(()),
            tiled => Err(MemoryError::Tiled(tiled).into()),
        }
    }

    /// A stated modifier is given to the driver, even if it is the linear one.
    pub(crate) fn import(&self, importer: &DmaBufImporter, layout: &FrameLayout) -> Result<Source> {
        let modifier = self.modifier()?;
        if modifier == LINEAR_MODIFIER {
            // A plane that runs on into the producer's next memory does not run on in its DMA-BUF.
            for (window, plane) in layout.windows()?.iter().zip(&self.planes) {
                if let Some(bounds) = &plane.bounds {
                    let offset = plane.offset.wrapping_sub(bounds.start);
                    window.bytes(offset, bounds.end.saturating_sub(bounds.start))?;
                }
            }
        }
        let planes = self.planes.iter().zip(layout.strides);
        let planes: PerPlane<_> = planes
            .take(layout.format.plane_count())
            .map(|(plane, stride)| TiledPlane {
                buffer: &plane.buffer,
                tiling: Tiling {
                    modifier,
                    pixels: MemoryPlane {
                        offset: plane.offset,
                        stride: stride.unsigned_abs().into(),
                    },
                    auxiliary: Vec::new(),
                },
            })
            .collect();
        let first = if self.modifier.is_some() {
            LinearReading::AsImages
        } else {
            LinearReading::InPlace
        };
        importer.import(layout, &planes, first)
    }
}
