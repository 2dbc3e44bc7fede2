//! Linux's sync files: sets of fences, with the latest one of each timeline.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use rustix::io::Result;
use rustix::ioctl::{Opcode, Updater, ioctl, opcode};

pub(crate) struct SyncFile(OwnedFd);

/// `dma_buf_export_sync_file`.
#[repr(C)]
struct Export {
    flags: u32,
    fd: i32,
}

/// `sync_merge_data`.
#[repr(C)]
#[derive(Default)]
struct Merge {
    name: [u8; 32],
    other: i32,
    merged: i32,
    flags: [u32; 2],
}

/// `sync_file_info`.
#[repr(C)]
#[derive(Default)]
struct Contents {
    name: [u8; 32],
    status: i32,
    flags: u32,
    fence_count: u32,
    padding: u32,
    fences: u64,
}

/// `sync_fence_info`.
#[repr(C)]
#[derive(Clone, Default)]
struct Fence {
    names: [[u8; 32]; 2],
    status: i32,
    flags: u32,
    timestamp: u64,
}

const EXPORT: Opcode = opcode::read_write::<Export>(b'b', 2);
const MERGE: Opcode = opcode::read_write::<Merge>(b'>', 3);
const LIST: Opcode = opcode::read_write::<Contents>(b'>', 4);
/// Asks for the fences that a reader has to wait for.
const FOR_READING: u32 = 1;
const PENDING: i32 = 0;

impl SyncFile {
    /// The fences of those who write the DMA-BUF now. Linux has this from 6.0.
    pub fn writers_of(dma_buf: BorrowedFd) -> Result<Self> {
        let mut export = Export {
            flags: FOR_READING,
            fd: -1,
        };
        // SAFETY: this is the request's argument, and it is answered with a new fd.
        unsafe {
            ioctl(dma_buf, Updater::<EXPORT, _>::new(&mut export))?;
            Ok(OwnedFd::from_raw_fd(export.fd).into())
        }
    }

    pub fn merge(&self, other: &Self) -> Result<Self> {
        let mut merge = Merge {
            other: other.0.as_raw_fd(),
            ..Merge::default()
        };
        // SAFETY: this is the request's argument, and it is answered with a new fd.
        unsafe {
            ioctl(self, Updater::<MERGE, _>::new(&mut merge))?;
            Ok(OwnedFd::from_raw_fd(merge.merged).into())
        }
    }

    /// How many of its fences have yet to signal.
    pub fn pending(&self) -> Result<usize> {
        let mut contents = Contents::default();
        // SAFETY: the first request only counts, and the second has room for that many. A file's fences never change.
        unsafe {
            ioctl(self, Updater::<LIST, _>::new(&mut contents))?;
            let mut fences = vec![Fence::default(); contents.fence_count as usize];
            contents.fences = fences.as_mut_ptr().expose_provenance() as u64;
            ioctl(self, Updater::<LIST, _>::new(&mut contents))?;
            Ok(fences.iter().filter(|of| of.status == PENDING).count())
        }
    }
}

impl From<OwnedFd> for SyncFile {
    fn from(fd: OwnedFd) -> Self {
        Self(fd)
    }
}

impl AsFd for SyncFile {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

#[cfg(test)]
mod tests {
    use c_layout::{Checks, mirror};

    use super::*;

    #[test]
    fn structs_and_requests_are_the_kernels() {
        let mut checks = Checks::new("libva", &["linux/dma-buf.h", "linux/sync_file.h"]);
        mirror!(checks, Export = "struct dma_buf_export_sync_file" { flags: "flags", fd: "fd" });
        mirror!(checks, Merge = "struct sync_merge_data" {
            name: "name", other: "fd2", merged: "fence", flags: "flags",
        });
        mirror!(checks, Contents = "struct sync_file_info" {
            name: "name", status: "status", flags: "flags", fence_count: "num_fences", padding: "pad",
            fences: "sync_fence_info",
        });
        mirror!(checks, Fence = "struct sync_fence_info" {
            names: "obj_name", status: "status", flags: "flags", timestamp: "timestamp_ns",
        });
        checks.equal("DMA_BUF_IOCTL_EXPORT_SYNC_FILE", EXPORT);
        checks.equal("SYNC_IOC_MERGE", MERGE);
        checks.equal("SYNC_IOC_FILE_INFO", LIST);
        checks.equal("DMA_BUF_SYNC_READ", FOR_READING);
        checks.compile();
    }
}
