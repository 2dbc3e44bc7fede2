//! Records the kernel that makes frames' fingerprints.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::format::{Fingerprint, FrameFormat};

use super::batching::{Dispatch, Task, dispatches};
use crate::error::Result;
use crate::gpu::{Commands, Device, Kernel, spirv};

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
struct Plane {
    width: u32,
    height: u32,
    stride: u32,
}

pub(crate) struct Fingerprinter {
    device: Arc<Device>,
    /// There is a kernel for each depth.
    kernels: HashMap<u32, Kernel>,
    /// A task's kind is a depth and a plane. The list is kept for its memory.
    tasks: Vec<Task<(u32, Plane)>>,
}

impl Fingerprinter {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            kernels: HashMap::new(),
            tasks: Vec::new(),
        }
    }

    /// Writes the fingerprints of the store frames with these formats and addresses, one after another from `cells`.
    pub fn record(
        &mut self,
        frames: impl Iterator<Item = (FrameFormat, u64)>,
        cells: u64,
        commands: &mut Commands,
    ) -> Result<()> {
        self.tasks.clear();
        self.tasks
            .extend(frames.zip((cells..).step_by(Fingerprint::BYTES)).map(
                |((format, source), target)| {
                    let luma = format.luma();
                    let plane = Plane {
                        width: luma.width,
                        height: luma.height,
                        stride: luma.stride,
                    };
                    Task {
                        kind: (format.depth, plane),
                        source,
                        target,
                    }
                },
            ));
        for Dispatch {
            kind: (depth, plane),
            addresses,
            layers,
        } in dispatches(&mut self.tasks)
        {
            let kernel = match self.kernels.entry(depth) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Kernel::new(
                    &self.device,
                    spirv!("frame/fingerprint"),
                    &[depth],
                )?),
            };
            let groups = [Fingerprint::ROWS as u32, 1, layers];
            commands.dispatch(
                kernel,
                &[bytemuck::bytes_of(&addresses), bytemuck::bytes_of(&plane)],
                groups,
            );
        }
        Ok(())
    }
}
