//! Buffers' memory, carved out of larger blocks. A driver takes about a millisecond for an allocation and makes
//! one at a time, so channels that allocated a frame at a time could never catch up once they were behind.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, Weak};

use ash::vk;
use parking_lot::Mutex;
use range_alloc::RangeAllocator;

use super::Device;
use super::memory::{Memory, find_type};
use crate::error::{Error, Result};

/// A new block is this fraction of the others together, which bounds both their number and the waste.
const GROWTH_DIVISOR: u64 = 8;
const BLOCK_BYTES: Range<u64> = 1 << 20..256 << 20;
/// With this alignment, kernels' widest reads of neighbouring rows start on a cache line.
const ALIGNMENT: u64 = 256;

/// A block lives as long as any of its pieces.
#[derive(Default)]
pub(super) struct Arena(Mutex<Vec<Weak<Block>>>);

/// A memory type, and whether it is mapped.
type Kind = (u32, bool);

struct Block {
    memory: Memory,
    kind: Kind,
    mapping: Option<NonNull<u8>>,
    unused: Mutex<RangeAllocator<u64>>,
}

// SAFETY: the mapping is plain memory, valid on any thread while the block lives. Only pieces hand out their own part.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

pub(super) struct Piece {
    block: Arc<Block>,
    range: Range<u64>,
}

impl Block {
    fn new(
        device: &Arc<Device>,
        kind @ (memory_type, mapped): Kind,
        size: u64,
    ) -> Result<Arc<Self>> {
        let memory = Memory::for_buffers(device, memory_type, size, !mapped)?;
        let map = || {
            // SAFETY: the memory is host-visible and not yet mapped. Freeing it unmaps it.
            let start = unsafe {
                device
                    .raw
                    .map_memory(memory.raw, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())
            };
            NonNull::new(start.map_err(Error::vulkan("vkMapMemory"))?.cast())
                .ok_or_else(|| Error::refused("vkMapMemory gave null"))
        };
        let mapping = mapped.then(map).transpose()?;
        Ok(Arc::new(Self {
            memory,
            kind,
            mapping,
            unused: Mutex::new(RangeAllocator::new(0..size)),
        }))
    }

    fn carve(self: &Arc<Self>, size: u64, alignment: u64) -> Option<Piece> {
        let range = self
            .unused
            .lock()
            .allocate_range_aligned(size, alignment)
            .ok()?;
        Some(Piece {
            block: self.clone(),
            range,
        })
    }
}

impl Piece {
    /// Binds a new buffer to memory with the first of `preferences` that it allows. If that asks for host-visible memory, it is mapped.
    pub fn bind(
        device: &Arc<Device>,
        buffer: vk::Buffer,
        preferences: &[vk::MemoryPropertyFlags],
    ) -> Result<Self> {
        // SAFETY: the buffer was created on this device.
        let needs = unsafe { device.raw.get_buffer_memory_requirements(buffer) };
        let mapped = preferences[0].contains(vk::MemoryPropertyFlags::HOST_VISIBLE);
        let kind = (
            find_type(&device.memory_types, needs.memory_type_bits, preferences)?,
            mapped,
        );
        let piece = Self::new(device, kind, needs.size, needs.alignment.max(ALIGNMENT))?;
        // SAFETY: the buffer is unbound, and the piece meets its requirements.
        unsafe {
            device
                .raw
                .bind_buffer_memory(buffer, piece.block.memory.raw, piece.range.start)
        }
        .map_err(Error::vulkan("vkBindBufferMemory"))?;
        Ok(piece)
    }

    fn new(device: &Arc<Device>, kind: Kind, size: u64, alignment: u64) -> Result<Self> {
        // The lock is held while a block is allocated, so that those who wait share it.
        let mut blocks = device.arena.0.lock();
        blocks.retain(|block| block.strong_count() > 0);
        let alike: Vec<_> = blocks
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|block| block.kind == kind)
            .collect();
        if let Some(piece) = alike.iter().find_map(|block| block.carve(size, alignment)) {
            return Ok(piece);
        }
        let growth = alike.iter().map(|block| block.memory.size).sum::<u64>() / GROWTH_DIVISOR;
        // More of the same size are likely to follow.
        let pitch = size.next_multiple_of(alignment);
        let roomy = (growth.clamp(BLOCK_BYTES.start, BLOCK_BYTES.end) / pitch).max(1) * pitch;
        let block = Block::new(device, kind, roomy).or_else(|_| Block::new(device, kind, size))?;
        blocks.push(Arc::downgrade(&block));
        block
            .carve(size, alignment)
            .ok_or_else(|| Error::refused("a new block has no room"))
    }

    pub fn mapping(&self) -> Option<NonNull<u8>> {
        // SAFETY: the range lies in the block, all of which is mapped.
        self.block
            .mapping
            .map(|start| unsafe { start.add(self.range.start as usize) })
    }
}

impl Drop for Piece {
    fn drop(&mut self) {
        self.block.unused.lock().free_range(self.range.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::instance::Instance;
    use crate::gpu::{Adapter, Buffer, DeviceChoice, MappedBuffer, Placement};

    /// A device that no other test allocates on.
    fn own_device() -> Result<Arc<Device>> {
        let instance = Arc::new(Instance::new(true)?);
        Device::create(
            instance.clone(),
            Adapter::choose(&instance, &DeviceChoice::Best)?,
            None,
        )
    }

    #[test]
    fn many_frames_take_few_blocks_and_give_them_all_back() -> Result<()> {
        const FRAME_BYTES: u64 = 320 * 180;
        const FRAMES: u64 = 2000;
        let device = own_device()?;
        let frames = (0..FRAMES).map(|_| Buffer::new(&device, FRAME_BYTES, Placement::Device));
        let frames = frames.collect::<Result<Vec<_>>>()?;
        assert!(device.arena.0.lock().len() < 40);
        let needed = FRAMES * FRAME_BYTES;
        assert!((needed..=needed + needed / GROWTH_DIVISOR).contains(&device.allocated_bytes()));
        drop(frames);
        assert_eq!(device.allocated_bytes(), 0);
        device.check_validation()
    }

    #[test]
    fn buffers_that_come_and_go_never_overlap() -> Result<()> {
        let device = own_device()?;
        let mut rng = fastrand::Rng::with_seed(1);
        let mut buffers = Vec::new();
        for mark in 0..=u8::MAX {
            let mut buffer = MappedBuffer::new(&device, rng.u64(1..100_000))?;
            buffer.bytes_mut().fill(mark);
            buffers.push((mark, buffer));
            if rng.u8(..3) == 0 {
                buffers.swap_remove(rng.usize(..buffers.len()));
            }
        }
        for (mark, buffer) in buffers {
            // The device must see the same part as the host.
            let output = Buffer::new(&device, buffer.size, Placement::Device)?;
            let seen = device.run_and_read(output, buffer, |commands, output, buffer| {
                commands.copy(buffer, 0..buffer.size, output, 0)
            })?;
            assert!(seen.bytes().iter().all(|&byte| byte == mark));
        }
        Ok(())
    }
}
