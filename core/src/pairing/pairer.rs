//! Queues both sides' frames, applies a rule to them, and counts those that get no partner.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::cadence::Cadence;
use super::content::{Advice, Aligner, Alignment, Finding, View};
use super::nearest::{self, HeadAction};
use super::overlay_finder::{OverlayFinder, Overlays};
use super::selection::{SLOTS_SEARCHED, Selector};
use super::{Cells, Signature, Stamp, Timing};
use crate::PerSide;
use crate::Side::{self, Distorted, Reference};

/// How a frame's partner is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Frames pair by their times.
    Time,
    /// The nth frame pairs with the nth frame.
    Index,
    /// Frames pair by what they show, at most `max_delay` nanoseconds apart.
    Content { max_delay: u64 },
}

/// What the pairer has decided. Every distorted frame gets a `Pair` or an `Unmatched`, in order.
#[derive(Clone, Debug, PartialEq)]
pub enum PairingDecision {
    Pair {
        index: u64,
        reference: u64,
        distorted: u64,
    },
    Unmatched {
        distorted: u64,
    },
    Aligned(Alignment),
    Advice(Advice),
    /// The pairs from here on have these.
    Overlays(Box<Overlays>),
}

/// What became of one side's frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StreamCounts {
    pub received: u64,
    pub unmatched: u64,
    pub first_time: Option<i64>,
    /// The side went on after the other had ended.
    pub longer: bool,
}

#[derive(Default)]
struct Stream {
    waiting: VecDeque<Stamp>,
    counts: StreamCounts,
    latest: Option<Timing>,
    ended: bool,
    live: bool,
    /// The frame period that it states, once its first frame has been announced.
    period: Option<Option<u64>>,
    /// The first frame that the aligner has not been shown.
    unshown: u64,
}

pub struct Pairer {
    pub(super) rule: Rule,
    streams: PerSide<Stream>,
    aligner: Option<Aligner>,
    /// There is one if the reference is reduced to the distorted stream's rate.
    pub(super) cadence: Option<Cadence>,
    selector: Selector,
    overlay_finder: Option<Box<OverlayFinder>>,
    pair_count: u64,
    /// Unmatched frames count only before and among these pairs, so that the counts of chunks add up.
    counted: Range<u64>,
    /// The caller takes these decisions. Each comes with both sides' unmatched counts after it.
    pub decisions: VecDeque<(PairingDecision, PerSide<u64>)>,
}

impl Pairer {
    pub fn new(rule: Rule, counted: Range<u64>) -> Self {
        let aligner = if let Rule::Content { max_delay } = rule {
            Some(Aligner::new(max_delay))
        } else {
            None
        };
        Self {
            rule,
            streams: Default::default(),
            aligner,
            cadence: None,
            selector: Selector::default(),
            overlay_finder: None,
            pair_count: 0,
            counted,
            decisions: VecDeque::new(),
        }
    }

    /// Comes before a side's first frame is pushed, if the rates are to be matched. Later calls change nothing.
    pub fn announce_period(&mut self, side: Side, period: Option<u64>) {
        if self.rule == Rule::Index || self.streams[side].period.is_some() {
            return;
        }
        self.streams[side].period = Some(period);
        let periods = self.streams.as_ref().map(|stream| stream.period.flatten());
        if let Some((reference, distorted)) = periods.reference.zip(periods.distorted) {
            self.cadence = Cadence::new(PerSide {
                reference,
                distorted,
            });
        }
    }

    /// The two frame periods, if the reference is reduced to the distorted stream's rate.
    pub fn reduction(&self) -> Option<PerSide<u64>> {
        Some(self.cadence.as_ref()?.periods.map(|period| period as u64))
    }

    /// Whether frames should come with their signatures. That is so until the rates are known to be the same.
    pub fn uses_signatures(&self) -> bool {
        let periods = Side::BOTH.map(|side| self.streams[side].period);
        let may_differ = matches!(periods, [None, Some(Some(_))] | [Some(Some(_)), None]);
        self.aligner.is_some()
            || self.cadence.is_some()
            || self.overlay_finder.is_some()
            || may_differ
    }

    pub fn push(&mut self, side: Side, timing: Timing, signature: Option<Arc<Signature>>) {
        let stream = &mut self.streams[side];
        stream.waiting.push_back(Stamp {
            index: stream.counts.received,
            timing,
            signature,
        });
        stream.latest = Some(timing);
        stream.counts.first_time.get_or_insert(timing.time);
        stream.counts.received += 1;
        self.advance();
    }

    pub fn end(&mut self, side: Side) {
        self.streams[side].ended = true;
        self.advance();
    }

    /// Pairs or discards the waiting frames as if both streams had ended, without calling either one longer.
    pub fn cut_short(&mut self) {
        let longer = self.streams.as_ref().map(|stream| stream.counts.longer);
        for side in Side::BOTH {
            self.end(side);
        }
        for side in Side::BOTH {
            self.streams[side].counts.longer = longer[side];
        }
    }

    /// Comes before the first frame.
    pub fn find_overlays(&mut self) {
        self.overlay_finder = Some(Box::new(OverlayFinder::new()));
    }

    /// Pairing by content leaves these cells out.
    pub fn ignore(&mut self, cells: Cells) {
        if let Some(aligner) = &mut self.aligner {
            aligner.ignore(cells);
        }
    }

    /// A live side's frames do not wait for the other side to catch up before they are looked at.
    pub fn set_live(&mut self, side: Side, live: bool) {
        self.streams[side].live = live;
    }

    /// The frames of `side` before `end` wait no longer.
    pub fn expire(&mut self, side: Side, end: u64) {
        if let Some(aligner) = &mut self.aligner {
            aligner.expire(side, end);
            self.apply_findings();
        }
        self.discard_before(side, end);
        self.advance();
    }

    /// Leaves every waiting frame of `side` unmatched.
    pub fn discard_waiting(&mut self, side: Side) {
        self.discard_before(side, u64::MAX);
    }

    pub fn counts(&self, side: Side) -> StreamCounts {
        self.streams[side].counts
    }

    pub fn pair_count(&self) -> u64 {
        self.pair_count
    }

    /// The first frame of `side` that is neither paired nor discarded, whether it has come or not.
    pub fn first_undecided(&self, side: Side) -> u64 {
        let stream = &self.streams[side];
        stream.counts.received - stream.waiting.len() as u64
    }

    /// How many frames of `side` wait because of the delay, or a search, and not because the side is ahead.
    pub fn parked(&self, side: Side) -> usize {
        let cadence = self.cadence.as_ref().filter(|_| side == Reference);
        let searched = cadence.map_or(0, |of| of.open_count() + of.frames_in(SLOTS_SEARCHED) + 1);
        self.shown(side) + searched
    }

    /// How many of the waiting frames the aligner has been shown.
    fn shown(&self, side: Side) -> usize {
        self.streams[side]
            .unshown
            .saturating_sub(self.first_undecided(side)) as usize
    }

    pub fn has_ended(&self, side: Side) -> bool {
        self.streams[side].ended
    }

    /// Whether `side` can give no further partner.
    pub fn is_exhausted(&self, side: Side) -> bool {
        self.has_ended(side) && self.streams[side].waiting.is_empty()
    }

    /// Whether no frame can change the pairs or the counts.
    pub fn is_complete(&self) -> bool {
        self.is_exhausted(Distorted) && (self.has_ended(Reference) || self.counts(Reference).longer)
    }

    fn advance(&mut self) {
        self.align();
        while let Some(action) = self.decide() {
            match action {
                HeadAction::PairAfter(count) => {
                    self.discard_before(Reference, self.first_undecided(Reference) + count as u64);
                    self.pair_heads();
                }
                HeadAction::Discard(side) => {
                    self.discard_before(side, self.first_undecided(side) + 1)
                }
            }
        }
        for side in Side::BOTH {
            while self.is_exhausted(side.other())
                && let Some(surplus) = self.streams[side].waiting.pop_front()
            {
                self.count_surplus(side, &surplus);
                self.pass(side, surplus);
            }
        }
        if self.is_exhausted(Reference)
            && let Some(cadence) = &mut self.cadence
        {
            cadence.finish();
        }
    }

    fn decide(&mut self) -> Option<HeadAction> {
        if let Some(cadence) = self.cadence.as_mut().filter(|_| self.rule == Rule::Time) {
            let reference = &self.streams.reference;
            let distorted = self.streams.distorted.waiting.front()?;
            return (self.selector).decide(cadence, &reference.waiting, reference.ended, distorted);
        }
        let waiting = |side: Side, position: usize| self.streams[side].waiting.get(position);
        match self.rule {
            Rule::Time => nearest::decide(
                |side, position| waiting(side, position).map(|stamp| stamp.timing),
                PerSide::from_fn(|side| self.has_ended(side)),
            ),
            // The indices differ only after live frames have expired.
            Rule::Index => {
                let reference = waiting(Reference, 0)?.index;
                let distorted = waiting(Distorted, 0)?.index;
                Some(match reference.cmp(&distorted) {
                    Ordering::Less => HeadAction::Discard(Reference),
                    Ordering::Equal => HeadAction::PairAfter(0),
                    Ordering::Greater => HeadAction::Discard(Distorted),
                })
            }
            Rule::Content { .. } => None,
        }
    }

    /// Shows frames to the aligner in the order of their times, so that files give the same pairs however they race.
    fn align(&mut self) {
        while self.aligner.is_some() && !Side::BOTH.into_iter().any(|side| self.is_exhausted(side))
        {
            let next = self.next_to_show();
            let all_shown =
                PerSide::from_fn(|side| self.has_ended(side) && self.unshown(side).is_none());
            let Some(aligner) = &mut self.aligner else {
                return;
            };
            aligner.set_ended(all_shown);
            let more = next.is_some();
            if let Some((side, stamp)) = next {
                self.streams[side].unshown = stamp.index + 1;
                aligner.show(side, stamp);
            }
            self.apply_findings();
            if !more {
                if all_shown.reference && all_shown.distorted {
                    self.discard_before(Distorted, u64::MAX);
                }
                return;
            }
        }
    }

    fn unshown(&self, side: Side) -> Option<&Stamp> {
        self.streams[side].waiting.get(self.shown(side))
    }

    fn next_to_show(&self) -> Option<(Side, Stamp)> {
        let is_due = |&(side, stamp): &(Side, &Stamp)| {
            let other = &self.streams[side.other()];
            let overtaken = other
                .latest
                .is_some_and(|latest| latest.time >= stamp.timing.time);
            self.streams[side].live
                || other.ended
                || self.unshown(side.other()).is_some()
                || other.live && overtaken
        };
        let heads = Side::BOTH
            .into_iter()
            .filter_map(|side| Some((side, self.unshown(side)?)));
        let (side, stamp) = heads
            .filter(is_due)
            .min_by_key(|(_, stamp)| stamp.timing.time)?;
        Some((side, stamp.clone()))
    }

    fn apply_findings(&mut self) {
        while let Some(finding) = self
            .aligner
            .as_mut()
            .and_then(|aligner| aligner.findings.pop_front())
        {
            match finding {
                Finding::Pair(indices) => {
                    for side in Side::BOTH {
                        self.discard_before(side, indices[side]);
                    }
                    self.pair_heads();
                }
                Finding::Past(side, end) => self.discard_before(side, end),
                Finding::Advice(advice) => self.announce(PairingDecision::Advice(advice)),
                Finding::Aligned(alignment) => self.announce(PairingDecision::Aligned(alignment)),
            }
        }
    }

    fn announce(&mut self, decision: PairingDecision) {
        self.decisions.push_back((
            decision,
            self.streams.as_ref().map(|stream| stream.counts.unmatched),
        ));
    }

    fn pair_heads(&mut self) {
        let reference = self.streams.reference.waiting.pop_front();
        let distorted = self.streams.distorted.waiting.pop_front();
        if let Some((reference, distorted)) = reference.zip(distorted) {
            self.look_for_overlays(&reference, &distorted);
            self.announce(PairingDecision::Pair {
                index: self.pair_count,
                reference: reference.index,
                distorted: distorted.index,
            });
            self.pair_count += 1;
            if let Some(cadence) = &mut self.cadence {
                cadence.pair(&reference, distorted.timing.time, self.rule == Rule::Time);
                self.selector.spend(cadence, reference);
            }
        }
    }

    fn look_for_overlays(&mut self, reference: &Stamp, distorted: &Stamp) {
        let view = self.aligner.as_ref().map_or(View::AS_IS, Aligner::view);
        if let Some(finder) = &mut self.overlay_finder
            && let Some((reference, distorted)) = reference
                .signature
                .as_ref()
                .zip(distorted.signature.as_ref())
            && let Some(overlays) = finder.examine(
                PerSide {
                    reference,
                    distorted,
                },
                view,
            )
        {
            self.announce(PairingDecision::Overlays(Box::new(overlays)));
        }
    }

    fn discard_before(&mut self, side: Side, end: u64) {
        while self.first_undecided(side) < end
            && let Some(stamp) = self.streams[side].waiting.pop_front()
        {
            self.count_unmatched(side, stamp.index);
            self.pass(side, stamp);
        }
    }

    fn pass(&mut self, side: Side, frame: Stamp) {
        if let Some(cadence) = self.cadence.as_mut().filter(|_| side == Reference) {
            cadence.pass(&frame);
            self.selector.spend(cadence, frame);
        }
    }

    fn count_unmatched(&mut self, side: Side, index: u64) {
        self.streams[side].counts.unmatched += u64::from(self.counted.contains(&self.pair_count));
        if side == Distorted {
            self.announce(PairingDecision::Unmatched { distorted: index });
        }
    }

    /// Counts a frame that came after the other side's last.
    fn count_surplus(&mut self, side: Side, Stamp { index, timing, .. }: &Stamp) {
        let delay = self.aligner.as_ref().map_or(0, Aligner::delay);
        let shift = if side == Reference { delay } else { -delay };
        let on_other_side = timing.time.saturating_add(shift);
        let middle = on_other_side.saturating_add_unsigned(timing.duration.unwrap_or(0) / 2);
        // A converter leaves out a last slot that the reference does not fill.
        let cadence = self.cadence.as_ref();
        let slot = cadence.map_or(0, |cadence| cadence.periods.distorted);
        let end_of = |last: Timing| {
            last.time
                .saturating_add_unsigned(last.duration.unwrap_or(0))
                .saturating_add(slot)
        };
        let overlaps = self.rule != Rule::Index
            && self.streams[side.other()]
                .latest
                .is_some_and(|last| middle < end_of(last));
        self.streams[side].counts.longer |= !overlaps && self.pair_count < self.counted.end;
        // How much of a longer reference has been read by now is chance, so it is not counted.
        if overlaps || side == Distorted {
            self.count_unmatched(side, *index);
        }
    }
}
