//! Keeping batches short enough for a GPU's watchdog, by how long the last ones took.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A batch that the device has yet to finish.
struct Started {
    track: usize,
    pairs: usize,
    at: Instant,
}

#[derive(Clone, Copy)]
struct TrackPace {
    time_limit: Duration,
    pairs: usize,
}

pub struct Pace {
    tracks: Vec<Option<TrackPace>>,
    in_flight: VecDeque<Started>,
}

impl Pace {
    pub fn new(tracks: usize) -> Self {
        Self {
            tracks: vec![None; tracks],
            in_flight: VecDeque::new(),
        }
    }

    /// Nothing is known of a new plan's cost, so its batches begin with one pair.
    pub fn restart(&mut self, track: usize, time_limit: Option<Duration>) {
        self.tracks[track] = time_limit.map(|time_limit| TrackPace {
            time_limit,
            pairs: 1,
        });
        // What is still running had the last plan.
        for batch in self.in_flight.iter_mut().filter(|of| of.track == track) {
            batch.pairs = 0;
        }
    }

    /// The most pairs that a batch of this track may have now.
    pub fn max_pairs(&self, track: usize) -> usize {
        self.tracks[track].map_or(usize::MAX, |pace| pace.pairs)
    }

    pub fn batches_in_flight(&self) -> usize {
        self.in_flight.len()
    }

    pub fn start_batch(&mut self, track: usize, pairs: usize, at: Instant) {
        self.in_flight.push_back(Started { track, pairs, at });
    }

    /// The oldest batch has finished. Its time includes its wait for the one before, which errs on the safe side.
    pub fn finish_batch(&mut self, now: Instant) {
        if let Some(Started { track, pairs, at }) = self.in_flight.pop_front()
            && let Some(pace) = self.tracks[track].as_mut().filter(|_| pairs > 0)
        {
            let spent = now.saturating_duration_since(at);
            pace.pairs = ((pace.time_limit.div_duration_f64(spent) * pairs as f64) as usize).max(1);
        }
    }
}
