//! Frames on the device, in the one layout that metrics read.

use std::sync::Arc;

use parking_lot::Mutex;
use vmafcompare_core::backend::{BackendError, Copies, FrameStore, Lease, Storage, StoredFrame};
use vmafcompare_core::format::FrameFormat;

use crate::error::{Error, Result, require};
use crate::gpu::{Buffer, Device, Placement};

/// Each frame is an allocation, and Vulkan promises only 4096 of those.
const MAX_FRAMES: usize = 2048;

pub(crate) struct Store {
    device: Arc<Device>,
    /// Idle buffers of other sizes are freed to stay within this many bytes.
    max_bytes: u64,
    pool: Arc<Mutex<Pool>>,
}

#[derive(Default)]
struct Pool {
    /// The buffer that has been idle for longest comes first.
    idle: Vec<Buffer>,
    /// The size of all buffers, idle or not.
    bytes: u64,
    in_use: usize,
}

/// A buffer that returns to its store when it is dropped.
struct Loan {
    buffer: Option<Buffer>,
    pool: Arc<Mutex<Pool>>,
}

/// The [`Storage`] of a frame.
pub(super) struct Slot {
    loan: Arc<Loan>,
    format: FrameFormat,
    /// Motion reads a reference frame for several pairs, which share one converted copy. Other executors that share
    /// the frame cannot tell when that is ready.
    pub converted: Mutex<Copies<Arc<Lease<Buffer>>>>,
}

impl Store {
    pub fn new(device: &Arc<Device>, max_bytes: u64) -> Self {
        Self {
            device: device.clone(),
            max_bytes,
            pool: Arc::default(),
        }
    }

    fn slot(&self, format: FrameFormat) -> Result<Slot> {
        let sides = 1..=FrameFormat::MAX_SIDE;
        require!(
            sides.contains(&format.width)
                && sides.contains(&format.height)
                && FrameFormat::DEPTHS.contains(&format.depth),
            "a {format} frame cannot be stored"
        );
        let bytes = format.bytes();
        let mut pool = self.pool.lock();
        let buffer = match pool.idle.iter().rposition(|buffer| buffer.size == bytes) {
            Some(position) => pool.idle.remove(position),
            None => {
                let is_full = |pool: &Pool| {
                    pool.bytes + bytes > self.max_bytes
                        || pool.idle.len() + pool.in_use >= MAX_FRAMES
                };
                while is_full(&pool) && !pool.idle.is_empty() {
                    pool.bytes -= pool.idle.remove(0).size;
                }
                let buffer = Buffer::new(&self.device, bytes, Placement::Device)?;
                pool.bytes += buffer.size;
                buffer
            }
        };
        pool.in_use += 1;
        Ok(Slot {
            loan: Arc::new(Loan {
                buffer: Some(buffer),
                pool: self.pool.clone(),
            }),
            format,
            converted: Mutex::default(),
        })
    }
}

impl FrameStore for Store {
    fn capacity(&self, frame_bytes: u64) -> usize {
        (self.max_bytes / frame_bytes.max(1)).min(MAX_FRAMES as u64) as usize
    }

    fn allocate(&self, format: FrameFormat) -> Result<Storage, BackendError> {
        Ok(Box::new(self.slot(format)?))
    }

    fn share(&self, frame: &StoredFrame) -> Option<Storage> {
        let slot = Slot::of(frame, &self.device).ok()?;
        Some(Box::new(Slot {
            loan: slot.loan.clone(),
            format: slot.format,
            converted: Mutex::default(),
        }))
    }

    fn trim(&self) {
        let mut pool = self.pool.lock();
        pool.bytes -= pool.idle.drain(..).map(|buffer| buffer.size).sum::<u64>();
    }
}

impl Slot {
    /// The memory of `frame`, if kernels on `device` can use it as a frame of that format.
    pub fn of<'a>(frame: &'a StoredFrame, device: &Arc<Device>) -> Result<&'a Self> {
        let slot: &Self = frame
            .storage()
            .ok_or_else(|| Error::refused("a frame belongs to another back end"))?;
        require!(
            Arc::ptr_eq(slot.buffer().device(), device),
            "a frame belongs to another device"
        );
        require!(
            slot.format == frame.format(),
            "a {} frame has the memory of a {} one",
            frame.format(),
            slot.format
        );
        Ok(slot)
    }

    pub fn address(&self) -> u64 {
        self.buffer().address
    }

    fn buffer(&self) -> &Buffer {
        self.loan
            .buffer
            .as_ref()
            .expect("only drop takes the buffer")
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let mut pool = self.pool.lock();
        pool.idle.extend(self.buffer.take());
        pool.in_use -= 1;
    }
}
