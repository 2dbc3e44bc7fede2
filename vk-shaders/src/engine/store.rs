//! Frames on the device, in the one layout that metrics read.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use crate::frame::{Colour, Shape};
use crate::gpu::{Buffer, Device, Placement};
use crate::recycler::{Lease, Recycler};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Reference,
    Distorted,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Reference, Self::Distorted];

    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

/// Grows on demand and reuses what is returned. Its user decides how far it may grow.
pub struct Store {
    device: Arc<Device>,
    shape: Shape,
    buffers: Recycler<Buffer>,
    held: [Arc<AtomicUsize>; 2],
}

/// A place in the store, which returns to it with the last clone.
#[derive(Clone)]
pub struct Frame {
    slot: Arc<Slot>,
    /// To be set before the frame is scored, if a feature needs it.
    pub colour: Colour,
}

struct Slot {
    // Declared first, so that the buffer is back before the count says so.
    buffer: Lease<Buffer>,
    _count: Count,
}

struct Count(Arc<AtomicUsize>);

impl Store {
    /// Each frame is an allocation, and Vulkan promises only 4096 of those.
    const MOST_FRAMES: u64 = 2048;

    pub fn new(device: &Arc<Device>, shape: Shape) -> Self {
        Self { device: device.clone(), shape, buffers: Recycler::default(), held: Default::default() }
    }

    /// How many frames fit in `bytes`.
    pub fn capacity(&self, bytes: u64) -> usize {
        (bytes / self.shape.bytes()).min(Self::MOST_FRAMES) as usize
    }

    pub fn held(&self, side: Side) -> usize {
        self.held[side as usize].load(Ordering::Acquire)
    }

    pub fn acquire(&self, side: Side) -> Result<Frame> {
        let buffer =
            self.buffers.lease(|_| true, || Buffer::new(&self.device, self.shape.bytes(), Placement::Device))?;
        let held = self.held[side as usize].clone();
        held.fetch_add(1, Ordering::AcqRel);
        Ok(Frame { slot: Arc::new(Slot { buffer, _count: Count(held) }), colour: Colour::default() })
    }
}

impl Frame {
    pub(super) fn address(&self) -> u64 {
        self.slot.buffer.address
    }
}

impl Drop for Count {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::AcqRel);
    }
}
