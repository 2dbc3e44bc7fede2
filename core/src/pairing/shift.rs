//! Noticing that pairs by time or index are off by some frames.

use std::collections::VecDeque;

use super::Stamp;

/// How many frames either way are tried.
const REACH: u64 = 16;
/// A neighbour matches far better if it is this many times nearer.
const FAR_BETTER: f32 = 4.0;
/// A shift is reported once this many pairs show it, with none against it.
const CONVINCING: usize = 5;
/// While nothing is suspected, only every so many pairs are tried.
const SAMPLING: u64 = 8;

/// A distorted frame that shows another reference frame than its partner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shift {
    pub distorted: u64,
    /// How much further on the reference frame is than the partner.
    pub frames: i64,
    /// How much later the distorted frame is than that reference frame, in nanoseconds.
    pub delay: i64,
    /// Earlier pairs were right.
    pub began_midway: bool,
    /// The pairs after it are off by other counts.
    pub drifts: bool,
    /// It and those after it show the reference frames that have their own numbers.
    pub fits_index: bool,
}

#[derive(Default)]
pub struct ShiftWatch {
    /// Distorted frames and their partners' indices, until the references after those have come.
    pairs: VecDeque<(Stamp, u64)>,
    suspicion: Option<(Shift, usize)>,
    /// The least distance of a pair that was clearly better than its neighbours.
    best_right: Option<f32>,
    done: bool,
    /// The rates differ, so wrong pairs are one fault, even among right ones or off by different counts.
    pub may_drift: bool,
}

impl ShiftWatch {
    pub fn add(&mut self, distorted: Stamp, reference: u64) {
        if !self.done {
            self.pairs.push_back((distorted, reference));
        }
    }

    /// The first reference frame that may still be asked for, if pairs are waiting.
    pub fn first_needed(&self, next_reference: u64) -> u64 {
        self.pairs
            .front()
            .map_or(next_reference, |&(_, reference)| reference)
            .saturating_sub(REACH)
    }

    /// Gives a shift at most once. `references` are in order, and `complete` says that no more will come.
    pub fn examine(&mut self, references: &VecDeque<Stamp>, complete: bool) -> Option<Shift> {
        let newest = references.back().map_or(0, |stamp| stamp.index);
        while self
            .pairs
            .front()
            .is_some_and(|(_, reference)| complete || reference + REACH <= newest)
        {
            let (distorted, partner) = self.pairs.pop_front()?;
            if self.suspicion.is_some() || distorted.index % SAMPLING == 0 {
                self.weigh(&distorted, partner, references);
            }
            if let Some((shift, _)) = self.suspicion.filter(|&(_, count)| count >= CONVINCING) {
                *self = Self {
                    done: true,
                    ..Self::default()
                };
                return Some(shift);
            }
        }
        None
    }

    fn weigh(
        &mut self,
        distorted: &Stamp,
        partner: u64,
        references: &VecDeque<Stamp>,
    ) -> Option<()> {
        let signature = distorted.signature.as_deref()?;
        let first = references.partition_point(|stamp| stamp.index + REACH < partner);
        let nearby = references
            .range(first..)
            .take_while(|stamp| stamp.index <= partner + REACH);
        let mut distances = Vec::with_capacity(2 * REACH as usize + 1);
        distances
            .extend(nearby.filter_map(|stamp| {
                Some((stamp, signature.distance(stamp.signature.as_deref()?)))
            }));
        let own = distances
            .iter()
            .find(|(stamp, _)| stamp.index == partner)?
            .1;
        let &(best, least) = distances
            .iter()
            .min_by(|one, other| one.1.total_cmp(&other.1))?;
        if least * FAR_BETTER < own && least <= signature.tolerance() {
            let frames = best.index as i64 - partner as i64;
            let delay = distorted.timing.time.saturating_sub(best.timing.time);
            // A picture from before the reference's start is nearest to its first frame, but not near.
            let began_midway = self
                .best_right
                .is_some_and(|right| right < least * FAR_BETTER);
            let fresh = Shift {
                distorted: distorted.index,
                frames,
                delay,
                began_midway,
                drifts: false,
                fits_index: true,
            };
            let (mut shift, count) = self
                .suspicion
                .filter(|(shift, _)| shift.frames == frames || self.may_drift)
                .unwrap_or((fresh, 0));
            shift.drifts |= shift.frames != frames;
            shift.fits_index &= best.index == distorted.index;
            self.suspicion = Some((shift, count + 1));
        } else if best.index == partner {
            // Times that wander make only some pairs wrong.
            self.suspicion = self.suspicion.filter(|_| self.may_drift);
            if let Some((shift, _)) = &mut self.suspicion {
                shift.drifts = true;
                shift.fits_index &= partner == distorted.index;
            }
            if distances
                .iter()
                .any(|&(_, distance)| own * FAR_BETTER < distance)
            {
                self.best_right = Some(self.best_right.map_or(own, |right| right.min(own)));
            }
        }
        Some(())
    }
}
