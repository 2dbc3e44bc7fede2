//! Frames on the device, in the one layout that metrics read.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use vmafcompare_core::Side;

use super::conversions::Converted;
use crate::frame::{Colour, FrameFormat};
use crate::gpu::{Buffer, Device, Placement};

/// Grows on demand and reuses what is returned. Its user decides how many frames it may hold.
pub struct Store {
    device: Arc<Device>,
    /// Idle buffers of other sizes are freed to stay within this many bytes.
    limit: u64,
    stock: Arc<Mutex<Stock>>,
}

#[derive(Default)]
struct Stock {
    /// The longest idle first.
    idle: Vec<Buffer>,
    /// Of all buffers, idle or not.
    bytes: u64,
    held: [usize; 2],
}

/// A place in the store, which returns to it with the last clone.
#[derive(Clone)]
pub struct Frame(Arc<Slot>);

struct Slot {
    buffer: Option<Buffer>,
    side: Side,
    format: FrameFormat,
    colour: Colour,
    converted: Mutex<Option<Arc<Converted>>>,
    stock: Arc<Mutex<Stock>>,
}

impl Store {
    /// Each frame is an allocation, and Vulkan promises only 4096 of those.
    const MAX_FRAMES: usize = 2048;

    pub fn new(device: &Arc<Device>, limit: u64) -> Self {
        Self {
            device: device.clone(),
            limit,
            stock: Arc::default(),
        }
    }

    /// How many frames of this size fit.
    pub fn capacity(&self, frame_bytes: u64) -> usize {
        (self.limit / frame_bytes.max(1)).min(Self::MAX_FRAMES as u64) as usize
    }

    /// Each side's frames.
    pub fn held(&self) -> [usize; 2] {
        self.stock.lock().held
    }

    /// Frees the idle buffers.
    pub fn trim(&self) {
        let mut stock = self.stock.lock();
        stock.bytes -= stock.idle.drain(..).map(|buffer| buffer.size).sum::<u64>();
    }

    /// `colour` matters only if a feature needs it.
    pub fn acquire(&self, side: Side, format: FrameFormat, colour: Colour) -> Result<Frame> {
        let (mut stock, bytes) = (self.stock.lock(), format.bytes());
        let buffer = match stock.idle.iter().rposition(|buffer| buffer.size == bytes) {
            Some(position) => stock.idle.remove(position),
            None => {
                let is_full = |stock: &Stock| {
                    let count = stock.idle.len() + stock.held.iter().sum::<usize>();
                    stock.bytes + bytes > self.limit || count >= Self::MAX_FRAMES
                };
                while is_full(&stock) && !stock.idle.is_empty() {
                    stock.bytes -= stock.idle.remove(0).size;
                }
                let buffer = Buffer::new(&self.device, bytes, Placement::Device)?;
                stock.bytes += buffer.size;
                buffer
            }
        };
        stock.held[side as usize] += 1;
        let (converted, stock) = (Mutex::default(), self.stock.clone());
        Ok(Frame(Arc::new(Slot {
            buffer: Some(buffer),
            side,
            format,
            colour,
            converted,
            stock,
        })))
    }
}

impl Frame {
    pub fn format(&self) -> FrameFormat {
        self.0.format
    }

    pub(super) fn address(&self) -> u64 {
        self.0
            .buffer
            .as_ref()
            .expect("only drop takes the buffer")
            .address
    }

    /// Once its samples have been shifted to `depth`.
    pub(super) fn colour_at(&self, depth: u32) -> Colour {
        self.0.colour.deepened(depth - self.0.format.depth)
    }

    /// Its copy at another format. Motion reads a reference frame for several pairs, which convert it once.
    pub(super) fn converted(&self) -> &Mutex<Option<Arc<Converted>>> {
        &self.0.converted
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut stock = self.stock.lock();
        stock.idle.extend(self.buffer.take());
        stock.held[self.side as usize] -= 1;
    }
}
