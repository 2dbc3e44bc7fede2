//! Reading a DMA-BUF on the host.

use std::ffi::c_void;

use rustix::io::{Errno, retry_on_intr};
use rustix::ioctl::{Opcode, Setter, ioctl, opcode};
use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};
use vmafcompare_core::backend::MemoryError;
use vmafcompare_core::format::PlaneWindow;

use super::buffer::DmaBuf;

/// `DMA_BUF_IOCTL_SYNC` and its flags, from linux/dma-buf.h.
const SYNC: Opcode = opcode::write::<u64>(b'b', 0);
const START_READING: u64 = 1;
const END_READING: u64 = 1 | 4;

/// A DMA-BUF that is mapped for reading.
pub struct DmaBufMapping<'a> {
    buffer: &'a DmaBuf,
    start: *mut c_void,
    size: usize,
}

impl<'a> DmaBufMapping<'a> {
    pub fn new(buffer: &'a DmaBuf) -> Result<Self, MemoryError> {
        let failed =
            |error: Errno| MemoryError::Unavailable(format!("cannot map the DMA-BUF: {error}"));
        // Any other file could shrink under the mapping. The kernel refuses this call for those.
        sync(buffer, START_READING).map_err(failed)?;
        let mapped = buffer.size().and_then(|size| {
            let size = size as usize;
            // SAFETY: the kernel picks an address that is free.
            let start = unsafe {
                mmap(
                    std::ptr::null_mut(),
                    size,
                    ProtFlags::READ,
                    MapFlags::SHARED,
                    buffer,
                    0,
                )
            }?;
            Ok(Self {
                buffer,
                start,
                size,
            })
        });
        mapped.map_err(|error| {
            let _ = sync(buffer, END_READING);
            failed(error)
        })
    }

    /// The window of a plane whose row 0 starts at `offset`.
    pub fn window(&self, window: &PlaneWindow, offset: u64) -> Result<&[u8], MemoryError> {
        // SAFETY: the mapping is this long, and lasts as long as `self`.
        let bytes = unsafe { std::slice::from_raw_parts(self.start.cast(), self.size) };
        Ok(window.slice(bytes, offset)?)
    }
}

impl Drop for DmaBufMapping<'_> {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and no borrow of its bytes is left.
        let _ = unsafe { munmap(self.start, self.size) };
        let _ = sync(self.buffer, END_READING);
    }
}

/// Makes the CPU's caches agree with what devices have written.
fn sync(buffer: &DmaBuf, flags: u64) -> Result<(), Errno> {
    // SAFETY: the request reads one `u64` of flags.
    retry_on_intr(|| unsafe { ioctl(buffer, Setter::<SYNC, u64>::new(flags)) })
}
