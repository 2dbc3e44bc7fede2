//! The progress bar, which shows only on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

const WITH_TOTAL: &str =
    "{wide_bar:.cyan/dim} {percent:>3}%  {human_pos} frames  {fps} fps  {eta} left";
const WITHOUT_TOTAL: &str = "{spinner} {human_pos} frames  {fps} fps  {elapsed}";
const TICK: Duration = Duration::from_millis(200);

pub struct Progress(ProgressBar);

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
        Self(bar)
    }

    /// Shows the total, if it is known, and starts the clock again, so that the time left does not count the start-up.
    pub fn begin(&self, total: Option<u64>) {
        self.0.reset();
        if let Some(total) = total {
            self.0.set_length(total);
            self.0.set_style(style(WITH_TOTAL));
            self.0.force_draw();
        }
    }

    pub fn reach(&self, frames: u64) {
        self.0.set_position(frames);
    }

    /// Lets `print` write above the bar.
    pub fn above(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
