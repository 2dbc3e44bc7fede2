//! Records the kernels that copy sources into the store.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::format::Packing;

use super::batching::{Dispatch, Task, dispatches};
use super::source::Source;
use crate::error::Result;
use crate::gpu::{Commands, Device, Foreign, Kernel, spirv};

/// What one workgroup of ingest.comp writes.
const GROUP_BYTES: u32 = 32 * 16;
const GROUP_ROWS: u32 = 8;

/// The kernel's specialisation constants.
type Constants = [u32; 8];

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
struct Parameters {
    source_stride: i32,
    first_sample: u32,
    width: u32,
    height: u32,
    plane_stride: u32,
    source_size: [u32; 2],
}

pub(crate) struct Ingest {
    device: Arc<Device>,
    kernels: HashMap<Constants, Kernel>,
    /// The list is kept for its memory.
    tasks: Vec<Task<(Constants, Parameters)>>,
}

impl Ingest {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            kernels: HashMap::new(),
            tasks: Vec::new(),
        }
    }

    /// The resources that must change hands around the reading of `source`.
    pub fn borrowed(source: &Source) -> impl Iterator<Item = Foreign<'_>> {
        source.imports.iter().map(|import| import.foreign())
    }

    /// Returns whether it recorded anything. If so, a barrier must come before [`Self::record`].
    pub fn detile(source: &Source, commands: &mut Commands) -> Result<bool> {
        let Some(detile) = &source.detile else {
            return Ok(false);
        };
        detile.record(source, commands)?;
        Ok(true)
    }

    /// Copies each source into the store frame at its address, which has the source's format.
    pub fn record<'a>(
        &mut self,
        frames: impl Iterator<Item = (&'a Source, u64)>,
        commands: &mut Commands,
    ) -> Result<()> {
        self.tasks.clear();
        for (source, address) in frames {
            self.tasks.extend(tasks(source, address));
        }
        for Dispatch {
            kind: (constants, plane),
            addresses,
            layers,
        } in dispatches(&mut self.tasks)
        {
            let kernel = match self.kernels.entry(constants) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Kernel::new(
                    &self.device,
                    spirv!("frame/ingest"),
                    &constants,
                )?),
            };
            let groups = [
                plane.plane_stride.div_ceil(GROUP_BYTES),
                plane.height.div_ceil(GROUP_ROWS),
                layers,
            ];
            commands.dispatch(
                kernel,
                &[bytemuck::bytes_of(&addresses), bytemuck::bytes_of(&plane)],
                groups,
            );
        }
        Ok(())
    }
}

/// A task for each component.
fn tasks(source: &Source, address: u64) -> impl Iterator<Item = Task<(Constants, Parameters)>> {
    let layout = &source.layout;
    layout
        .format
        .wanted()
        .iter()
        .zip(layout.frame_format().planes())
        .enumerate()
        .map(move |(index, (component, plane))| {
            let (low_padding, in_triples) = match layout.format.packing {
                Packing::Plain { low_padding } => (low_padding, false),
                Packing::Triples => (0, true),
            };
            let [reverses_columns, reverses_rows] = layout.orientation.reverses();
            let constants = [
                layout.format.depth,
                low_padding,
                component.step,
                in_triples.into(),
                layout.orientation.transposes().into(),
                reverses_columns.into(),
                reverses_rows.into(),
                (index > 0 && layout.repeats_chroma()).into(),
            ];
            let rows = source.planes[component.plane];
            let parameters = Parameters {
                source_stride: rows.stride,
                first_sample: layout.first_sample(index),
                width: plane.width,
                height: plane.height,
                plane_stride: plane.stride,
                source_size: layout.source_size(index),
            };
            Task {
                kind: (constants, parameters),
                source: rows.address,
                target: address + u64::from(plane.offset),
            }
        })
}
