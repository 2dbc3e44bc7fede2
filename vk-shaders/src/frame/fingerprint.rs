//! Thumbnails of luma, by which the host tells which frames show the same picture.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use anyhow::Result;

use super::Shape;
use crate::gpu::{Commands, Device, Kernel, spirv};

/// The mean luma of each cell of a grid over the picture, by rows, scaled to 16 bits.
#[derive(Clone, PartialEq, Eq)]
pub struct Fingerprint(pub [u16; Self::CELLS]);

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
}

impl Fingerprinter {
    pub fn new(device: &Arc<Device>) -> Self {
        Self { device: device.clone(), kernels: HashMap::new() }
    }

    /// Writes the fingerprint of the store frame at `frame` to the address `cells`.
    pub fn record(&mut self, shape: Shape, frame: u64, cells: u64, commands: &mut Commands) -> Result<()> {
        let kernel = match self.kernels.entry(shape.depth) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Kernel::new(&self.device, spirv!("frame/fingerprint"), &[shape.depth])?),
        };
        let luma = shape.luma();
        let (addresses, plane) = ([frame, cells], [luma.width, luma.height, luma.stride]);
        let groups = [Fingerprint::ROWS as u32, 1, 1];
        commands.dispatch(kernel, &[bytemuck::bytes_of(&addresses), bytemuck::bytes_of(&plane)], groups);
        Ok(())
    }
}
