//! Thumbnails of luma, by which the host tells which frames show the same picture.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use anyhow::Result;
use bytemuck::TransparentWrapper;

use super::FrameFormat;
use super::errands::{Errand, Round, rounds};
use crate::gpu::{Commands, Device, Kernel, spirv};

/// The mean luma of each cell of a grid over the picture, by rows, scaled to 16 bits.
#[repr(transparent)]
#[derive(Clone, PartialEq, Eq, TransparentWrapper)]
pub struct Fingerprint(pub [u16; Fingerprint::CELLS]);

impl Fingerprint {
    pub const COLUMNS: usize = 32;
    pub const ROWS: usize = 18;
    pub const CELLS: usize = Self::COLUMNS * Self::ROWS;
    pub const BYTES: usize = size_of::<Self>();
}

pub(crate) struct Fingerprinter {
    device: Arc<Device>,
    /// By depth.
    kernels: HashMap<u32, Kernel>,
    /// Each of a depth and a plane. Kept for its memory.
    errands: Vec<Errand<(u32, [u32; 3])>>,
}

impl Fingerprinter {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            kernels: HashMap::new(),
            errands: Vec::new(),
        }
    }

    /// Writes the fingerprints of the store frames with these formats and addresses, one after another from `cells`.
    pub fn record(
        &mut self,
        frames: impl Iterator<Item = (FrameFormat, u64)>,
        cells: u64,
        commands: &mut Commands,
    ) -> Result<()> {
        self.errands.clear();
        self.errands
            .extend(frames.zip((cells..).step_by(Fingerprint::BYTES)).map(
                |((format, source), target)| {
                    let luma = format.luma();
                    Errand {
                        kind: (format.depth, [luma.width, luma.height, luma.stride]),
                        source,
                        target,
                    }
                },
            ));
        for Round {
            kind: (depth, plane),
            addresses,
            layers,
        } in rounds(&mut self.errands)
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
