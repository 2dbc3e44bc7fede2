//! Reading tiled memory, which only the driver can do.

use std::sync::Arc;

use vmafcompare_core::backend::Recycler;
use vmafcompare_core::format::{FrameLayout, PerPlane};

use super::import::Import;
use super::source::{Detile, Rows, Source};
use super::staging::{STAGING_ALIGNMENT, StagingLayout};
use crate::error::{Result, require};
use crate::gpu::{Buffer, Device, Placement};

/// Has the driver copy images to linear memory on the device, where ingest reads them.
pub struct Detiler {
    device: Arc<Device>,
    buffers: Recycler<Buffer>,
}

impl Detiler {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            buffers: Recycler::default(),
        }
    }

    /// `images` holds a [`Import::dma_buf_image`] for each plane.
    pub fn source(&self, layout: &FrameLayout, images: PerPlane<Arc<Import>>) -> Result<Source> {
        let rows: Vec<_> = layout
            .windows()?
            .into_iter()
            .map(|window| window.rows)
            .collect();
        require!(
            images.len() == rows.len(),
            "the frame needs {} planes",
            rows.len()
        );
        let strides = images.iter().map(|import| {
            let plane = import.image()?.plane;
            Ok(u64::from(plane.width * plane.texel.bytes()).next_multiple_of(STAGING_ALIGNMENT))
        });
        let strides = strides.collect::<Result<Vec<_>>>()?;
        let staging_layout = StagingLayout::new(
            strides
                .iter()
                .zip(&rows)
                .map(|(stride, rows)| stride * rows.len() as u64),
        );
        let create = || Buffer::new(&self.device, staging_layout.size, Placement::Device);
        let staging = self
            .buffers
            .lease(|buffer| buffer.size >= staging_layout.size, create)?;
        let planes = staging_layout.offsets.iter().zip(strides);
        let planes = planes.map(|(offset, stride)| Rows {
            address: staging.address + offset,
            stride: stride as i32,
        });
        let mut source = Source::new(&self.device, layout, planes.collect())?;
        source.imports = images;
        source.detile = Some(Detile { staging, rows });
        Ok(source)
    }
}
