//! Where a run's results go: the bus, the log, the windows and the tally.

use std::sync::Arc;

use gst::Structure;
use gst::prelude::*;
use parking_lot::MutexGuard;

use super::Run;
use super::scribe::Scribe;
use crate::element::VmafCompare;
use crate::element::fault::Fault;
use crate::element::outlet::Claim;
use crate::report::log::Ending;
use crate::report::messages::FrameFields;
use crate::report::{Conditions, Counts, FrameTimes, Log, PairInfo, Reason, RunStats, messages};
use crate::scoring::{Column, Windows};

pub struct Publisher<'a> {
    run: &'a Run,
    scribe: Scribe<'a>,
    /// Those that the device was lost with, which the lineup takes for scored.
    pub lost_pairs: u64,
    columns: Arc<[Column]>,
    frame_fields: FrameFields,
    /// Frame messages that wait for the rest of their batch.
    unposted: Vec<Structure>,
    windows: Option<Windows>,
    /// Of the open window, whose counts start from `counted`.
    window: RunStats,
    counted: Counts,
    counts: Counts,
    /// The running time up to which all is reported.
    reached: u64,
}

fn post(element: &VmafCompare, message: Structure) {
    // This fails only when there is no bus to listen on.
    let _ = element.post_message(gst::message::Element::builder(message).src(element).build());
}

impl<'a> Publisher<'a> {
    pub fn new(run: &'a Run, log: Option<Log>) -> Self {
        let (windows, counts) = (Windows::new(run.setup.settings.window), Counts::default());
        let scribe = Scribe::new(run, log);
        Self {
            run,
            scribe,
            lost_pairs: 0,
            columns: Arc::default(),
            frame_fields: FrameFields::new(&[]),
            unposted: Vec::new(),
            windows,
            window: RunStats::default(),
            counted: counts,
            counts,
            reached: 0,
        }
    }

    /// Posts the setup message, unless nothing in it has changed.
    pub fn set_up(&mut self, conditions: &Conditions, columns: &[Column]) {
        let mut tally = self.run.tally.lock();
        if self.columns.is_empty() {
            (self.columns, self.frame_fields) = (columns.into(), FrameFields::new(columns));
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
            self.reached = self
                .reached
                .max(time.saturating_add(times.duration.unwrap_or(0)));
        }
    }

    pub fn count(&mut self, counts: Counts) {
        self.counts = self.counts.latest(Counts {
            skipped: counts.skipped + self.lost_pairs,
            ..counts
        });
        self.run.tally.lock().counts = self.counts;
    }

    pub fn add(&mut self, pair: &PairInfo, scores: &[f64], claim: Option<Claim>) {
        let (run, time) = (self.run, pair.times.running_time);
        run.tally.lock().add(scores, time);
        if self.windows.is_some() {
            self.window.add(scores, time);
        }
        self.scribe.add(pair, &self.columns, scores);
        if let Some(claim) = claim {
            claim.fulfil(self.frame_fields.message(pair, scores));
        }
        if run.setup.settings.frame_messages {
            self.unposted.push(self.frame_fields.message(pair, scores));
        }
    }

    /// Posts the frames added so far in one burst, which wakes the application once and not for each.
    pub fn post_frames(&mut self) {
        self.unposted
            .drain(..)
            .for_each(|message| post(&self.run.setup.element, message));
    }

    /// Posts every window that ends by `time`.
    pub fn close_windows(&mut self, time: u64) {
        self.reached = self.reached.max(time);
        while let Some(span) = self
            .windows
            .as_mut()
            .and_then(|windows| windows.close_before(time))
        {
            self.post_window(span);
        }
    }

    fn post_window(&mut self, span: std::ops::Range<u64>) {
        let mut window = std::mem::take(&mut self.window);
        self.window.set_columns(&self.columns);
        window.counts = self
            .counts
            .since(std::mem::replace(&mut self.counted, self.counts));
        self.post(messages::window(span, &window));
    }

    pub fn post(&mut self, message: Structure) {
        self.scribe.note(&message);
        self.post_unlogged(message);
    }

    fn post_unlogged(&mut self, message: Structure) {
        self.post_frames();
        post(&self.run.setup.element, message);
    }

    pub fn flush(&mut self) {
        self.scribe.flush();
    }

    /// From now on the log can neither stall the run nor end it.
    pub fn go_live(&mut self) {
        self.scribe.go_live();
    }

    /// Posts the last window and the summary. `fps` is pairs in a second of wall-clock time.
    pub fn close(&mut self, ending: Option<Reason>, fps: f64) -> Result<(), Fault> {
        if let Some(span) = self
            .windows
            .take()
            .and_then(|windows| windows.finish(self.reached))
        {
            self.post_window(span);
        }
        let reason = if self.run.state.lock().fault.is_some() {
            Some(Reason::Error)
        } else {
            ending
        };
        let mut tally = self.run.tally.lock();
        tally.reason = reason;
        let (summary, ending) = (messages::summary(&tally), Ending::new(&tally, fps));
        // Whoever reads `stats` must not wait for the disk.
        let closed = MutexGuard::unlocked(&mut tally, || self.scribe.close(summary, ending));
        if closed.is_err() {
            tally.reason = Some(Reason::Error);
        }
        let summary = messages::summary(&tally);
        drop(tally);
        self.post_unlogged(summary);
        closed
    }
}
