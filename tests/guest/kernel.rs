//! The guest's device files, udmabufs and fences.

use std::fs::File;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use rustix::fs::{MemfdFlags, SealFlags};

pub const PAGE: usize = 4096;
const UDMABUF_CREATE: u64 = 0x4018_7542;
const DRM_PRIME_FD_TO_HANDLE: u64 = 0xc00c_642e;
const VGEM_FENCE_ATTACH: u64 = 0xc010_6441;
const VGEM_FENCE_WRITE: u32 = 1;
const DMA_BUF_EXPORT_SYNC_FILE: u64 = 0xc008_6202;
const DMA_BUF_IMPORT_SYNC_FILE: u64 = 0x4008_6203;
const DMA_BUF_SYNC_WRITE: u32 = 2;

pub fn open(device: &str) -> File {
    File::options()
        .read(true)
        .write(true)
        .open(device)
        .unwrap_or_else(|error| panic!("{device}: {error}; run `scripts/test guest`"))
}

/// Every argument here is a structure of 32-bit words. Returns the call's result and the words after it.
pub fn ioctl<const WORDS: usize>(
    device: &impl AsRawFd,
    request: u64,
    mut words: [u32; WORDS],
) -> (i32, [u32; WORDS]) {
    assert_eq!(size_of_val(&words) as u64, request >> 16 & 0x3fff);
    // SAFETY: the request encodes the size of its argument, which was just checked.
    let result = unsafe { libc::ioctl(device.as_raw_fd(), request, words.as_mut_ptr()) };
    assert!(
        result >= 0,
        "ioctl {request:#x}: {}",
        std::io::Error::last_os_error()
    );
    (result, words)
}

/// A DMA-BUF of at least `length` zeros, and the file through which its pages can be written.
pub fn udmabuf(length: usize) -> (OwnedFd, File) {
    let pages = File::from(rustix::fs::memfd_create("frame", MemfdFlags::ALLOW_SEALING).unwrap());
    // A spare page, because a driver may want the last row's padding and more.
    let size = length.next_multiple_of(PAGE) + PAGE;
    pages.set_len(size as u64).unwrap();
    rustix::fs::fcntl_add_seals(&pages, SealFlags::SHRINK).unwrap();
    let (fd, _) = ioctl(
        &open("/dev/udmabuf"),
        UDMABUF_CREATE,
        [pages.as_raw_fd() as u32, 0, 0, 0, size as u32, 0],
    );
    // SAFETY: the kernel has just made this fd for us.
    (unsafe { OwnedFd::from_raw_fd(fd) }, pages)
}

/// A fence that signals when it is dropped, or else after the 10 s that vgem allows.
pub struct Fence {
    pub sync_file: OwnedFd,
    _vgem: File,
}

impl Fence {
    /// vgem makes fences only on a buffer that has none, so each gets a buffer of its own.
    pub fn new() -> Self {
        let (buffer, _) = udmabuf(1);
        let vgem = open("/dev/dri/renderD128");
        let (_, [handle, ..]) = ioctl(
            &vgem,
            DRM_PRIME_FD_TO_HANDLE,
            [0, 0, buffer.as_raw_fd() as u32],
        );
        ioctl(&vgem, VGEM_FENCE_ATTACH, [handle, VGEM_FENCE_WRITE, 0, 0]);
        let (_, [_, fd]) = ioctl(&buffer, DMA_BUF_EXPORT_SYNC_FILE, [DMA_BUF_SYNC_WRITE, 0]);
        Self {
            // SAFETY: the kernel has just made this fd for us.
            sync_file: unsafe { OwnedFd::from_raw_fd(fd as i32) },
            _vgem: vgem,
        }
    }

    pub fn add_as_writer_of(&self, dma_buf: BorrowedFd) {
        ioctl(
            &dma_buf,
            DMA_BUF_IMPORT_SYNC_FILE,
            [DMA_BUF_SYNC_WRITE, self.sync_file.as_raw_fd() as u32],
        );
    }

    pub fn signal(self) {}
}
