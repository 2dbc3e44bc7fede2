//! Puts the changes of all alarms in the order of their times.
//!
//! They are not found in that order: an input's own picture is judged at once, and a pair once it has been scored.

use super::{AlarmChange, LossCause};
use crate::Track;

#[derive(Default)]
pub struct AlarmOrder {
    /// In the order of their [places](place), and then of their arrival.
    waiting: Vec<AlarmChange>,
    last_time: u64,
}

/// Which of the inputs is read first depends on their threads, so it must not decide a tie.
fn place(change: &AlarmChange) -> (u64, u8) {
    let rank = match change.cause {
        Some(LossCause::Picture(Track::Reference)) => 0,
        Some(LossCause::Picture(_)) => 1,
        _ => 2,
    };
    (change.time, rank)
}

impl AlarmOrder {
    pub fn add(&mut self, change: AlarmChange) {
        let position = self
            .waiting
            .partition_point(|of| place(of) <= place(&change));
        self.waiting.insert(position, change);
    }

    /// The changes up to `time`. One that comes too late for its place takes the time of the one before it.
    pub fn take_until(&mut self, time: u64) -> impl Iterator<Item = AlarmChange> {
        let count = self.waiting.partition_point(|of| of.time <= time);
        let last_time = &mut self.last_time;
        self.waiting.drain(..count).map(move |mut change| {
            change.time = change.time.max(*last_time);
            *last_time = change.time;
            change
        })
    }
}
