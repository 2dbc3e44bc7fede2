//! One side's frames, from their arrival until no pair can need them.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::StreamFormat;
use crate::FrameTimes;
use crate::backend::{Source, StoredFrame};
use crate::pairing::{Signature, Stamp, Timing};

/// A frame's place in the store.
#[derive(Clone)]
pub struct Pixels {
    pub frame: StoredFrame,
    pub stream: Arc<StreamFormat>,
}

/// An admitted picture that the device can read.
pub struct Arrival {
    pub source: Source,
    pub pixels: Pixels,
    /// The CPU copied it.
    pub host_copy: bool,
}

/// What is known of a frame apart from its pixels.
#[derive(Clone)]
pub struct FrameMeta {
    pub(super) index: u64,
    /// Its time for pairing, with its track's origin and offset taken off.
    pub(super) timing: Timing,
    pub(super) times: FrameTimes,
    /// Empty while the device works on the fingerprint, and then nothing if the frame was not read.
    signature: Arc<OnceLock<Option<Arc<Signature>>>>,
}

#[derive(Clone)]
pub struct QueuedFrame {
    pub meta: FrameMeta,
    /// Absent if no score needs them, or if there was no room.
    pub pixels: Option<Pixels>,
    pub arrived: Instant,
}

#[derive(Default)]
pub struct FrameQueue {
    frames: VecDeque<QueuedFrame>,
    /// The index of the first frame.
    first: u64,
}

impl FrameMeta {
    pub(super) fn new(index: u64, timing: Timing, times: FrameTimes) -> Self {
        Self {
            index,
            timing,
            times,
            signature: Arc::default(),
        }
    }

    /// Gives the frame its signature, or says that it will never have one.
    pub fn set_signature(&self, signature: Option<Arc<Signature>>) {
        self.signature.get_or_init(|| signature);
    }

    pub(super) fn awaits_signature(&self) -> bool {
        self.signature.get().is_none()
    }

    pub(super) fn stamp(&self) -> Stamp {
        Stamp {
            index: self.index,
            timing: self.timing,
            signature: self.signature.get().cloned().flatten(),
        }
    }
}

impl FrameQueue {
    /// The index of the next frame to come.
    pub fn end(&self) -> u64 {
        self.first + self.frames.len() as u64
    }

    pub fn push(&mut self, frame: QueuedFrame) {
        self.frames.push_back(frame);
    }

    pub fn get(&self, index: u64) -> Option<&QueuedFrame> {
        self.frames
            .get(usize::try_from(index.checked_sub(self.first)?).ok()?)
    }

    pub fn take_oldest(&mut self) -> Option<QueuedFrame> {
        self.frames.pop_front().inspect(|_| self.first += 1)
    }

    pub fn clear_before(&mut self, end: u64) {
        while self.first < end && self.take_oldest().is_some() {}
    }

    /// The index of the first frame that arrived at `time` or later.
    pub fn first_since(&self, time: Instant) -> u64 {
        self.first + self.frames.partition_point(|frame| frame.arrived < time) as u64
    }

    /// The index of the oldest frame that has its pixels.
    pub fn oldest_stored(&self) -> Option<u64> {
        let position = self.frames.iter().position(|frame| frame.pixels.is_some());
        Some(self.first + position? as u64)
    }

    /// Gives up the pixels of the frames whose indices are `unwanted`.
    pub fn evict_if(&mut self, unwanted: impl Fn(u64) -> bool) {
        for frame in self.frames.iter_mut().filter(|of| unwanted(of.meta.index)) {
            frame.pixels = None;
        }
    }

    /// Gives up the pixels of the frames before `end`.
    pub fn evict_before(&mut self, end: u64) {
        let is_old = |frame: &&mut QueuedFrame| frame.meta.index < end;
        for frame in self.frames.iter_mut().take_while(is_old) {
            frame.pixels = None;
        }
    }
}
