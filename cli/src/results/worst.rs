//! The worst moments of a run, in constant memory.

use std::collections::VecDeque;

use vmafcompare::{Direction, PairInfo};

const MOMENTS: usize = 5;
/// A moment is the worst pair for this far, about a second, on either side.
const MIN_GAP: u64 = 24;

#[derive(Clone, Copy)]
pub struct Moment {
    pub pair: PairInfo,
    pub score: f64,
}

#[derive(Default)]
pub struct Worst {
    higher_is_worse: bool,
    /// The bottoms of the dips that are over, the worst first.
    ranked: Vec<Moment>,
    /// The bottom, so far, of the dip that is under way.
    latest: Option<Moment>,
    /// The pairs within [`MIN_GAP`] of the newest.
    recent: VecDeque<Moment>,
}

impl Worst {
    pub fn new(better: Direction) -> Self {
        Self {
            higher_is_worse: better == Direction::Lower,
            ..Self::default()
        }
    }

    fn is_worse(&self, one: &Moment, other: &Moment) -> bool {
        if self.higher_is_worse {
            one.score > other.score
        } else {
            one.score < other.score
        }
    }

    pub fn add(&mut self, moment: Moment) {
        if !moment.score.is_finite() {
            return;
        }
        let is_near = |earlier: &Moment| moment.pair.index - earlier.pair.index < MIN_GAP;
        if !self.latest.as_ref().is_none_or(is_near) {
            self.end_dip();
        }
        self.recent.retain(is_near);
        if self
            .recent
            .iter()
            .all(|earlier| self.is_worse(&moment, earlier))
        {
            self.latest = Some(moment);
        }
        self.recent.push_back(moment);
    }

    fn end_dip(&mut self) {
        if let Some(latest) = self.latest.take() {
            let rank = self
                .ranked
                .partition_point(|ranked| !self.is_worse(&latest, ranked));
            self.ranked.insert(rank, latest);
            self.ranked.truncate(MOMENTS);
        }
    }

    pub fn finish(mut self) -> Vec<Moment> {
        self.end_dip();
        self.ranked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_dip_is_one_moment() {
        let worst_of = |key, sign: f64| {
            let mut worst = Worst::new(Direction::of_key(key));
            for index in 0..1000u64 {
                let dip =
                    |centre: u64, depth: f64| (depth - index.abs_diff(centre) as f64).max(0.0);
                let score = if index == 5 {
                    f64::NEG_INFINITY
                } else {
                    90.0 - dip(100, 10.0) - dip(500, 40.0) - dip(999, 15.0)
                };
                let mut pair = PairInfo::default();
                pair.index = index;
                worst.add(Moment {
                    pair,
                    score: sign * score,
                });
            }
            worst
                .finish()
                .iter()
                .map(|moment| moment.pair.index)
                .collect::<Vec<_>>()
        };
        assert_eq!(worst_of("vmaf", 1.0), [500, 999, 100, 0]);
        assert_eq!(worst_of("cambi", -1.0), worst_of("vmaf", 1.0));
    }
}
