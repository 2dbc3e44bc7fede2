//! A track's statistics: as they are gathered, and as they are reported.

use super::{Pool, Statistics};
use crate::end_reason::EndReason;
use crate::metrics::{Average, aggregate};
use crate::model::Column;

/// The percentiles that a summary has, each with its name in messages.
pub const PERCENTILES: [(&str, u8); 7] = [
    ("median", 50),
    ("p1", 1),
    ("p5", 5),
    ("p10", 10),
    ("p90", 90),
    ("p95", 95),
    ("p99", 99),
];

/// What became of the frames that have no score, and how many were copied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Reference frames without a partner.
    pub ref_unmatched: u64,
    /// Distorted frames without a partner.
    pub dist_unmatched: u64,
    /// Frames of either side whose pixels the CPU copied.
    pub host_copies: u64,
    /// Pairs that there was no time or no memory for.
    pub skipped: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.ref_unmatched += more.ref_unmatched;
        self.dist_unmatched += more.dist_unmatched;
        self.host_copies += more.host_copies;
        self.skipped += more.skipped;
    }
}

/// The statistics of a distorted track, or of a window of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The number of the distorted track.
    pub track: usize,
    /// Why the session ended. It is `None` until it has, and in a window.
    pub reason: Option<EndReason>,
    /// How many pairs were scored.
    pub frames: u64,
    /// What became of the other frames.
    pub counts: Counts,
    /// The statistics of each score.
    pub scores: Vec<PooledScore>,
    /// Values of the run as a whole, such as APSNR, with the sums that they are made of.
    pub aggregates: Vec<(String, f64)>,
}

/// One score over many pairs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PooledScore {
    /// Which score it is.
    pub column: Column,
    /// The statistics of its finite values, if it had any.
    pub statistics: Option<Statistics>,
    /// How many values were NaN or infinite. They are left out of the rest.
    pub non_finite: u64,
    percentiles: [Option<f64>; PERCENTILES.len()],
}

/// A track's statistics so far, in bounded memory.
#[derive(Default)]
pub struct RunStats {
    pub track: usize,
    pub frames: u64,
    pub counts: Counts,
    pub aggregates: Vec<(String, f64)>,
    pools: Vec<(Column, Pool)>,
}

impl Counts {
    fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            ref_unmatched: operation(self.ref_unmatched, other.ref_unmatched),
            dist_unmatched: operation(self.dist_unmatched, other.dist_unmatched),
            host_copies: operation(self.host_copies, other.host_copies),
            skipped: operation(self.skipped, other.skipped),
        }
    }

    /// Counts only grow, so the later of two is the greater.
    pub(crate) fn latest(self, other: Self) -> Self {
        self.combine(other, u64::max)
    }

    pub(crate) fn since(self, earlier: Self) -> Self {
        self.combine(earlier, u64::saturating_sub)
    }
}

impl Summary {
    /// The statistics of the score with this key.
    pub fn get(&self, key: &str) -> Option<&PooledScore> {
        self.scores.iter().find(|pooled| pooled.column.key == key)
    }

    /// The [aggregates](Self::aggregates) without their sums.
    pub fn whole_run_scores(&self) -> impl Iterator<Item = &(String, f64)> {
        self.aggregates
            .iter()
            .filter(|(key, _)| !aggregate::is_sum(key))
    }

    /// The mean of the score with this key, such as `vmaf` or `psnr_y`.
    pub fn mean(&self, key: &str) -> Option<f64> {
        Some(self.get(key)?.statistics?.mean)
    }
}

impl PooledScore {
    /// The 1st, 5th, 10th, 50th, 90th, 95th or 99th percentile, for a score that was asked for.
    pub fn percentile(&self, percent: u8) -> Option<f64> {
        let position = PERCENTILES
            .iter()
            .position(|&(_, known)| known == percent)?;
        self.percentiles[position]
    }
}

impl RunStats {
    /// `track` is the number of the distorted track.
    pub fn new(track: usize) -> Self {
        Self {
            track,
            ..Self::default()
        }
    }

    pub fn set_columns(&mut self, columns: &[Column]) {
        self.pools = columns
            .iter()
            .map(|column| {
                (
                    column.clone(),
                    Pool::new(Average::of_key(&column.key), column.requested),
                )
            })
            .collect();
    }

    /// `scores` has a value for each column.
    pub fn add(&mut self, scores: &[f64], time: Option<u64>) {
        self.frames += 1;
        for ((_, pool), &score) in self.pools.iter_mut().zip(scores) {
            pool.add(score, time);
        }
    }

    pub fn summary(&self, reason: Option<EndReason>) -> Summary {
        let pooled = |(column, pool): &(Column, Pool)| PooledScore {
            column: column.clone(),
            statistics: pool.statistics(),
            non_finite: pool.non_finite,
            percentiles: PERCENTILES.map(|(_, percent)| pool.percentile(percent.into())),
        };
        Summary {
            track: self.track,
            reason,
            frames: self.frames,
            counts: self.counts,
            scores: self.pools.iter().map(pooled).collect(),
            aggregates: self.aggregates.clone(),
        }
    }
}
