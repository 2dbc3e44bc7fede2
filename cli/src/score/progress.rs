//! The progress bar, which shows only on a terminal.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

use crate::terminal;

const WITH_TOTAL: &str =
    "{wide_bar:.cyan/dim} {percent:>3}%  {human_pos} frames  {fps} fps  {eta} left";
const WITHOUT_TOTAL: &str = "{spinner} {human_pos} frames  {fps} fps  {elapsed}";
const OF_PAIRS: &str = "{wide_bar:.cyan/dim} {pos}/{len} pairs  {frames} frames  {eta} left";
const TICK: Duration = Duration::from_millis(200);

/// One bar for all the runs of a command.
pub struct Progress {
    bar: ProgressBar,
    /// A batch's bar counts its pairs, and the frames are counted here.
    batch_frames: Option<Arc<AtomicU64>>,
}

/// One run's part in it.
pub struct RunProgress<'a> {
    progress: &'a Progress,
    /// What its lines begin with, if it is one of several.
    prefix: String,
    reached: u64,
}

fn style(template: &str) -> ProgressStyle {
    let fps = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        _ = write!(out, "{:.0}", state.per_sec())
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    style.with_key("fps", fps).progress_chars("━╸─")
}

impl Progress {
    pub fn new(is_quiet: bool) -> Self {
        let target = if is_quiet {
            ProgressDrawTarget::hidden()
        } else {
            ProgressDrawTarget::stderr()
        };
        let bar = ProgressBar::with_draw_target(None, target).with_style(style(WITHOUT_TOTAL));
        if !bar.is_hidden() {
            bar.enable_steady_tick(TICK);
        }
        Self {
            bar,
            batch_frames: None,
        }
    }

    pub fn count_pairs(&mut self, total: u64) {
        let frames = self.batch_frames.insert(Arc::default()).clone();
        let count = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
            _ = write!(out, "{}", HumanCount(frames.load(Ordering::Relaxed)))
        };
        self.bar.set_length(total);
        self.bar
            .set_style(style(OF_PAIRS).with_key("frames", count));
    }

    pub fn end_pair(&self) {
        self.bar.inc(1);
    }

    pub fn of_run(&self, name: Option<&str>) -> RunProgress<'_> {
        RunProgress {
            progress: self,
            prefix: name.map_or_else(String::new, |name| format!("{name}: ")),
            reached: 0,
        }
    }

    /// Lets `print` write above the bar.
    pub fn above(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl RunProgress<'_> {
    /// Adds the run's total, if it is known, and starts the clock again, so that the time left does not count the start-up.
    pub fn begin(&self, total: Option<u64>) {
        let Progress {
            bar,
            batch_frames: None,
        } = self.progress
        else {
            return;
        };
        bar.reset_eta();
        bar.reset_elapsed();
        if let Some(total) = total {
            bar.update(|state| state.set_len(state.len().unwrap_or(0) + total));
            bar.set_style(style(WITH_TOTAL));
            bar.force_draw();
        }
    }

    pub fn reach(&mut self, frames: u64) {
        let more = frames.saturating_sub(std::mem::replace(&mut self.reached, frames));
        match &self.progress.batch_frames {
            Some(frames) => _ = frames.fetch_add(more, Ordering::Relaxed),
            None => self.progress.bar.inc(more),
        }
    }

    pub fn say(&self, line: &str) {
        self.progress
            .above(|| terminal::say(&format!("{}{line}", self.prefix)));
    }

    pub fn warn(&self, warning: &str) {
        self.progress
            .above(|| terminal::warn(&format!("{}{warning}", self.prefix)));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
