//! The work that is handed to an executor.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{BackendError, Mapping, Source, StoredFrame};
use crate::format::Filter;
use crate::metrics::{FrameWindow, Plan};
use crate::{PerSide, Side};

/// Work for one submission. A frame is ingested in the batch that first uses it, or earlier.
#[derive(Default)]
pub struct Batch {
    /// In any order.
    pub ingests: Vec<(Source, StoredFrame)>,
    /// The distorted track that the pairs belong to. Without pairs, it needs no plan.
    pub track: usize,
    /// The pairs come in the order of their reference frames, and are at most the track's batch size.
    pub pairs: Vec<Pair>,
    /// A live batch may run as one with other sessions', up to this many pairs in all.
    pub may_join: Option<usize>,
}

/// Two frames to score, with every other frame that their scores depend on.
///
/// A run without a reference gives the distorted frame in both roles.
pub struct Pair {
    /// The position of the pair's reference frame among those that motion runs over.
    pub reference_index: u64,
    /// The reference frames of [`FrameWindow::references_needed`], as far as the stream has them.
    pub references: SmallVec<[StoredFrame; 4]>,
    pub distorted: StoredFrame,
    /// The frames of the [`FrameWindow::earlier_pairs`], nearest first, as far as the streams have them.
    pub earlier: SmallVec<[PerSide<StoredFrame>; 1]>,
    pub mapping: Arc<Mapping>,
}

impl Pair {
    /// Reference frame `index`, if the pair holds it.
    pub fn reference(&self, window: FrameWindow, index: u64) -> Option<&StoredFrame> {
        let first = window.references_needed(self.reference_index).start;
        self.references.get(index.checked_sub(first)? as usize)
    }

    /// The two frames that are compared. The pair must have been [listed](super::JobPlanner::list).
    pub fn own_frames(&self, window: FrameWindow) -> PerSide<&StoredFrame> {
        PerSide {
            reference: self
                .reference(window, self.reference_index)
                .expect("a pair is checked when its job is listed"),
            distorted: &self.distorted,
        }
    }

    /// The frames of the pair before. The first pair stands in for that itself.
    pub fn last_frames(&self, window: FrameWindow) -> PerSide<&StoredFrame> {
        match self.earlier.first() {
            Some(last) => last.as_ref(),
            None => self.own_frames(window),
        }
    }

    /// Every frame that it holds, with the stream that the frame is from.
    pub fn frames(&self) -> impl Iterator<Item = (Side, &StoredFrame)> {
        let references = self.references.iter().map(|frame| (Side::Reference, frame));
        let earlier = self
            .earlier
            .iter()
            .flat_map(|last| Side::BOTH.map(|side| (side, &last[side])));
        references
            .chain([(Side::Distorted, &self.distorted)])
            .chain(earlier)
    }

    /// Refuses a pair that `plan` cannot score.
    pub(super) fn check(&self, plan: &Plan, filter: Filter) -> Result<(), BackendError> {
        let index = self.reference_index;
        let Some(reference) = self.reference(plan.window, index) else {
            let first = plan.window.references_needed(index).start;
            let count = self.references.len();
            return Err(BackendError::Refused(format!(
                "a pair needs reference frames {first} to {index}, but has only {count}"
            )));
        };
        // A neighbour from before a change of format may be deeper, and is rounded to the pair's own depth.
        for format in [reference.format(), self.distorted.format()] {
            if format.depth > plan.format.depth {
                return Err(BackendError::Refused(format!(
                    "a {format} frame is too deep to be scored at {}",
                    plan.format
                )));
            }
        }
        for (side, frame) in self.frames() {
            for conversion in self.mapping.conversions(side, frame.format(), plan, filter) {
                conversion
                    .check()
                    .map_err(|error| BackendError::Refused(error.to_string()))?;
            }
        }
        Ok(())
    }
}
