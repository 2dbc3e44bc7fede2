//! Deciding when two streams are to be compared in another [`View`].

use std::collections::VecDeque;

use super::sample::{SPAN, Sample};
use super::table::{Frame, Table};
use super::view::View;
use crate::{PerSide, Side};

/// The time from one attempt to the next, in seconds. It doubles while attempts find nothing, up to a limit that
/// is higher with a lock.
const MIN_INTERVAL: f64 = 0.1;
const MAX_INTERVAL_SEARCHING: f64 = 0.3;
const MAX_INTERVAL_LOCKED: f64 = 1.6;
/// A lock is at most this far from the true delay, in seconds.
const LOCK_ERROR: f64 = 0.5;
/// A first lock is held back for at most this long, while partners this near to its delay are tried.
const DOUBT_TIMEOUT: f64 = 1.2;
const DOUBT_RANGE: f64 = 0.2;
/// A view is taken once a second attempt agrees within this many cells.
const AGREEMENT: f32 = 0.1;

pub struct Registration {
    max_delay: f64,
    /// The table lets frames go as soon as they are paired, so these are kept apart.
    frames: PerSide<VecDeque<Frame>>,
    last_attempt: Option<f64>,
    interval: f64,
    /// The next search supposes that the distorted stream is the earlier one.
    looks_back: bool,
    proposal: Option<View>,
    /// When a first lock was first held back.
    doubted_since: Option<f64>,
}

impl Registration {
    pub fn new(max_delay: f64) -> Self {
        Self {
            max_delay,
            frames: PerSide::default(),
            last_attempt: None,
            interval: MIN_INTERVAL,
            looks_back: false,
            proposal: None,
            doubted_since: None,
        }
    }

    pub fn add(&mut self, side: Side, frame: &Frame) {
        let frames = &mut self.frames[side];
        let longest = self.max_delay + SPAN + LOCK_ERROR;
        // Times may also leap back.
        while frames
            .front()
            .is_some_and(|old| !(0.0..=longest).contains(&(frame.time - old.time)))
        {
            frames.pop_front();
        }
        frames.push_back(frame.clone());
    }

    /// Whether a first lock at this delay should wait. Pictures that are shifted match best at a wrong one.
    pub fn doubts(&mut self, table: &Table, delay: f64) -> bool {
        let Some(now) = self.frames.distorted.back().map(|newest| newest.time) else {
            return false;
        };
        if table.matches_as_is() || now - *self.doubted_since.get_or_insert(now) > DOUBT_TIMEOUT {
            return false;
        }
        let sample = Sample::new(&self.frames, delay - DOUBT_RANGE..delay + DOUBT_RANGE);
        sample.is_none_or(|sample| sample.better_view(table.view).is_some())
    }

    /// Comes after each distorted frame. Gives a view that is to replace the table's. `delay` is that of the lock.
    pub fn attempt(&mut self, table: &Table, delay: Option<f64>) -> Option<View> {
        let now = self.frames.distorted.back()?.time;
        let longest = if delay.is_some() {
            MAX_INTERVAL_LOCKED
        } else {
            MAX_INTERVAL_SEARCHING
        };
        let interval = self.interval.min(longest);
        if self
            .last_attempt
            .is_some_and(|last| (now - last).abs() < interval)
            || table.matches_as_is()
        {
            return None;
        }
        self.last_attempt = Some(now);
        self.interval = 2.0 * interval;
        // Only the older frames of a stream that is early have their partners yet.
        let delays = match delay {
            Some(delay) => delay - LOCK_ERROR..delay + LOCK_ERROR,
            None if self.looks_back => -self.max_delay - LOCK_ERROR..LOCK_ERROR,
            None => -LOCK_ERROR / 2.0..self.max_delay + LOCK_ERROR,
        };
        let found =
            Sample::new(&self.frames, delays).and_then(|sample| sample.better_view(table.view));
        let found = found.filter(|found| found.is_sure).map(|found| found.view);
        self.looks_back ^= found.is_none();
        let found = found?;
        self.interval = MIN_INTERVAL;
        let earlier = self.proposal.replace(found)?;
        (earlier.distance(found) <= AGREEMENT).then(|| self.proposal.take())?
    }
}
