//! The reference frames that motion runs over: all of them, or those that a stream of a lower rate kept.
//!
//! A frame's position is its place among those.

use super::{Pairer, Rule};
use crate::Side::{Distorted, Reference};

impl Pairer {
    /// How many frames motion runs over so far, and whether that is all.
    pub fn motion_extent(&self) -> (u64, bool) {
        let references = self.counts(Reference).received;
        match (self.rule, &self.cadence) {
            (Rule::Index, _) => (
                references.min(self.counts(Distorted).received),
                self.is_exhausted(Reference) || self.is_exhausted(Distorted),
            ),
            (_, Some(cadence)) => (cadence.kept_count(), self.is_exhausted(Reference)),
            (_, None) => (references, self.has_ended(Reference)),
        }
    }

    /// The position of a reference frame, if motion runs over it.
    pub fn motion_position(&self, index: u64) -> Option<u64> {
        self.cadence
            .as_ref()
            .map_or(Some(index), |of| of.position_of(index))
    }

    /// The reference frame at a position.
    pub fn motion_frame(&self, position: u64) -> Option<u64> {
        self.cadence
            .as_ref()
            .map_or(Some(position), |of| of.kept_at(position))
    }

    /// The least position that a later pair's frame can have.
    pub fn next_motion_position(&self) -> u64 {
        let cadence = self.cadence.as_ref();
        cadence.map_or(self.first_undecided(Reference), |of| of.kept_count())
    }

    /// Forgets the positions before this one, and returns the first reference frame that is still of use.
    pub fn forget_motion_before(&mut self, position: u64) -> u64 {
        if let Some(cadence) = &mut self.cadence {
            cadence.forget_before(position);
        }
        self.motion_frame(position).unwrap_or(self.first_open())
    }

    /// Whether motion will never run over a reference frame.
    pub fn is_left_out(&self, index: u64) -> bool {
        index < self.first_open() && self.motion_position(index).is_none()
    }

    /// The first reference frame of which that is not known yet.
    fn first_open(&self) -> u64 {
        let passed = self.cadence.as_ref().and_then(|of| of.first_open());
        passed.unwrap_or(self.first_undecided(Reference))
    }
}
