//! Which frames a pair's scores depend on.

use std::ops::Range;

use super::Needs;

/// The neighbours that a plan reads, around any pair. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameWindow {
    pub(super) frames_back: u64,
    pub(super) earlier_pairs: usize,
}

impl FrameWindow {
    /// Motion needs no reference frame that lies more than this before a pair's own.
    pub const MAX_PAST: u64 = 4;

    /// How many pairs, from the first, have all that they depend on once so many reference frames have come.
    pub fn pairs_within(needs: Needs, references: u64) -> u64 {
        let window = Self {
            frames_back: needs.future.into(),
            earlier_pairs: 0,
        };
        let is_complete = |&index: &u64| window.references_needed(index).end <= references;
        (0..references)
            .rfind(is_complete)
            .map_or(0, |last| last + 1)
    }

    /// The reference frames that the scores of reference frame `index` depend on.
    pub fn references_needed(self, index: u64) -> Range<u64> {
        // Motion reads the next frame, and the first frames borrow the first change that can be measured.
        let last = match self.frames_back {
            0 => index,
            back => index.saturating_add(1).max(back),
        };
        // Averaging a change with the one before it reaches back as far again as the change itself.
        index.saturating_sub(2 * self.frames_back)..last.saturating_add(1)
    }

    /// How many of the pairs before it a pair's scores depend on.
    pub fn earlier_pairs(self) -> usize {
        self.earlier_pairs
    }

    /// How far back the sums of a reference frame compare it: at most two frames, and none if it has no sums.
    pub fn frames_back(self) -> u64 {
        self.frames_back
    }

    /// The reference frames whose sums the scores of reference frame `index` read.
    pub fn references_measured(self, index: u64) -> Range<u64> {
        match self.frames_back {
            0 => index..index,
            back => index.saturating_sub(back)..self.references_needed(index).end,
        }
    }

    /// The most frames that [`Self::references_measured`] gives.
    pub fn max_measured(self) -> usize {
        (0..=Self::MAX_PAST)
            .map(|index| self.references_measured(index).count())
            .fold(0, usize::max)
    }
}
