//! Pairing by time: frames that are nearest to each other, and at most half a frame apart.

use crate::PerSide;
use crate::Side::{self, Distorted, Reference};

use super::Timing;

/// Containers round times to milliseconds, so frames this close are the same frame.
pub const SAME_TIME: u64 = 1_000_000;

/// What to do with the oldest waiting frame of each side.
pub(super) enum HeadAction {
    /// Pair them, once this many reference frames have been discarded.
    PairAfter(usize),
    Discard(Side),
}

/// Returns `None` if the action depends on frames to come.
/// `waiting` gives a side's frame at a position.
pub(super) fn decide(
    waiting: impl Fn(Side, usize) -> Option<Timing>,
    ended: PerSide<bool>,
) -> Option<HeadAction> {
    let reference = waiting(Reference, 0)?;
    let distorted = waiting(Distorted, 0)?;
    let (side, early, late) = if reference.time <= distorted.time {
        (Reference, reference, distorted)
    } else {
        (Distorted, distorted, reference)
    };
    let gap = early.time.abs_diff(late.time);
    let within_half = |period: Option<u64>| period.is_none_or(|period| gap <= period / 2);
    if !within_half(early.duration) || !within_half(late.duration) {
        return Some(HeadAction::Discard(side));
    }
    if gap <= SAME_TIME {
        return Some(HeadAction::PairAfter(0));
    }
    // Durations may be missing or wrong, so only the next frame can show that this one is nearest.
    let is_nearest = match waiting(side, 1) {
        Some(next) => {
            gap <= next.time.abs_diff(late.time)
                && within_half(Some(next.time.abs_diff(early.time)))
        }
        None if ended[side] => early.duration.or(late.duration).is_some(),
        None => return None,
    };
    Some(if is_nearest {
        HeadAction::PairAfter(0)
    } else {
        HeadAction::Discard(side)
    })
}
