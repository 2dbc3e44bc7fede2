//! Records the kernels that copy sources into the store.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::{Packing, Source};
use crate::gpu::{Commands, Device, Foreign, Kernel, spirv};

/// What one workgroup of ingest.comp writes.
const GROUP_BYTES: u32 = 32 * 16;
const GROUP_ROWS: u32 = 8;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    source_row: u64,
    plane: u64,
    source_stride: i32,
    first_sample: u32,
    width: u32,
    height: u32,
    plane_stride: u32,
    padding: u32,
}

pub(crate) struct Ingest {
    device: Arc<Device>,
    kernels: HashMap<[u32; 4], Kernel>,
}

impl Ingest {
    pub fn new(device: &Arc<Device>) -> Self {
        Self { device: device.clone(), kernels: HashMap::new() }
    }

    /// The resources that must change hands around the reading of `source`.
    pub fn borrowed(source: &Source) -> impl Iterator<Item = Foreign<'_>> {
        source.imports.iter().map(|import| import.foreign())
    }

    /// Returns whether it recorded anything. If so, a barrier must come before [`Self::record`].
    pub fn detile(source: &Source, commands: &mut Commands) -> Result<bool> {
        source.detile.as_ref().map(|detile| detile.record(source, commands)).transpose().map(|done| done.is_some())
    }

    /// Copies `source` into the store frame at `address`, which has the source's shape.
    pub fn record(&mut self, source: &Source, address: u64, commands: &mut Commands) -> Result<()> {
        let format = source.layout.format;
        for (index, (component, plane)) in format.wanted().iter().zip(source.layout.shape().planes()).enumerate() {
            let constants = match format.packing {
                Packing::Plain { low_padding } => [format.depth, low_padding, component.step, 0],
                Packing::V210 => [format.depth, 0, component.step, 1],
            };
            let kernel = match self.kernels.entry(constants) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Kernel::new(&self.device, spirv!("frame/ingest"), &constants)?),
            };
            let rows = source.planes[component.plane];
            let parameters = Parameters {
                source_row: rows.address,
                plane: address + u64::from(plane.offset),
                source_stride: rows.stride,
                first_sample: source.layout.first_sample(index),
                width: plane.width,
                height: plane.height,
                plane_stride: plane.stride,
                padding: 0,
            };
            let groups = [plane.stride.div_ceil(GROUP_BYTES), plane.height.div_ceil(GROUP_ROWS), 1];
            commands.dispatch(kernel, &[bytemuck::bytes_of(&parameters)], groups);
        }
        Ok(())
    }
}
