//! Pairing by time where the distorted stream has the lower rate. Converters differ in which frames they keep,
//! so the pictures choose among those that are near in time.

use std::collections::VecDeque;

use super::Stamp;
use super::cadence::Cadence;
use super::nearest::HeadAction;
use crate::Side::{Distorted, Reference};

/// A frame may show the reference from this many of its own periods before it, and up to one after it.
/// FFmpeg's `-r` lags by up to 2.1.
const SLOTS_BEHIND: usize = 3;
pub(super) const SLOTS_SEARCHED: usize = SLOTS_BEHIND + 1;
/// Another frame than the expected one is taken if it is this many times nearer.
const NEARER: f32 = 1.25;
/// A frame that is this many times nearer than all others leaves no doubt.
const FAR_NEARER: f32 = 3.0;

#[derive(Default)]
pub(super) struct Selector {
    /// Whether the pictures have borne the cadence out. Until then it may have run ahead, in a still opening.
    is_confirmed: bool,
    /// The latest reference frames to have been paired or passed.
    spent: VecDeque<Stamp>,
}

impl Selector {
    pub fn spend(&mut self, cadence: &Cadence, frame: Stamp) {
        self.spent.push_back(frame);
        if self.spent.len() > cadence.frames_in(SLOTS_SEARCHED) {
            self.spent.pop_front();
        }
    }

    /// Returns `None` if the action depends on reference frames to come.
    pub fn decide(
        &mut self,
        cadence: &mut Cadence,
        references: &VecDeque<Stamp>,
        has_ended: bool,
        distorted: &Stamp,
    ) -> Option<HeadAction> {
        let periods = cadence.periods;
        let time = distorted.timing.time;
        let first_time = references.front()?.timing.time;
        if first_time < time.saturating_sub(SLOTS_BEHIND as i64 * periods.distorted) {
            return Some(HeadAction::Discard(Reference));
        }
        let count_until = |end: i64| {
            let near = references
                .iter()
                .take(cadence.frames_in(SLOTS_SEARCHED) + 1);
            near.take_while(|frame| frame.timing.time <= end).count()
        };
        let count = count_until(time.saturating_add(periods.distorted));
        if count == references.len() && !has_ended {
            return None;
        }
        if first_time > time.saturating_add(cadence.lead.max(0) + periods.reference / 2)
            || count == 0
        {
            return Some(HeadAction::Discard(Distorted));
        }
        let shown = time.saturating_add(cadence.lead);
        let expected = count_until(shown).clamp(1, count) - 1;

        let distance = |frame: &Stamp| {
            Some(
                distorted
                    .signature
                    .as_ref()?
                    .distance(frame.signature.as_ref()?),
            )
        };
        let distances: Option<Vec<f32>> = references.iter().take(count).map(distance).collect();
        let (Some(distances), Some(signature)) = (distances, &distorted.signature) else {
            return Some(HeadAction::PairAfter(expected));
        };
        let best = (0..count).min_by(|&one, &other| distances[one].total_cmp(&distances[other]))?;
        let least = distances[best];
        // Where a variable rate drops below the lower one, a converter shows a frame again.
        let may_repeat = first_time > shown;
        let spent = self
            .spent
            .iter()
            .filter(|_| may_repeat || !self.is_confirmed)
            .filter_map(|frame| Some((distance(frame)?, frame.timing.time)))
            .min_by(|one, other| one.0.total_cmp(&other.0));
        if let Some((distance, frame_time)) = spent
            && distance * FAR_NEARER < least
            && distance <= signature.tolerance()
            && (may_repeat
                || frame_time >= time.saturating_sub(SLOTS_BEHIND as i64 * periods.distorted))
        {
            if !may_repeat {
                cadence.learn(frame_time, time);
            }
            return Some(HeadAction::Discard(Distorted));
        }
        if least > signature.tolerance() {
            let end = references[expected]
                .timing
                .time
                .saturating_add(periods.reference);
            let is_past_end = expected + 1 == references.len() && shown > end;
            return Some(if is_past_end {
                HeadAction::Discard(Distorted)
            } else {
                HeadAction::PairAfter(expected)
            });
        }
        let others = (0..count)
            .filter(|&other| other != best)
            .map(|other| distances[other]);
        let mut others = others.chain(spent.map(|(distance, _)| distance));
        if count > 1 && others.all(|distance| least * FAR_NEARER < distance) {
            self.is_confirmed = true;
        }
        let is_nearer = least * NEARER < distances[expected];
        Some(HeadAction::PairAfter(if is_nearer {
            best
        } else {
            expected
        }))
    }
}
