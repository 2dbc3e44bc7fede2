//! Making DMA-BUFs with chosen contents, and fences on them.

use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;

use gst_allocators::prelude::*;

use crate::kernel::{Fence, PAGE, ioctl, open, udmabuf};

const DRM_PRIME_HANDLE_TO_FD: u64 = 0xc00c_642d;
const DRM_CREATE_DUMB: u64 = 0xc020_64b2;
const DRM_MAP_DUMB: u64 = 0xc010_64b3;

fn wrap(fd: OwnedFd, size: usize) -> gst::Memory {
    // SAFETY: it is a DMA-BUF, and the kernel maps no more of one than there is.
    unsafe { gst_allocators::DmaBufAllocator::new().alloc_dmabuf(fd, size) }.unwrap()
}

/// A DMA-BUF over pages that the test can rewrite at any time.
pub struct Writable {
    pub memory: gst::Memory,
    pages: File,
}

impl Writable {
    pub fn new(contents: &[u8]) -> Self {
        let (fd, pages) = udmabuf(contents.len());
        pages.write_all_at(contents, 0).unwrap();
        Self {
            memory: wrap(fd, contents.len()),
            pages,
        }
    }

    pub fn write(&self, contents: &[u8]) {
        self.pages.write_all_at(contents, 0).unwrap();
    }

    /// Marks the buffer as being written, as a decoder's unfinished job does.
    pub fn fence(&self) -> Fence {
        let fd = self
            .memory
            .downcast_memory_ref::<gst_allocators::DmaBufMemory>()
            .unwrap()
            .fd();
        let fence = Fence::new();
        // SAFETY: the memory keeps its fd open.
        fence.add_as_writer_of(unsafe { BorrowedFd::borrow_raw(fd) });
        fence
    }
}

/// A DMA-BUF of two pages, in a memory that claims `size` bytes.
pub fn overstated(size: usize) -> gst::Memory {
    wrap(udmabuf(1).0, size)
}

/// A DMA-BUF whose fd is read-only, which lavapipe refuses to import.
pub fn read_only(contents: &[u8]) -> gst::Memory {
    use rustix::mm::{MapFlags, ProtFlags};
    let vgem = open("/dev/dri/card0");
    let length = contents.len();
    let (_, [_, _, _, _, handle, ..]) = ioctl(
        &vgem,
        DRM_CREATE_DUMB,
        [length.div_ceil(PAGE) as u32, PAGE as u32, 8, 0, 0, 0, 0, 0],
    );
    let (_, [_, _, low, high]) = ioctl(&vgem, DRM_MAP_DUMB, [handle, 0, 0, 0]);
    // SAFETY: the mapping is new, `length` bytes long, and used only here.
    unsafe {
        let offset = u64::from(high) << 32 | u64::from(low);
        let mapping = rustix::mm::mmap(
            std::ptr::null_mut(),
            length,
            ProtFlags::WRITE,
            MapFlags::SHARED,
            vgem.as_fd(),
            offset,
        )
        .unwrap();
        mapping.cast::<u8>().copy_from(contents.as_ptr(), length);
        rustix::mm::munmap(mapping, length).unwrap();
    }
    let (_, [_, _, fd]) = ioctl(&vgem, DRM_PRIME_HANDLE_TO_FD, [handle, 0, 0]);
    // SAFETY: the kernel has just made this fd for us.
    wrap(unsafe { OwnedFd::from_raw_fd(fd as i32) }, length)
}
