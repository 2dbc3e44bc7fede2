//! Imports planes as buffers or as images.

use std::os::fd::AsFd;
use std::sync::Arc;

use vmafcompare_core::format::FrameLayout;

use super::buffer::{DmaBuf, LINEAR_MODIFIER};
use crate::error::{Result, require};
use crate::frame::{Detiler, Import, Source};
use crate::gpu::{Device, Tiling};
use crate::import::cache::View;

/// One plane of a picture, as Vulkan is told of it.
pub struct TiledPlane<'a> {
    pub buffer: &'a DmaBuf,
    pub tiling: Tiling,
}

/// Which way in is tried first for linear memory. Tiled memory has only one.
pub enum LinearReading {
    /// The plane is read as a plain buffer, which takes any stride and offset.
    InPlace,
    AsImages,
}

pub struct DmaBufImporter {
    device: Arc<Device>,
    detiler: Detiler,
}

impl DmaBufImporter {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            detiler: Detiler::new(device),
        }
    }

    pub fn import(
        &self,
        layout: &FrameLayout,
        planes: &[TiledPlane],
        first: LinearReading,
    ) -> Result<Source> {
        let as_images = || self.as_images(layout, planes);
        let as_buffers = || self.as_buffers(layout, planes);
        if planes
            .iter()
            .any(|plane| plane.tiling.modifier != LINEAR_MODIFIER)
        {
            return as_images();
        }
        match first {
            LinearReading::AsImages => as_images().or_else(|_| as_buffers()),
            LinearReading::InPlace => {
                as_buffers().or_else(|refusal| as_images().map_err(|_| refusal))
            }
        }
    }

    fn as_buffers(&self, layout: &FrameLayout, planes: &[TiledPlane]) -> Result<Source> {
        let imports = planes.iter().map(|TiledPlane { buffer, tiling }| {
            let import = || Import::linear_dma_buf(&self.device, buffer.as_fd());
            let import = buffer.imports().get(&self.device, View::Whole, import)?;
            Ok((import, tiling.pixels.offset))
        });
        Source::in_place(layout, imports.collect::<Result<_>>()?)
    }

    fn as_images(&self, layout: &FrameLayout, planes: &[TiledPlane]) -> Result<Source> {
        require!(
            layout.strides.iter().all(|&stride| stride >= 0),
            "an image cannot have a negative stride"
        );
        let imports = planes
            .iter()
            .enumerate()
            .map(|(index, TiledPlane { buffer, tiling })| {
                let view = View::Image {
                    format: layout.format,
                    size: (layout.width, layout.height),
                    plane: index,
                    tiling: tiling.clone(),
                };
                let import =
                    || Import::dma_buf_image(&self.device, buffer.as_fd(), layout, index, tiling);
                buffer.imports().get(&self.device, view, import)
            });
        self.detiler.source(layout, imports.collect::<Result<_>>()?)
    }
}
