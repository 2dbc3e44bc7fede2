//! Where the device's time and memory went.

use std::sync::Arc;
use std::time::Duration;

use super::Overlap;

/// Where the device's time and memory went.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// Total device time of each pass, in the order they first ran. Empty unless profiling.
    pub passes: Vec<(Arc<str>, Duration)>,
    /// How uploads overlapped the batches. Empty unless profiling.
    pub overlap: Overlap,
    pub batches: u64,
    /// The bytes that were copied back to the host.
    pub result_bytes: u64,
    /// The most device memory that scoring held, in the whole process.
    pub peak_bytes: u64,
}

impl Profile {
    /// `laps` are the times of its passes, and `allocated_bytes` is the device memory that is held.
    #[doc(hidden)]
    pub fn add_batch(&mut self, laps: Vec<(Arc<str>, Duration)>, allocated_bytes: u64) {
        self.batches += 1;
        self.peak_bytes = self.peak_bytes.max(allocated_bytes);
        self.add_laps(laps);
    }

    /// Adds batches that were waited for apart.
    #[doc(hidden)]
    pub fn merge(&mut self, other: Self) {
        self.batches += other.batches;
        self.result_bytes += other.result_bytes;
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
        self.overlap.copying += other.overlap.copying;
        self.overlap.hidden += other.overlap.hidden;
        self.add_laps(other.passes);
    }

    fn add_laps(&mut self, laps: Vec<(Arc<str>, Duration)>) {
        for (name, time) in laps {
            match self.passes.iter_mut().find(|(known, _)| *known == name) {
                Some((_, total)) => *total += time,
                None => self.passes.push((name, time)),
            }
        }
    }
}
