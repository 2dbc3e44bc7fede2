//! Which two frames belong together. Each frame is used at most once, and pairs come in order.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use vk_shaders::engine::Side::{self, Distorted, Reference};

/// Containers round times to milliseconds, so frames this close are the same frame.
const SAME_TIME: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Frames that are nearest to each other in time, and at most half a frame apart.
    Time,
    Index,
}

/// In nanoseconds. [`Rule::Index`] ignores it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    pub time: i64,
    pub duration: Option<u64>,
}

pub struct Numbered<F> {
    /// The frame's position in its own stream.
    pub index: u64,
    pub frame: F,
    timing: Timing,
}

pub struct Match<F> {
    pub index: u64,
    pub reference: Numbered<F>,
    pub distorted: Numbered<F>,
}

impl<F> Match<F> {
    /// How much later the distorted frame is, if by more than rounding explains.
    pub fn skew(&self) -> Option<i64> {
        Some(self.distorted.timing.time.saturating_sub(self.reference.timing.time))
            .filter(|skew| skew.unsigned_abs() > SAME_TIME)
    }
}

/// What became of one side's frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    pub received: u64,
    pub unmatched: u64,
    pub first_time: Option<i64>,
    /// The side went on after the other had ended.
    pub longer: bool,
}

struct Stream<F> {
    waiting: VecDeque<Numbered<F>>,
    census: Census,
    latest: Option<Timing>,
    ended: bool,
}

enum Decision {
    Pair,
    Discard(Side),
}

pub struct Pairer<F> {
    rule: Rule,
    streams: [Stream<F>; 2],
    pair_count: u64,
    last_paired_reference: Option<u64>,
    /// The reference frames that motion runs over, for the caller to take.
    pub references: VecDeque<F>,
    /// For the caller to take.
    pub pairs: VecDeque<Match<F>>,
}

impl<F: Clone> Pairer<F> {
    pub fn new(rule: Rule) -> Self {
        let stream = |_| Stream { waiting: VecDeque::new(), census: Census::default(), latest: None, ended: false };
        Self {
            rule,
            streams: Side::BOTH.map(stream),
            pair_count: 0,
            last_paired_reference: None,
            references: VecDeque::new(),
            pairs: VecDeque::new(),
        }
    }

    pub fn push(&mut self, side: Side, frame: F, timing: Timing) {
        if side == Reference && self.rule == Rule::Time {
            self.references.push_back(frame.clone());
        }
        let index = self.count(side, timing);
        self.streams[side as usize].waiting.push_back(Numbered { index, frame, timing });
        self.advance();
    }

    /// Counts a distorted frame that came when the reference [`Self::is_exhausted`].
    pub fn push_surplus(&mut self, timing: Timing) {
        self.count(Distorted, timing);
        self.count_surplus(Distorted, timing);
    }

    pub fn end(&mut self, side: Side) {
        self.streams[side as usize].ended = true;
        self.advance();
    }

    /// Settles the waiting frames as if both streams had ended, without calling either one longer.
    pub fn cut_short(&mut self) {
        let before = self.streams.each_ref().map(|stream| stream.census.longer);
        Side::BOTH.into_iter().for_each(|side| self.end(side));
        for (stream, longer) in self.streams.iter_mut().zip(before) {
            stream.census.longer = longer;
        }
    }

    pub fn census(&self, side: Side) -> Census {
        self.streams[side as usize].census
    }

    pub fn has_ended(&self, side: Side) -> bool {
        self.streams[side as usize].ended
    }

    /// Whether `side` can give no further partner.
    pub fn is_exhausted(&self, side: Side) -> bool {
        self.has_ended(side) && self.streams[side as usize].waiting.is_empty()
    }

    /// Whether nothing more will be added to [`Self::references`].
    pub fn has_all_references(&self) -> bool {
        match self.rule {
            Rule::Time => self.has_ended(Reference),
            Rule::Index => self.is_exhausted(Reference) || self.is_exhausted(Distorted),
        }
    }

    /// Whether no frame can change the outcome. `look_ahead` gives the last reference frame that a given one needs.
    pub fn is_complete(&self, look_ahead: impl Fn(u64) -> u64) -> bool {
        let Census { received, longer, .. } = self.census(Reference);
        let seen_enough =
            self.rule == Rule::Index || self.last_paired_reference.is_none_or(|last| look_ahead(last) < received);
        self.is_exhausted(Distorted) && (self.has_ended(Reference) || longer && seen_enough)
    }

    fn count(&mut self, side: Side, timing: Timing) -> u64 {
        let stream = &mut self.streams[side as usize];
        stream.latest = Some(timing);
        stream.census.first_time.get_or_insert(timing.time);
        stream.census.received += 1;
        stream.census.received - 1
    }

    /// For a frame that came after the other side's last.
    fn count_surplus(&mut self, side: Side, timing: Timing) {
        let middle = timing.time.saturating_add_unsigned(timing.duration.unwrap_or(0) / 2);
        let end_of = |last: Timing| last.time.saturating_add_unsigned(last.duration.unwrap_or(0));
        let overlaps = self.rule == Rule::Time
            && self.streams[side.other() as usize].latest.is_some_and(|last| middle < end_of(last));
        let census = &mut self.streams[side as usize].census;
        census.longer |= !overlaps;
        // How much of a longer reference has been read by now is chance, so it is not counted.
        census.unmatched += u64::from(overlaps || side == Distorted);
    }

    fn advance(&mut self) {
        while let Some(decision) = self.decide() {
            match decision {
                Decision::Pair => self.pair_heads(),
                Decision::Discard(side) => {
                    let stream = &mut self.streams[side as usize];
                    stream.waiting.pop_front();
                    stream.census.unmatched += 1;
                }
            }
        }
        for side in Side::BOTH {
            while self.is_exhausted(side.other())
                && let Some(surplus) = self.streams[side as usize].waiting.pop_front()
            {
                self.count_surplus(side, surplus.timing);
            }
        }
    }

    fn pair_heads(&mut self) {
        if let [Some(reference), Some(distorted)] = self.streams.each_mut().map(|stream| stream.waiting.pop_front()) {
            if self.rule == Rule::Index {
                self.references.push_back(reference.frame.clone());
            }
            self.last_paired_reference = Some(reference.index);
            self.pairs.push_back(Match { index: self.pair_count, reference, distorted });
            self.pair_count += 1;
        }
    }

    /// What to do with the oldest frame of each side, or nothing if that depends on frames to come.
    fn decide(&self) -> Option<Decision> {
        let timing =
            |side: Side, position: usize| self.streams[side as usize].waiting.get(position).map(|found| found.timing);
        let (reference, distorted) = (timing(Reference, 0)?, timing(Distorted, 0)?);
        if self.rule == Rule::Index {
            return Some(Decision::Pair);
        }
        let (side, early, late) = if reference.time <= distorted.time {
            (Reference, reference, distorted)
        } else {
            (Distorted, distorted, reference)
        };
        let gap = early.time.abs_diff(late.time);
        let within_half = |period: Option<u64>| period.is_none_or(|period| gap <= period / 2);
        if !within_half(early.duration) || !within_half(late.duration) {
            return Some(Decision::Discard(side));
        }
        if gap <= SAME_TIME {
            return Some(Decision::Pair);
        }
        // Durations may be missing or wrong, so only the next frame can show that this one is nearest.
        let is_nearest = match timing(side, 1) {
            Some(next) => gap <= next.time.abs_diff(late.time) && within_half(Some(next.time.abs_diff(early.time))),
            None if self.has_ended(side) => early.duration.or(late.duration).is_some(),
            None => return None,
        };
        Some(if is_nearest { Decision::Pair } else { Decision::Discard(side) })
    }
}
