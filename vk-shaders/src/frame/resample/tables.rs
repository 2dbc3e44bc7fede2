//! The tables that a converter's kernels read.

use std::sync::Arc;

use bytemuck::Pod;
use vmafcompare_core::format::{Crop, Mask};

use crate::error::Result;
use crate::gpu::{Buffer, Commands, Device, Placement};

pub(super) struct Tables<'a> {
    pub device: &'a Arc<Device>,
    pub commands: &'a mut Commands,
    pub buffers: Vec<Buffer>,
}

impl Tables<'_> {
    pub fn reserve(&mut self, bytes: u64) -> Result<u64> {
        let buffer = Buffer::new(self.device, bytes, Placement::Device)?;
        let address = buffer.address;
        self.buffers.push(buffer);
        Ok(address)
    }

    /// Records the writing of a table, and returns its address.
    pub fn send<T: Pod>(&mut self, table: &[T]) -> Result<u64> {
        let address = self.reserve(size_of_val(table) as u64)?;
        let buffer = &self.buffers[self.buffers.len() - 1];
        self.commands.write(buffer, bytemuck::cast_slice(table));
        Ok(address)
    }

    /// As paint.glsl reads them.
    pub fn send_rectangles(&mut self, mask: &Mask) -> Result<u64> {
        if mask.is_empty() {
            return Ok(0);
        }
        let corners = |of: &Crop| [of.x, of.y, of.x + of.width, of.y + of.height];
        self.send(&Vec::from_iter(mask.rectangles().iter().map(corners)))
    }
}
