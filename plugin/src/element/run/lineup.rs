//! From arriving frames to pairs that have all the frames their scores depend on, in the order they are reported.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use vmafcompare_core::Side::{self, Distorted, Reference};
use vmafcompare_core::backend::{Pair, StoredFrame};
use vmafcompare_core::metrics::Plan;

use super::Format;
use super::rig::Rig;
use super::shelf::{Arrival, Entry, Shelf, Sighting};
use crate::element::outlet::Claim;
use crate::element::settings::{Pairing, Settings};
use crate::pairing::{Alignment, Pairer, PairingDecision, Rule};
use crate::report::{Counts, PairInfo};

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Scored,
    /// Scored only for the values of the whole run.
    Totalled,
    /// Outside `start-frame`, `num-frames` or `subsample`.
    Unwanted,
    /// A live run had no time for it, or its look-ahead never came.
    Late,
    /// There was no room for one of its frames.
    Crowded,
}

/// What became of a distorted frame.
pub struct Outcome {
    pub distorted: Sighting,
    pub pair: Option<(PairInfo, Sighting, Fate)>,
    pub claim: Option<Claim>,
    pub counts: Counts,
}

#[expect(
    clippy::large_enum_variant,
    reason = "nearly every notice is of a frame"
)]
pub enum Notice {
    Frame(Outcome),
    Aligned(Alignment),
    Rigged(Arc<Rig>),
}

struct Queued {
    decision: PairingDecision,
    /// Absent only for an alignment.
    distorted: Option<Entry>,
    unmatched: [u64; 2],
    since: Instant,
}

/// When a live run gives up on a pair.
#[derive(Clone, Copy, Default)]
pub struct Deadlines {
    /// One that has been ready since before this is late.
    pub ready: Option<Instant>,
    /// So is one that has waited for its look-ahead since before this.
    pub look_ahead: Option<Instant>,
}

/// What the head of the queue needs next.
pub enum Step {
    Wait,
    Rig([Arc<Format>; 2]),
    /// It can be taken, with this fate if it is a pair.
    Take(Fate),
}

pub struct Lineup {
    pub pairer: Pairer,
    pub rig: Option<Arc<Rig>>,
    pub host_copies: u64,
    pub skipped: u64,
    shelves: [Shelf; 2],
    /// Each side's stream has ended, though the pairer may not have all its frames yet.
    ended: [bool; 2],
    cut_short: bool,
    first_formats: [Option<Arc<Format>>; 2],
    /// What is taken off each side's times. With `elapsed`, its first frame decides.
    origins: [Option<i64>; 2],
    queue: VecDeque<Queued>,
    /// The reference frame of each pair in `queue`.
    queued_references: VecDeque<u64>,
    /// If the plan may need it. Inside, nothing if its frames were not read.
    last_pair: Option<Option<[StoredFrame; 2]>>,
    by_content: bool,
    range: Range<u64>,
    subsample: u64,
    offset: i64,
}

impl Lineup {
    pub fn new(settings: &Settings) -> Self {
        Self {
            pairer: Pairer::new(settings.rule(), settings.range()),
            rig: None,
            host_copies: 0,
            skipped: 0,
            shelves: Default::default(),
            ended: [false; 2],
            cut_short: false,
            first_formats: Default::default(),
            origins: [(settings.pairing != Pairing::Elapsed).then_some(0); 2],
            queue: VecDeque::new(),
            queued_references: VecDeque::new(),
            last_pair: None,
            by_content: matches!(settings.rule(), Rule::Content { .. }),
            range: settings.range(),
            subsample: settings.subsample.into(),
            offset: settings.offset,
        }
    }

    pub fn received(&self, side: Side) -> u64 {
        self.shelves[side as usize].end()
    }

    /// Whether a score may depend on the next frame of `side`.
    pub fn wants_pixels(&self, side: Side) -> bool {
        // No pair's number exceeds its frames' own.
        let is_before_start = !self.by_content
            && self.received(side) + vmafcompare_core::metrics::FrameWindow::MAX_PAST
                < self.range.start;
        !(is_before_start || side == Distorted && self.pairer.is_exhausted(Reference))
    }

    /// Whether every pair within `num-frames` has been taken.
    pub fn is_past_range(&self) -> bool {
        self.pairer.pair_count() - self.queued_references.len() as u64 >= self.range.end
    }

    pub fn add(&mut self, side: Side, mut arrival: Arrival, now: Instant) -> Sighting {
        let origin = *self.origins[side as usize].get_or_insert(arrival.timing.time);
        let offset = if side == Distorted { self.offset } else { 0 };
        arrival.timing.time = arrival
            .timing
            .time
            .saturating_sub(origin)
            .saturating_sub(offset);
        if let Some(pixels) = &arrival.pixels {
            self.first_formats[side as usize].get_or_insert_with(|| pixels.format.clone());
        }
        let sighting = self.shelves[side as usize].add(arrival, now);
        self.advance();
        sighting
    }

    pub fn end(&mut self, side: Side) {
        self.ended[side as usize] = true;
        self.advance();
    }

    /// No more frames will come, although the streams have not ended.
    pub fn cut_short(&mut self) {
        self.cut_short = true;
        self.advance();
    }

    /// Frames of `side` that arrived before `time` wait no longer for a partner.
    pub fn expire(&mut self, side: Side, time: Instant) {
        let end = self.shelves[side as usize].first_since(time);
        if end > self.pairer.first_unsettled(side) && self.pairer.counts(side).received >= end {
            self.pairer.expire(side, end);
            self.advance();
        }
    }

    /// Gives up the oldest waiting pixels of `side`, if there are any.
    pub fn evict(&mut self, side: Side) -> bool {
        self.shelves[side as usize].evict()
    }

    /// Gives up all pixels. The pairs that need them are skipped.
    pub fn drop_pixels(&mut self) {
        self.shelves
            .iter_mut()
            .for_each(|shelf| while shelf.evict() {});
        self.queue
            .iter_mut()
            .flat_map(|queued| &mut queued.distorted)
            .for_each(|entry| entry.pixels = None);
        self.last_pair.iter_mut().for_each(|frames| *frames = None);
        self.first_formats = Default::default();
    }

    fn pairer_has_all(&self, side: Side) -> bool {
        self.pairer.counts(side).received == self.received(side)
    }

    /// Hands the pairer the frames that it can judge by now, and queues its decisions.
    pub fn advance(&mut self) {
        for side in Side::BOTH {
            while let Some(Entry { sighting, .. }) =
                self.shelves[side as usize].get(self.pairer.counts(side).received)
                && (!self.by_content || sighting.signature.get().is_some())
            {
                self.pairer
                    .push(side, sighting.timing, sighting.stamp().signature);
            }
            if self.ended[side as usize]
                && self.pairer_has_all(side)
                && !self.pairer.has_ended(side)
            {
                self.pairer.end(side);
            }
        }
        if self.cut_short && Side::BOTH.into_iter().all(|side| self.pairer_has_all(side)) {
            self.pairer.cut_short();
        }
        while let Some((decision, unmatched)) = self.pairer.decisions.pop_front() {
            let mut distorted = match decision {
                PairingDecision::Aligned(_) => None,
                PairingDecision::Pair { .. } | PairingDecision::Unmatched { .. } => {
                    self.shelves[Distorted as usize].take_oldest()
                }
            };
            match decision {
                PairingDecision::Pair { reference, .. } => {
                    self.queued_references.push_back(reference)
                }
                _ => distorted.iter_mut().for_each(|entry| entry.pixels = None),
            }
            self.queue.push_back(Queued {
                decision,
                distorted,
                unmatched,
                since: Instant::now(),
            });
        }
        self.release_references();
    }

    fn release_references(&mut self) {
        let next = self
            .queued_references
            .front()
            .copied()
            .unwrap_or(self.pairer.first_unsettled(Reference));
        let needed = self
            .rig
            .as_ref()
            .map(|rig| rig.plan.window.references_needed(next).start);
        self.shelves[Reference as usize].clear_before(
            needed.unwrap_or(next.saturating_sub(vmafcompare_core::metrics::FrameWindow::MAX_PAST)),
        );
    }

    pub fn counts(&self) -> Counts {
        self.counts_at(Side::BOTH.map(|side| self.pairer.counts(side).unmatched))
    }

    fn counts_at(&self, [ref_unmatched, dist_unmatched]: [u64; 2]) -> Counts {
        Counts {
            ref_unmatched,
            dist_unmatched,
            host_copies: self.host_copies,
            skipped: self.skipped,
        }
    }

    /// Whether no further frame can change the outcome.
    pub fn is_complete(&self) -> bool {
        let has_look_ahead = |&index: &u64| {
            let (extent, is_final) = self.pairer.motion_extent();
            is_final
                || self
                    .rig
                    .as_ref()
                    .is_some_and(|rig| rig.plan.window.references_needed(index).end <= extent)
        };
        self.pairer.is_complete() && self.queued_references.back().is_none_or(has_look_ahead)
            || self.is_past_range() && self.ended[Distorted as usize]
    }

    /// After [`Self::cut_short`]: whether everything has been taken.
    pub fn is_drained(&self) -> bool {
        self.queue.is_empty()
            && Side::BOTH
                .into_iter()
                .all(|side| self.pairer.has_ended(side))
    }

    /// The oldest distorted frame that has not been taken.
    pub fn oldest_distorted(&self) -> Option<&Sighting> {
        let waiting = self.shelves[Distorted as usize].get(self.pairer.first_unsettled(Distorted));
        self.queue
            .iter()
            .find_map(|queued| queued.distorted.as_ref())
            .or(waiting)
            .map(|entry| &entry.sighting)
    }

    pub fn step(&self, deadlines: Deadlines) -> Step {
        if let (None, [Some(reference), Some(distorted)]) = (&self.rig, &self.first_formats) {
            return Step::Rig([reference.clone(), distorted.clone()]);
        }
        let Some(head) = self.queue.front() else {
            return Step::Wait;
        };
        let PairingDecision::Pair {
            index, reference, ..
        } = head.decision
        else {
            return Step::Take(Fate::Unwanted);
        };
        let is_reported = index % self.subsample == 0;
        let is_totalled = || self.rig.as_ref().is_some_and(|rig| rig.has_aggregates);
        if !self.range.contains(&index) || !is_reported && !is_totalled() {
            return Step::Take(Fate::Unwanted);
        }
        let unscored = |fate| Step::Take(if is_reported { fate } else { Fate::Unwanted });
        let references = &self.shelves[Reference as usize];
        let pixels = [references.get(reference), head.distorted.as_ref()]
            .map(|entry| entry?.pixels.as_ref());
        let ([Some(own), Some(distorted)], Some(rig)) = (pixels, &self.rig) else {
            return unscored(Fate::Crowded);
        };
        if !rig.fits([&own.format, &distorted.format]) {
            return Step::Rig([own.format.clone(), distorted.format.clone()]);
        }
        let is_past = |deadline: Option<Instant>, time: Instant| {
            deadline.is_some_and(|deadline| time < deadline)
        };
        let Some(needed) = self.references_for(&rig.plan, reference) else {
            return if is_past(deadlines.look_ahead, head.since) {
                unscored(Fate::Late)
            } else {
                Step::Wait
            };
        };
        let ready_since = references
            .get(needed.end - 1)
            .map_or(head.since, |last| last.arrived.max(head.since));
        let is_read = |index| {
            references
                .get(index)
                .is_some_and(|entry| entry.pixels.is_some())
        };
        if is_past(deadlines.ready, ready_since) {
            unscored(Fate::Late)
        } else if !needed.into_iter().all(is_read)
            || rig.plan.window.needs_last_pair() && matches!(self.last_pair, Some(None))
        {
            unscored(Fate::Crowded)
        } else {
            Step::Take(if is_reported {
                Fate::Scored
            } else {
                Fate::Totalled
            })
        }
    }

    /// The reference frames that a pair's scores depend on, once they have come or never will.
    fn references_for(&self, plan: &Plan, reference: u64) -> Option<Range<u64>> {
        let (needed, (extent, is_final)) = (
            plan.window.references_needed(reference),
            self.pairer.motion_extent(),
        );
        (needed.end <= extent || is_final).then_some(needed.start..needed.end.min(extent))
    }

    /// Takes the head of the queue, for which [`Self::step`] has given `fate`.
    pub fn take(&mut self, fate: Fate) -> Option<(Notice, Option<Pair>)> {
        let Queued {
            decision,
            distorted,
            unmatched,
            ..
        } = self.queue.pop_front()?;
        let (mut pair, mut work) = (None, None);
        match decision {
            PairingDecision::Aligned(alignment) => return Some((Notice::Aligned(alignment), None)),
            PairingDecision::Unmatched { .. } => {}
            PairingDecision::Pair {
                index, reference, ..
            } => {
                let (own, distorted) = (
                    self.shelves[Reference as usize].get(reference)?,
                    distorted.as_ref()?,
                );
                pair = Some((
                    describe(index, &own.sighting, &distorted.sighting),
                    own.sighting.clone(),
                    fate,
                ));
                let frames = own.pixels.as_ref().zip(distorted.pixels.as_ref());
                let frames =
                    frames.map(|(own, distorted)| [own.frame.clone(), distorted.frame.clone()]);
                if matches!(fate, Fate::Scored | Fate::Totalled) {
                    work = Some(self.work(reference, frames.as_ref()?[1].clone())?);
                }
                self.skipped += u64::from(matches!(fate, Fate::Late | Fate::Crowded));
                self.last_pair = self
                    .rig
                    .as_ref()
                    .is_none_or(|rig| rig.plan.window.needs_last_pair())
                    .then_some(frames);
                self.queued_references.pop_front();
                self.release_references();
            }
        }
        let Entry {
            sighting, claim, ..
        } = distorted?;
        let outcome = Outcome {
            distorted: sighting,
            pair,
            claim,
            counts: self.counts_at(unmatched),
        };
        Some((Notice::Frame(outcome), work))
    }

    fn work(&self, reference_index: u64, distorted: StoredFrame) -> Option<Pair> {
        let rig = self.rig.as_ref()?;
        let frame = |index| {
            Some(
                self.shelves[Reference as usize]
                    .get(index)?
                    .pixels
                    .as_ref()?
                    .frame
                    .clone(),
            )
        };
        Some(Pair {
            reference_index,
            references: self
                .references_for(&rig.plan, reference_index)?
                .map(frame)
                .collect::<Option<_>>()?,
            distorted,
            last_pair: self
                .last_pair
                .clone()
                .flatten()
                .filter(|_| rig.plan.window.needs_last_pair())
                .map(|[reference, distorted]| vmafcompare_core::PerSide {
                    reference,
                    distorted,
                }),
            sitings: vmafcompare_core::backend::Sitings {
                sources: vmafcompare_core::PerSide::from_fn(|side| rig.sitings[side as usize]),
                scored: rig.sitings[2],
            },
        })
    }

    /// Lets every frame go, for a run that cannot go on.
    pub fn abandon(&mut self) {
        self.queue.clear();
        self.queued_references.clear();
        (self.last_pair, self.rig) = (None, None);
        self.shelves
            .iter_mut()
            .for_each(|shelf| shelf.clear_before(u64::MAX));
    }
}

fn describe(index: u64, reference: &Sighting, distorted: &Sighting) -> PairInfo {
    PairInfo {
        index,
        ref_index: reference.index,
        dist_index: distorted.index,
        ref_pts: reference.times.pts,
        times: distorted.times,
    }
}
