//! GStreamer's DMA-BUF memories.

use std::os::fd::{AsRawFd, BorrowedFd};

use gst_allocators::DmaBufMemory;
use vmafcompare::memory::{DmaBuf, DmaBufPlane, DmaBufPlanes, MemoryError};

use super::attachment::{attached, va_modifier};

pub fn fd_of(memory: &gst::MemoryRef) -> Option<BorrowedFd<'_>> {
    // SAFETY: a DMA-BUF memory keeps its fd open while it lives.
    memory
        .downcast_memory_ref::<DmaBufMemory>()
        .map(|memory| unsafe { BorrowedFd::borrow_raw(memory.fd()) })
}

/// The planes that start at `offsets`, if they are all in DMA-BUFs. `modifier` is the one in the caps.
pub fn planes_of(
    buffer: &gst::BufferRef,
    offsets: &[usize],
    modifier: Option<u64>,
) -> Result<Option<DmaBufPlanes>, MemoryError> {
    if !buffer.iter_memories().any(|memory| fd_of(memory).is_some()) {
        return Ok(None);
    }
    let mut planes = Vec::new();
    let mut is_mappable = true;
    // Offsets count through all of the buffer's memories, one after another.
    for &offset in offsets {
        let Some((indices, within)) = buffer.find_memory(offset..offset.saturating_add(1)) else {
            let reason = format!("a plane starts at byte {offset}, outside its buffer");
            return Err(MemoryError::Unavailable(reason));
        };
        let memory = buffer.peek_memory(indices.start);
        let Some(fd) = fd_of(memory) else {
            return Ok(None);
        };
        // SAFETY: the handle is used only for frames that borrow this memory, which keeps the fd open.
        let dma_buf = attached(memory, || unsafe { DmaBuf::borrow_raw(fd.as_raw_fd()) });
        let start = memory.offset() as u64;
        let bounds = start..start + memory.size() as u64;
        planes.push(DmaBufPlane::new(dma_buf, start + within as u64).within(bounds));
        is_mappable &= !memory.flags().contains(gst::MemoryFlags::NOT_MAPPABLE);
    }
    let modifier = modifier.or_else(|| va_modifier(buffer.peek_memory(0)));
    Ok(Some(
        DmaBufPlanes::new(planes, modifier).mappable(is_mappable),
    ))
}
