//! Where a run's results go: the bus, the log, the windows and the tally.

use gst::Structure;
use gst::prelude::*;

use super::Run;
use crate::element::fault::{Blame, Cause, Fault};
use crate::element::outlet::Claim;
use crate::report::{Conditions, Counts, FrameTimes, Log, PairInfo, Reason, Tally, messages};
use crate::scoring::{Column, Windows};

pub struct Publisher<'a> {
    run: &'a Run,
    log: Option<Log>,
    columns: Vec<Column>,
    windows: Option<Windows>,
    /// Of the open window, whose counts start from `counted`.
    window: Tally,
    counted: Counts,
    counts: Counts,
    /// The running time up to which all is reported.
    reached: u64,
}

impl<'a> Publisher<'a> {
    pub fn new(run: &'a Run, log: Option<Log>) -> Self {
        let (windows, counts) = (Windows::new(run.setup.settings.window), Counts::default());
        Self { run, log, columns: Vec::new(), windows, window: Tally::default(), counted: counts, counts, reached: 0 }
    }

    /// Posts the setup message, unless nothing in it has changed.
    pub fn set_up(&mut self, conditions: &Conditions, columns: &[Column]) {
        let mut tally = self.run.tally.lock();
        if self.columns.is_empty() {
            self.columns = columns.to_vec();
            tally.set_columns(columns);
            self.window.set_columns(columns);
        }
        if tally.conditions.replace(conditions.clone()).as_ref() != Some(conditions) {
            drop(tally);
            self.post(messages::setup(conditions, columns));
        }
    }

    /// Moves on to a distorted frame, scored or not.
    pub fn reach(&mut self, times: &FrameTimes) {
        if let Some(time) = times.running_time {
            self.close_windows(time);
            self.reached = self.reached.max(time.saturating_add(times.duration.unwrap_or(0)));
        }
    }

    pub fn count(&mut self, counts: Counts) {
        self.counts = self.counts.latest(counts);
        self.run.tally.lock().counts = self.counts;
    }

    pub fn add(&mut self, pair: &PairInfo, scores: &[f64], claim: Option<Claim>) {
        let (run, time) = (self.run, pair.times.running_time);
        run.tally.lock().add(scores, time);
        if self.windows.is_some() {
            self.window.add(scores, time);
        }
        let written = self.log.as_mut().map(|log| log.add(pair, &self.columns, scores));
        self.check_log(written);
        if let Some(claim) = claim {
            claim.fulfil(messages::frame(pair, &self.columns, scores));
        }
        if run.setup.settings.frame_messages {
            self.post_unlogged(messages::frame(pair, &self.columns, scores));
        }
    }

    /// Posts every window that ends by `time`.
    pub fn close_windows(&mut self, time: u64) {
        self.reached = self.reached.max(time);
        while let Some(span) = self.windows.as_mut().and_then(|windows| windows.close_before(time)) {
            self.post_window(span);
        }
    }

    fn post_window(&mut self, span: std::ops::Range<u64>) {
        let mut window = std::mem::take(&mut self.window);
        self.window.set_columns(&self.columns);
        window.counts = self.counts.since(std::mem::replace(&mut self.counted, self.counts));
        self.post(messages::window(span, &window));
    }

    pub fn post(&mut self, message: Structure) {
        let written = self.log.as_mut().map(|log| log.note(&message));
        self.check_log(written);
        self.post_unlogged(message);
    }

    fn post_unlogged(&self, message: Structure) {
        let element = &self.run.setup.element;
        // This fails only when there is no bus to listen on.
        let _ = element.post_message(gst::message::Element::builder(message).src(element).build());
    }

    pub fn flush(&mut self) {
        let written = self.log.as_mut().map(Log::flush);
        self.check_log(written);
    }

    /// A log that fails ends the run, but the scores under way still reach the bus.
    fn check_log(&mut self, written: Option<anyhow::Result<()>>) {
        if let Some(Err(fault)) = written.map(|written| written.blame(Cause::Log)) {
            self.log = None;
            self.run.fail(fault);
        }
    }

    /// Posts the last window and the summary. `fps` is pairs in a second of wall-clock time.
    pub fn close(&mut self, ending: Option<Reason>, fps: f64) -> Result<(), Fault> {
        if let Some(span) = self.windows.take().and_then(|windows| windows.finish(self.reached)) {
            self.post_window(span);
        }
        let reason = if self.run.state.lock().fault.is_some() { Some(Reason::Error) } else { ending };
        let mut tally = self.run.tally.lock();
        tally.reason = reason;
        let close = |mut log: Log| log.note(&messages::summary(&tally)).and_then(|()| log.close(&tally, fps));
        let closed = self.log.take().map_or(Ok(()), close);
        if closed.is_err() {
            tally.reason = Some(Reason::Error);
        }
        let summary = messages::summary(&tally);
        drop(tally);
        self.post_unlogged(summary);
        closed.blame(Cause::Log)
    }
}
