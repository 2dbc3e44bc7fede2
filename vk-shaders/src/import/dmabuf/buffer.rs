//! The handle to a DMA-BUF.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::sync::Arc;

use crate::import::cache::ImportCache;
use crate::import::handle::Fd;

/// `DRM_FORMAT_MOD_LINEAR`: the modifier of memory that is not tiled.
pub const LINEAR_MODIFIER: u64 = 0;

/// A DMA-BUF, with its imports.
///
/// Importing is slow and is done once for each handle, so keep one for each buffer of a pool. Clones share
/// the imports.
#[derive(Clone)]
pub struct DmaBuf(Arc<Shared>);

struct Shared {
    imports: ImportCache,
    fd: Fd,
}

impl DmaBuf {
    /// Takes the fd over.
    pub fn new(fd: OwnedFd) -> Self {
        Self::with(Fd::Owned(fd))
    }

    /// Uses an fd that its producer closes.
    ///
    /// # Safety
    /// The fd must be open whenever this handle, or a frame made of it, is used. They may be dropped later.
    pub unsafe fn borrow_raw(fd: RawFd) -> Self {
        // SAFETY: the caller's promise.
        Self::with(Fd::Borrowed(unsafe { BorrowedFd::borrow_raw(fd) }))
    }

    fn with(fd: Fd) -> Self {
        Self(Arc::new(Shared {
            imports: ImportCache::default(),
            fd,
        }))
    }

    pub(super) fn imports(&self) -> &ImportCache {
        &self.0.imports
    }

    pub(super) fn size(&self) -> rustix::io::Result<u64> {
        rustix::fs::seek(self, rustix::fs::SeekFrom::End(0))
    }
}

impl AsFd for DmaBuf {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.fd.as_fd()
    }
}
