//! One side's frames, from their arrival until no pair can need them.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use vmafcompare_core::backend::StoredFrame;

use super::Format;
use crate::element::outlet::Claim;
use crate::pairing::{Signature, Stamp, Timing};
use crate::report::FrameTimes;

#[derive(Clone)]
pub struct Pixels {
    pub frame: StoredFrame,
    pub format: Arc<Format>,
}

pub struct Arrival {
    /// Absent if no score needs them, or if there was no room.
    pub pixels: Option<Pixels>,
    pub times: FrameTimes,
    pub timing: Timing,
    pub claim: Option<Claim>,
}

/// A frame whose fingerprint the device may still be working on.
#[derive(Clone)]
pub struct Sighting {
    pub index: u64,
    pub timing: Timing,
    pub times: FrameTimes,
    /// Set to nothing if the frame was not read.
    pub signature: Arc<OnceLock<Option<Arc<Signature>>>>,
}

pub struct Entry {
    pub sighting: Sighting,
    pub pixels: Option<Pixels>,
    pub claim: Option<Claim>,
    pub arrived: Instant,
}

#[derive(Default)]
pub struct Shelf {
    entries: VecDeque<Entry>,
    /// The index of the first entry.
    first: u64,
}

impl Sighting {
    pub fn stamp(&self) -> Stamp {
        Stamp {
            index: self.index,
            timing: self.timing,
            signature: self.signature.get().cloned().flatten(),
        }
    }
}

impl Shelf {
    /// The index of the next frame to come.
    pub fn end(&self) -> u64 {
        self.first + self.entries.len() as u64
    }

    pub fn add(
        &mut self,
        Arrival {
            pixels,
            times,
            timing,
            claim,
        }: Arrival,
        now: Instant,
    ) -> Sighting {
        let signature = Arc::new(if pixels.is_some() {
            OnceLock::new()
        } else {
            OnceLock::from(None)
        });
        let sighting = Sighting {
            index: self.end(),
            timing,
            times,
            signature,
        };
        self.entries.push_back(Entry {
            sighting: sighting.clone(),
            pixels,
            claim,
            arrived: now,
        });
        sighting
    }

    pub fn get(&self, index: u64) -> Option<&Entry> {
        self.entries
            .get(usize::try_from(index.checked_sub(self.first)?).ok()?)
    }

    pub fn take_oldest(&mut self) -> Option<Entry> {
        self.entries.pop_front().inspect(|_| self.first += 1)
    }

    pub fn clear_before(&mut self, end: u64) {
        while self.first < end && self.take_oldest().is_some() {}
    }

    /// The index of the first frame that arrived at `time` or later.
    pub fn first_since(&self, time: Instant) -> u64 {
        self.first + self.entries.partition_point(|entry| entry.arrived < time) as u64
    }

    /// Gives up the pixels of the oldest frame that has them.
    pub fn evict(&mut self) -> bool {
        self.entries
            .iter_mut()
            .any(|entry| entry.pixels.take().is_some())
    }
}
