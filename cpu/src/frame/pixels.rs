//! The memory that a frame's samples lie in: the producer's, or a copy.

use std::sync::OnceLock;

use bytemuck::Zeroable;
use vmafcompare_core::backend::{BackendError, Lease, MappedPlanes, Recycler, Ticket};
use vmafcompare_core::format::{FrameFormat, PerPlane, StorePlane};

use super::plane::{Plane, PlaneMut};
use crate::scratch::CacheLine;

/// A picture with a plane for each component.
pub(crate) struct Frame {
    pub format: FrameFormat,
    memory: Memory,
}

enum Memory {
    Copied(FrameBuffer),
    InPlace {
        mapped: Box<dyn MappedPlanes>,
        places: PerPlane<Place>,
        /// For each component, [`without_stray_bits`]. The first pass to read it looks, and not the producer's
        /// one thread, which could not keep up with many.
        cleaned: [OnceLock<Option<Vec<u16>>>; 3],
        _ticket: Ticket,
    },
}

/// Where a component lies in a producer's buffer.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub plane: usize,
    /// The bytes from the start of the plane's window to the first sample.
    pub offset: usize,
    pub stride: usize,
}

impl Frame {
    pub(super) fn in_place(
        format: FrameFormat,
        mapped: Box<dyn MappedPlanes>,
        places: PerPlane<Place>,
        ticket: Ticket,
    ) -> Self {
        Self {
            format,
            memory: Memory::InPlace {
                mapped,
                places,
                cleaned: Default::default(),
                _ticket: ticket,
            },
        }
    }

    pub fn luma(&self) -> Plane<'_> {
        self.plane(0)
    }

    /// Component 0 is Y, 1 is Cb and 2 is Cr.
    pub fn plane(&self, component: usize) -> Plane<'_> {
        let stored = store_plane(self.format, component);
        let plane_at = |bytes, stride| Plane {
            width: stored.width as usize,
            height: stored.height as usize,
            depth: self.format.depth,
            stride,
            bytes,
        };
        match &self.memory {
            Memory::Copied(buffer) => {
                let bytes: &[u8] = bytemuck::cast_slice(&buffer.lines);
                plane_at(&bytes[stored.offset as usize..], stored.stride as usize)
            }
            Memory::InPlace {
                mapped,
                places,
                cleaned,
                ..
            } => {
                let place = places[component];
                let plane = plane_at(&mapped.window(place.plane)[place.offset..], place.stride);
                match cleaned[component].get_or_init(|| without_stray_bits(plane)) {
                    Some(samples) => plane_at(
                        bytemuck::cast_slice(samples),
                        plane.width * size_of::<u16>(),
                    ),
                    None => plane,
                }
            }
        }
    }
}

/// The samples of a plane whose words have bits above its depth, which are to be ignored. Other planes give nothing.
fn without_stray_bits(plane: Plane) -> Option<Vec<u16>> {
    if plane.depth.is_multiple_of(u8::BITS) {
        return None;
    }
    let peak = u16::MAX >> (u16::BITS - plane.depth);
    let rows = || (0..plane.height).map(|y| plane.row::<u16>(y));
    let is_clean = rows().all(|row| row.iter().fold(0, |bits, sample| bits | sample) <= peak);
    (!is_clean).then(|| rows().flatten().map(|sample| sample & peak).collect())
}

impl From<FrameBuffer> for Frame {
    fn from(buffer: FrameBuffer) -> Self {
        Self {
            format: buffer.format,
            memory: Memory::Copied(buffer),
        }
    }
}

/// Memory for a frame of one format. It may still hold an earlier frame.
pub(crate) struct FrameBuffer {
    format: FrameFormat,
    lines: Lease<Vec<CacheLine>>,
}

impl FrameBuffer {
    pub fn plane(&mut self, component: usize) -> PlaneMut<'_> {
        let stored = store_plane(self.format, component);
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.lines);
        PlaneMut {
            width: stored.width as usize,
            height: stored.height as usize,
            depth: self.format.depth,
            stride: stored.stride as usize,
            bytes: &mut bytes[stored.offset as usize..],
        }
    }
}

/// Reuses frames' memory, since fresh pages cost more than filling them does.
#[derive(Default)]
pub(crate) struct FrameBuffers(Recycler<Vec<CacheLine>>);

impl FrameBuffers {
    pub fn take(&self, format: FrameFormat) -> Result<FrameBuffer, BackendError> {
        let count = CacheLine::count_for(format.bytes() as usize);
        let allocate = || {
            let mut lines = Vec::new();
            lines.try_reserve_exact(count).map_err(|_| {
                BackendError::Device(format!("there is no memory for a {format} frame"))
            })?;
            lines.resize(count, CacheLine::zeroed());
            Ok(lines)
        };
        let lines = self.0.lease(|lines| lines.len() == count, allocate)?;
        Ok(FrameBuffer { format, lines })
    }
}

fn store_plane(format: FrameFormat, component: usize) -> StorePlane {
    let plane = format.planes().nth(component);
    plane.expect("kernels read only the components that their metric needs")
}
