//! Making DMA-BUFs with chosen contents, and fences on them.

use std::fs::File;
use std::io::Write;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;

use gst_allocators::prelude::*;
use rustix::fs::{MemfdFlags, SealFlags};

const PAGE: usize = 4096;
const UDMABUF_CREATE: u64 = 0x4018_7542;
const DRM_PRIME_HANDLE_TO_FD: u64 = 0xc00c_642d;
const DRM_PRIME_FD_TO_HANDLE: u64 = 0xc00c_642e;
const DRM_CREATE_DUMB: u64 = 0xc020_64b2;
const DRM_MAP_DUMB: u64 = 0xc010_64b3;
const VGEM_FENCE_ATTACH: u64 = 0xc010_6441;
const VGEM_FENCE_SIGNAL: u64 = 0x4008_6442;
const VGEM_FENCE_WRITE: u32 = 1;

fn open(device: &str) -> File {
    File::options()
        .read(true)
        .write(true)
        .open(device)
        .unwrap_or_else(|error| panic!("{device}: {error}; run `scripts/test guest`"))
}

/// Every argument here is a structure of 32-bit words. Returns the call's result and the words after it.
fn ioctl<const WORDS: usize>(device: &File, request: u64, mut words: [u32; WORDS]) -> (i32, [u32; WORDS]) {
    assert_eq!(size_of_val(&words) as u64, request >> 16 & 0x3fff);
    // SAFETY: the request encodes the size of its argument, which was just checked.
    let result = unsafe { libc::ioctl(device.as_raw_fd(), request, words.as_mut_ptr()) };
    assert!(result >= 0, "ioctl {request:#x}: {}", std::io::Error::last_os_error());
    (result, words)
}

fn wrap(fd: i32, size: usize) -> gst::Memory {
    // SAFETY: the kernel has just made this fd for us, and it is a DMA-BUF of at least `size` bytes.
    unsafe { gst_allocators::DmaBufAllocator::new().alloc_dmabuf(OwnedFd::from_raw_fd(fd), size) }.unwrap()
}

/// A DMA-BUF over pages that the test can rewrite at any time.
pub struct Writable {
    pub memory: gst::Memory,
    pages: File,
}

impl Writable {
    pub fn new(contents: &[u8]) -> Self {
        let mut pages = File::from(rustix::fs::memfd_create("frame", MemfdFlags::ALLOW_SEALING).unwrap());
        // A spare page, because a driver may want the last row's padding and more.
        let size = contents.len().next_multiple_of(PAGE) + PAGE;
        pages.set_len(size as u64).unwrap();
        pages.write_all(contents).unwrap();
        rustix::fs::fcntl_add_seals(&pages, SealFlags::SHRINK).unwrap();
        let (fd, _) = ioctl(&open("/dev/udmabuf"), UDMABUF_CREATE, [pages.as_raw_fd() as u32, 0, 0, 0, size as u32, 0]);
        Self { memory: wrap(fd, contents.len()), pages }
    }

    pub fn write(&self, contents: &[u8]) {
        self.pages.write_all_at(contents, 0).unwrap();
    }

    /// Marks the buffer as being written, as a decoder's unfinished job does.
    pub fn fence(&self) -> Fence {
        let fd = self.memory.downcast_memory_ref::<gst_allocators::DmaBufMemory>().unwrap().fd();
        let vgem = open("/dev/dri/renderD128");
        let (_, [handle, ..]) = ioctl(&vgem, DRM_PRIME_FD_TO_HANDLE, [0, 0, fd as u32]);
        let (_, [_, _, id, _]) = ioctl(&vgem, VGEM_FENCE_ATTACH, [handle, VGEM_FENCE_WRITE, 0, 0]);
        Fence { vgem, id }
    }
}

pub struct Fence {
    vgem: File,
    id: u32,
}

impl Fence {
    pub fn signal(self) {
        ioctl(&self.vgem, VGEM_FENCE_SIGNAL, [self.id, 0]);
    }
}

/// A DMA-BUF whose fd is read-only, which lavapipe refuses to import.
pub fn read_only(contents: &[u8]) -> gst::Memory {
    use rustix::mm::{MapFlags, ProtFlags};
    let (vgem, length) = (open("/dev/dri/card0"), contents.len());
    let (_, [_, _, _, _, handle, ..]) =
        ioctl(&vgem, DRM_CREATE_DUMB, [length.div_ceil(PAGE) as u32, PAGE as u32, 8, 0, 0, 0, 0, 0]);
    let (_, [_, _, low, high]) = ioctl(&vgem, DRM_MAP_DUMB, [handle, 0, 0, 0]);
    // SAFETY: the mapping is new, `length` bytes long, and used only here.
    unsafe {
        let offset = u64::from(high) << 32 | u64::from(low);
        let mapping =
            rustix::mm::mmap(std::ptr::null_mut(), length, ProtFlags::WRITE, MapFlags::SHARED, vgem.as_fd(), offset)
                .unwrap();
        mapping.cast::<u8>().copy_from(contents.as_ptr(), length);
        rustix::mm::munmap(mapping, length).unwrap();
    }
    let (_, [_, _, fd]) = ioctl(&vgem, DRM_PRIME_HANDLE_TO_FD, [handle, 0, 0]);
    wrap(fd as i32, length)
}
