//! From arriving frames to pairs that have all the frames their scores depend on, in the order they are reported.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use super::frame_queue::{FrameQueue, QueuedFrame};
use super::timeouts::Deadlines;
use super::{FrameMeta, Preparation, ScoringConfig, Settings, StreamFormat, Survey};
use crate::Side::{self, Distorted, Reference};
use crate::backend::{Pair, StoredFrame};
use crate::metrics::FrameWindow;
use crate::pairing::{Advice, Alignment, Cells, Overlays, Pairer, PairingDecision};
use crate::stats::Counts;
use crate::{Matching, PerSide, ScoringSize};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PairStatus {
    Scored,
    /// It is scored only for the values of the whole run.
    Aggregated,
    /// It is outside the range to score, or subsampling leaves it out.
    Unwanted,
    /// A live run had no time for it, or its look-ahead never came.
    Late,
    /// There was no room for one of its frames.
    NoRoom,
    /// Its frames cannot be scored together, and a live run goes on.
    Refused,
}

/// A distorted frame's partner.
pub struct Partner {
    /// The pair's number.
    pub index: u64,
    pub reference: FrameMeta,
    pub status: PairStatus,
}

/// What became of a distorted frame.
pub struct Outcome {
    pub distorted: FrameMeta,
    pub partner: Option<Partner>,
    pub counts: Counts,
}

/// What a track's reporter is told, in order.
#[expect(
    clippy::large_enum_variant,
    reason = "nearly every notice is of a frame"
)]
pub enum Notice {
    Frame(Outcome),
    Aligned(Alignment),
    Advice(Advice),
    Prepared(Arc<ScoringConfig>),
    /// The decision concerned only the queue.
    Nothing,
}

/// What the head of the queue needs next.
pub enum Step {
    Wait,
    /// Its formats, or its pictures, need another configuration.
    Prepare(Box<Preparation>),
    /// It can be taken, with this status if it is a pair.
    Take(PairStatus),
}

struct Decided {
    decision: PairingDecision,
    /// Absent unless the decision is about a frame.
    distorted: Option<QueuedFrame>,
    unmatched: PerSide<u64>,
    since: Instant,
}

pub struct PairQueue {
    pub pairer: Pairer,
    pub config: Option<Arc<ScoringConfig>>,
    /// The configuration was made for another device.
    pub is_config_stale: bool,
    /// The latest formats for which no configuration could be made.
    pub refused: Option<PerSide<Arc<StreamFormat>>>,
    pub frames: PerSide<FrameQueue>,
    pub host_copies: u64,
    skipped: u64,
    /// Each side's stream has ended, though the pairer may not have all its frames yet.
    ended: PerSide<bool>,
    is_cut_short: bool,
    first_formats: PerSide<Option<Arc<StreamFormat>>>,
    decided: VecDeque<Decided>,
    /// The reference frame of each pair in `decided`.
    decided_references: VecDeque<u64>,
    /// The pairs before the next, nearest first. One is absent if its frames were not read, or have been given up.
    earlier: VecDeque<Option<PerSide<StoredFrame>>>,
    /// Those of the pair at the head of the queue.
    overlays: Overlays,
    /// The number of the distorted track.
    track: usize,
    settings: Settings,
}

impl PairStatus {
    pub fn is_computed(self) -> bool {
        matches!(self, Self::Scored | Self::Aggregated)
    }
}

impl Outcome {
    pub fn status(&self) -> Option<PairStatus> {
        Some(self.partner.as_ref()?.status)
    }
}

impl PairQueue {
    pub fn new(track: usize, settings: &Settings) -> Self {
        let mut pairer = Pairer::new(settings.rule(), settings.range.clone());
        if settings.ignore.finds_overlays {
            pairer.find_overlays();
        }
        Self {
            pairer,
            overlays: Overlays::default(),
            config: None,
            is_config_stale: false,
            refused: None,
            frames: PerSide::default(),
            host_copies: 0,
            skipped: 0,
            ended: PerSide::default(),
            is_cut_short: false,
            first_formats: PerSide::default(),
            decided: VecDeque::new(),
            decided_references: VecDeque::new(),
            earlier: VecDeque::new(),
            track,
            settings: settings.clone(),
        }
    }

    fn window(&self) -> Option<FrameWindow> {
        Some(self.config.as_ref()?.plan.window)
    }

    /// Whether a score may depend on the next frame of `side`.
    pub fn wants_pixels(&self, side: Side) -> bool {
        let is_too_late = side == Distorted && self.pairer.is_exhausted(Reference);
        self.frames_before_start(side) == 0 && !is_too_late
    }

    /// How many of the next frames of `side` come too early for any pair in the range to depend on them.
    pub fn frames_before_start(&self, side: Side) -> u64 {
        let next = self.frames[side].end();
        // Only a first frame tells whether pairing needs the pictures.
        if next == 0 || self.pairer.uses_signatures() {
            return 0;
        }
        // No pair's number exceeds its frames' own.
        let start = self.settings.range.start;
        start.saturating_sub(next + FrameWindow::MAX_PAST.max(self.settings.earlier_pairs as u64))
    }

    /// Whether every pair in the range to score has been taken.
    pub fn is_past_range(&self) -> bool {
        self.pairer.pair_count() - self.decided_references.len() as u64 >= self.settings.range.end
    }

    pub fn add(&mut self, side: Side, frame: QueuedFrame, now: Instant) {
        if let Some(pixels) = frame
            .pixels
            .as_ref()
            .filter(|_| self.first_formats[side].is_none())
        {
            self.first_formats[side] = Some(pixels.stream.clone());
            self.keep_ignored_from_pairing(side, pixels.stream.frame.size());
        }
        if self.settings.rates == Matching::Match {
            self.pairer.announce_period(side, frame.meta.times.period);
        }
        self.frames[side].push(frame);
        self.advance(now);
    }

    /// Pairing cannot wait for a configuration, so it takes the scoring size from a side's first frame.
    fn keep_ignored_from_pairing(&mut self, side: Side, own_size: [u32; 2]) {
        let size = match (self.settings.size, side) {
            (ScoringSize::Fixed(width, height), _) => [width, height],
            (ScoringSize::Distorted, Distorted)
            | (ScoringSize::Reference | ScoringSize::Same, Reference) => own_size,
            _ => return,
        };
        let mask = self.settings.ignore.rectangles(size).collect();
        self.pairer.ignore(Cells::under(&mask, size));
    }

    pub fn end(&mut self, side: Side, now: Instant) {
        self.ended[side] = true;
        self.advance(now);
    }

    /// No more frames will come, although the streams have not ended.
    pub fn cut_short(&mut self, now: Instant) {
        self.is_cut_short = true;
        self.advance(now);
    }

    /// Frames of `side` that arrived before `time` wait no longer for a partner.
    pub fn expire(&mut self, side: Side, time: Instant, now: Instant) {
        let end = self.frames[side].first_since(time);
        if end > self.pairer.first_undecided(side) && self.pairer.counts(side).received >= end {
            log::debug!("{side:?} frames before {end} have waited too long for a partner");
            self.pairer.expire(side, end);
            self.advance(now);
        }
    }

    /// Gives up all pixels. The pairs that need them are skipped.
    pub fn drop_pixels(&mut self) {
        for side in Side::BOTH {
            self.frames[side].evict_before(u64::MAX);
        }
        for frame in self.decided.iter_mut().flat_map(|of| &mut of.distorted) {
            frame.pixels = None;
        }
        self.earlier.iter_mut().for_each(|pair| *pair = None);
        self.first_formats = PerSide::default();
    }

    fn pairer_has_all(&self, side: Side) -> bool {
        self.pairer.counts(side).received == self.frames[side].end()
    }

    /// Hands the pairer the frames that it can judge by now, and queues its decisions.
    pub fn advance(&mut self, now: Instant) {
        for side in Side::BOTH {
            while let Some(QueuedFrame { meta, .. }) =
                self.frames[side].get(self.pairer.counts(side).received)
                && !(self.pairer.uses_signatures() && meta.awaits_signature())
            {
                self.pairer.push(side, meta.timing, meta.stamp().signature);
            }
            if self.ended[side] && self.pairer_has_all(side) && !self.pairer.has_ended(side) {
                self.pairer.end(side);
            }
        }
        if self.is_cut_short && self.pairer_has_all(Reference) && self.pairer_has_all(Distorted) {
            self.pairer.cut_short();
        }
        if self.is_past_range() {
            // No more reference frames are admitted, so no partner will come.
            self.pairer.discard_waiting(Distorted);
        }
        while let Some((decision, unmatched)) = self.pairer.decisions.pop_front() {
            log::trace!("pairing: {decision:?}");
            let distorted = match decision {
                PairingDecision::Aligned(_)
                | PairingDecision::Advice(_)
                | PairingDecision::Overlays(_) => None,
                PairingDecision::Pair { reference, .. } => {
                    self.decided_references.push_back(reference);
                    self.frames.distorted.take_oldest()
                }
                PairingDecision::Unmatched { .. } => {
                    let frame = self.frames.distorted.take_oldest();
                    frame.map(|frame| QueuedFrame {
                        pixels: None,
                        ..frame
                    })
                }
            };
            self.decided.push_back(Decided {
                decision,
                distorted,
                unmatched,
                since: now,
            });
        }
        self.release_references();
    }

    fn release_references(&mut self) {
        if self.decided_references.is_empty() && self.pairer.is_exhausted(Distorted) {
            // No further pair will read them, and other tracks may need the reference's share of the store.
            self.earlier.clear();
        }
        let next = self.decided_references.front();
        let next = next.and_then(|&index| self.pairer.motion_position(index));
        let next = next.unwrap_or(self.pairer.next_motion_position());
        let first_needed = match self.window() {
            Some(window) => window.references_needed(next).start,
            None => next.saturating_sub(FrameWindow::MAX_PAST),
        };
        let references = &mut self.frames.reference;
        references.clear_before(self.pairer.forget_motion_before(first_needed));
        if self.pairer.reduction().is_some() {
            references.evict_if(|index| self.pairer.is_left_out(index));
        }
    }

    pub fn counts(&self) -> Counts {
        self.counts_at(PerSide::from_fn(|side| self.pairer.counts(side).unmatched))
    }

    fn counts_at(&self, unmatched: PerSide<u64>) -> Counts {
        Counts {
            ref_unmatched: unmatched.reference,
            dist_unmatched: unmatched.distorted,
            host_copies: self.host_copies,
            skipped: self.skipped,
        }
    }

    /// Whether no further frame can change the outcome.
    pub fn is_complete(&self) -> bool {
        let has_look_ahead = |&index: &u64| {
            let (_, is_final) = self.pairer.motion_extent();
            is_final
                || self
                    .window()
                    .is_some_and(|window| self.references_for(window, index).is_some())
        };
        self.pairer.is_complete() && self.decided_references.back().is_none_or(has_look_ahead)
            || self.is_past_range() && self.ended.distorted
    }

    /// Whether everything has been taken, after [`Self::cut_short`].
    pub fn is_drained(&self) -> bool {
        self.decided.is_empty()
            && self.pairer.has_ended(Reference)
            && self.pairer.has_ended(Distorted)
    }

    /// Whether a distorted frame has yet to be taken.
    pub fn holds_distorted(&self) -> bool {
        let undecided = self.pairer.first_undecided(Distorted);
        self.decided.iter().any(|of| of.distorted.is_some())
            || self.frames.distorted.get(undecided).is_some()
    }

    pub fn step(&self, deadlines: Deadlines) -> Step {
        if self.config.is_none()
            && self.refused.is_none()
            && let Some(reference) = &self.first_formats.reference
            && let Some(distorted) = &self.first_formats.distorted
        {
            let streams = PerSide {
                reference,
                distorted,
            };
            let preparation = self.preparation(streams);
            // Otherwise it waits for a pair's pictures.
            if !preparation.survey.is_open() {
                return Step::Prepare(preparation);
            }
        }
        let Some(head) = self.decided.front() else {
            return Step::Wait;
        };
        let PairingDecision::Pair {
            index, reference, ..
        } = head.decision
        else {
            return Step::Take(PairStatus::Unwanted);
        };
        let is_reported = index % self.settings.subsample == 0;
        let may_aggregate = self.config.as_ref().is_none_or(|of| of.has_aggregates);
        if !self.settings.range.contains(&index) || !is_reported && !may_aggregate {
            return Step::Take(PairStatus::Unwanted);
        }
        match self.step_for_pair(head, index, reference, deadlines) {
            Step::Take(PairStatus::Scored) if !is_reported => Step::Take(PairStatus::Aggregated),
            Step::Take(_) if !is_reported => Step::Take(PairStatus::Unwanted),
            step => step,
        }
    }

    fn preparation(&self, streams: PerSide<&Arc<StreamFormat>>) -> Box<Preparation> {
        let last_survey = self.config.as_ref().map(|config| &config.survey);
        Box::new(Preparation {
            track: self.track,
            last: self.config.clone(),
            pictures: None,
            streams: streams.map(Arc::clone),
            survey: Survey::of(streams.map(Arc::as_ref), &self.settings, last_survey),
            reduction: self.pairer.reduction(),
            overlays: self.overlays,
        })
    }

    /// For a pair that should be scored, which has the number `index`.
    fn step_for_pair(
        &self,
        head: &Decided,
        index: u64,
        reference: u64,
        deadlines: Deadlines,
    ) -> Step {
        let references = &self.frames.reference;
        let own = references.get(reference).and_then(|of| of.pixels.as_ref());
        let distorted = head.distorted.as_ref().and_then(|of| of.pixels.as_ref());
        let Some((own, distorted)) = own.zip(distorted) else {
            return Step::Take(PairStatus::NoRoom);
        };
        let pixels = PerSide {
            reference: own,
            distorted,
        };
        let streams = pixels.map(|of| &of.stream);
        let is_ready = |config: &&Arc<ScoringConfig>| {
            !self.is_config_stale
                && config.fits(streams)
                && config.overlays == self.overlays
                && !config.survey.wants(index)
        };
        let Some(config) = self.config.as_ref().filter(is_ready) else {
            if self.refused.as_ref().map(PerSide::as_ref) == Some(streams) {
                return Step::Take(PairStatus::Refused);
            }
            let mut preparation = self.preparation(streams);
            if preparation.survey.wants(index) {
                preparation.pictures = Some((index, pixels.map(|of| of.frame.clone())));
            }
            return Step::Prepare(preparation);
        };
        let at = |position| references.get(self.pairer.motion_frame(position)?);
        let stored = |position| at(position)?.pixels.as_ref();
        let window = config.plan.window;
        let Some(needed) = self.references_for(window, reference) else {
            if deadlines.look_ahead.is_some_and(|time| head.since < time) {
                return Step::Take(PairStatus::Late);
            }
            return Step::Wait;
        };
        let ready_since =
            at(needed.end - 1).map_or(head.since, |last| last.arrived.max(head.since));
        let mut earlier = self.earlier.iter().take(window.earlier_pairs());
        if deadlines.ready.is_some_and(|time| ready_since < time) {
            Step::Take(PairStatus::Late)
        } else if earlier.any(Option::is_none)
            || needed
                .into_iter()
                .any(|position| stored(position).is_none())
        {
            Step::Take(PairStatus::NoRoom)
        } else {
            Step::Take(PairStatus::Scored)
        }
    }

    /// The positions of the reference frames that a pair's scores depend on, once they have come or never will.
    fn references_for(&self, window: FrameWindow, reference: u64) -> Option<Range<u64>> {
        let needed = window.references_needed(self.pairer.motion_position(reference)?);
        let (extent, is_final) = self.pairer.motion_extent();
        (needed.end <= extent || is_final).then_some(needed.start..needed.end.min(extent))
    }

    /// Takes the head of the queue, for which [`Self::step`] has given `status`, with the pair to
    /// compute if there is one. Nothing if a frame is missing, which would be a bug.
    pub fn take(&mut self, status: PairStatus) -> Option<(Notice, Option<Pair>)> {
        let head = self.decided.pop_front()?;
        let mut partner = None;
        let mut work = None;
        match head.decision {
            PairingDecision::Aligned(alignment) => return Some((Notice::Aligned(alignment), None)),
            PairingDecision::Advice(advice) => return Some((Notice::Advice(advice), None)),
            PairingDecision::Overlays(overlays) => {
                self.overlays = *overlays;
                return Some((Notice::Nothing, None));
            }
            PairingDecision::Unmatched { .. } => {}
            PairingDecision::Pair {
                index, reference, ..
            } => {
                let own = self.frames.reference.get(reference)?;
                let distorted = head.distorted.as_ref()?.pixels.as_ref();
                partner = Some(Partner {
                    index,
                    reference: own.meta.clone(),
                    status,
                });
                if status.is_computed() {
                    work = Some(self.work(reference, distorted?.frame.clone())?);
                } else if status != PairStatus::Unwanted {
                    log::debug!("pair {index} is skipped: {status:?}");
                    self.skipped += 1;
                }
                let frames = own.pixels.as_ref().zip(distorted);
                self.earlier
                    .push_front(frames.map(|(own, distorted)| PerSide {
                        reference: own.frame.clone(),
                        distorted: distorted.frame.clone(),
                    }));
                let kept = self.window().map(FrameWindow::earlier_pairs);
                self.earlier
                    .truncate(kept.unwrap_or(self.settings.earlier_pairs));
                self.decided_references.pop_front();
                self.release_references();
            }
        }
        let outcome = Outcome {
            distorted: head.distorted?.meta,
            partner,
            counts: self.counts_at(head.unmatched),
        };
        Some((Notice::Frame(outcome), work))
    }

    fn work(&self, reference_index: u64, distorted: StoredFrame) -> Option<Pair> {
        let config = self.config.as_ref()?;
        let window = config.plan.window;
        let stored = |position| {
            let index = self.pairer.motion_frame(position)?;
            let pixels = self.frames.reference.get(index)?.pixels.as_ref()?;
            Some(pixels.frame.clone())
        };
        let needed = self.references_for(window, reference_index)?;
        Some(Pair {
            reference_index: self.pairer.motion_position(reference_index)?,
            references: needed.map(stored).collect::<Option<_>>()?,
            distorted,
            earlier: (self.earlier.iter().take(window.earlier_pairs()).cloned())
                .collect::<Option<_>>()?,
            mapping: config.mapping.clone(),
        })
    }

    /// Lets every frame go, for a run that cannot go on.
    pub fn clear(&mut self) {
        self.decided.clear();
        self.decided_references.clear();
        self.earlier.clear();
        self.config = None;
        for side in Side::BOTH {
            self.frames[side].clear_before(u64::MAX);
        }
    }
}
