//! A track's statistics over the whole run, and over each window.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::FrameTimes;
use crate::event::{Event, FrameScores};
use crate::model::Column;
use crate::stats::{Counts, RunStats, Windows};

pub struct Pooling {
    pub run: RunStats,
    columns: Arc<[Column]>,
    windows: Option<Windows>,
    open_window: RunStats,
    /// The run's counts when the open window began.
    counts_before: Counts,
    /// The running time up to which all is reported.
    reached: u64,
}

impl Pooling {
    pub fn new(track: usize, window: Duration) -> Self {
        Self {
            run: RunStats::new(track),
            columns: Arc::default(),
            windows: Windows::new(window.as_nanos().try_into().unwrap_or(u64::MAX)),
            open_window: RunStats::new(track),
            counts_before: Counts::default(),
            reached: 0,
        }
    }

    pub fn set_columns(&mut self, columns: &Arc<[Column]>) {
        self.columns = columns.clone();
        self.run.set_columns(columns);
        self.open_window.set_columns(columns);
    }

    /// Moves on to a distorted frame, scored or not.
    pub fn reach(&mut self, times: &FrameTimes, events: &mut Vec<Event>) {
        if let Some(time) = times.running_time {
            self.close_windows(time, events);
            let end = time.saturating_add(times.duration.unwrap_or(0));
            self.reached = self.reached.max(end);
        }
    }

    /// `lost_pairs` were skipped besides those in `counts`.
    pub fn count(&mut self, mut counts: Counts, lost_pairs: u64) {
        counts.skipped += lost_pairs;
        self.run.counts = self.run.counts.latest(counts);
    }

    pub fn add(&mut self, frame: &FrameScores) {
        let time = frame.pair.times.running_time;
        self.run.add(&frame.scores, time);
        if self.windows.is_some() {
            self.open_window.add(&frame.scores, time);
        }
    }

    /// Reports every window that ends by `time`.
    pub fn close_windows(&mut self, time: u64, events: &mut Vec<Event>) {
        self.reached = self.reached.max(time);
        while let Some(span) = self.windows.as_mut().and_then(|of| of.close_before(time)) {
            events.push(self.close_window(span));
        }
    }

    pub fn close_last_window(&mut self, events: &mut Vec<Event>) {
        if let Some(span) = self.windows.take().and_then(|of| of.finish(self.reached)) {
            events.push(self.close_window(span));
        }
    }

    fn close_window(&mut self, span: Range<u64>) -> Event {
        let mut window = std::mem::replace(&mut self.open_window, RunStats::new(self.run.track));
        self.open_window.set_columns(&self.columns);
        window.counts = self.run.counts.since(self.counts_before);
        self.counts_before = self.run.counts;
        Event::Window {
            span,
            summary: window.summary(None),
        }
    }
}
