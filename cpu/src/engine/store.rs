//! The places of frames. The importer brings their memory, which may be the producer's own.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use vmafcompare_core::backend::{BackendError, Copies, FrameStore, Storage, StoredFrame};
use vmafcompare_core::format::FrameFormat;

use super::inputs::Converted;
use crate::frame::Frame;

/// This bounds the work of pairing, however small the frames are.
const MAX_FRAMES: u64 = 2048;

pub(crate) struct Store {
    pub max_bytes: u64,
}

/// The [`Storage`] of a frame.
#[derive(Default)]
pub(super) struct Slot {
    /// Ingest sets it.
    pub frame: Arc<OnceLock<Arc<Frame>>>,
    /// Motion reads a reference frame for several pairs, which share one converted copy.
    pub converted: Mutex<Copies<Arc<Converted>>>,
}

impl FrameStore for Store {
    fn capacity(&self, frame_bytes: u64) -> usize {
        (self.max_bytes / frame_bytes.max(1)).min(MAX_FRAMES) as usize
    }

    fn allocate(&self, _format: FrameFormat) -> Result<Storage, BackendError> {
        Ok(Box::new(Slot::default()))
    }

    fn share(&self, frame: &StoredFrame) -> Option<Storage> {
        Some(Box::new(Slot {
            frame: Slot::of(frame).ok()?.frame.clone(),
            converted: Mutex::default(),
        }))
    }

    fn trim(&self) {}
}

impl Slot {
    pub fn of(frame: &StoredFrame) -> Result<&Self, BackendError> {
        let foreign = || BackendError::Refused("a frame belongs to another back end".into());
        frame.storage().ok_or_else(foreign)
    }

    pub fn ingested(&self) -> Result<&Arc<Frame>, BackendError> {
        let missing = || BackendError::Refused("a pair's frame has not been ingested".into());
        self.frame.get().ok_or_else(missing)
    }
}
