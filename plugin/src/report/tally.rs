//! A run's statistics so far.

use crate::scoring::{Column, Pool};
use vmafcompare::Delivery;
use vmafcompare_core::format::FrameFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Eos,
    Flush,
    Stop,
    Error,
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Eos => "eos",
            Self::Flush => "flush",
            Self::Stop => "stop",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub ref_unmatched: u64,
    pub dist_unmatched: u64,
    pub host_copies: u64,
    /// Pairs that a live run had no time for.
    pub skipped: u64,
}

/// How a run is scored.
#[derive(Clone, Debug, PartialEq)]
pub struct Conditions {
    /// The `model` setting.
    pub model: String,
    pub device: String,
    /// The reference's and the distorted stream's.
    pub deliveries: [Delivery; 2],
    /// What pictures are scored at.
    pub shape: FrameFormat,
    /// What the reference's and the distorted stream's pictures come as.
    pub sources: [FrameFormat; 2],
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

    /// Counts only grow.
    pub fn latest(self, other: Self) -> Self {
        self.combine(other, u64::max)
    }

    pub fn since(self, earlier: Self) -> Self {
        self.combine(earlier, u64::saturating_sub)
    }
}

#[derive(Default)]
pub struct RunStats {
    /// Why the run ended, once it has.
    pub reason: Option<Reason>,
    /// The latest, once both sides have sent a frame.
    pub conditions: Option<Conditions>,
    pub frames: u64,
    pub counts: Counts,
    pub pools: Vec<(Column, Pool)>,
    /// Values of the run as a whole, such as APSNR.
    pub aggregates: Vec<(String, f64)>,
}

impl RunStats {
    pub fn set_columns(&mut self, columns: &[Column]) {
        self.pools = columns
            .iter()
            .map(|column| (column.clone(), Pool::new(column.requested)))
            .collect();
    }

    /// `scores` has a value for each column.
    pub fn add(&mut self, scores: &[f64], time: Option<u64>) {
        self.frames += 1;
        for ((_, pool), &score) in self.pools.iter_mut().zip(scores) {
            pool.add(score, time);
        }
    }
}
