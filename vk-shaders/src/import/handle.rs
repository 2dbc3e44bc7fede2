//! What the handles to a producer's memory have in common.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use vmafcompare_core::backend::MemoryError;

use crate::error::Error;

/// Whatever keeps a raw handle valid.
pub type KeepAlive = Box<dyn Send + Sync>;

pub enum Fd {
    Owned(OwnedFd),
    /// Its producer keeps it open. A duplicate for each buffer of a pool would double the fds in use.
    Borrowed(BorrowedFd<'static>),
}

impl AsFd for Fd {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match self {
            Self::Owned(fd) => fd.as_fd(),
            Self::Borrowed(fd) => *fd,
        }
    }
}

pub fn unavailable(error: Error) -> MemoryError {
    MemoryError::Unavailable(error.to_string())
}
