//! One comparison, from its open inputs to its closed log.

use std::fs::Metadata;
use std::sync::mpsc::{self, Receiver, SyncSender};

use anyhow::{Result, anyhow};
use vmafcompare::{Error, LogFormat, Side};

use super::job::{self, Order};
use super::listener::{Listener, RunEnd};
use super::notice::{MAX_WAITING_NOTICES, Notice};
use super::plan::RunPlan;
use super::progress::RunProgress;
use super::stills::Fetcher;
use super::wording::CommandWords;
use crate::args::Score;
use crate::input::Videos;
use crate::results::{Destinations, Finished, Results};

pub struct Run<'a> {
    pub arguments: &'a Score,
    pub inputs: Videos,
    pub plan: RunPlan,
    pub notices: SyncSender<Notice>,
}

/// What only the thread that listens to a run has.
pub struct ListenerSetup {
    destinations: Destinations,
    received: Receiver<Notice>,
    /// They are told with the first score.
    pub warnings: Vec<String>,
}

impl<'a> Run<'a> {
    /// Writes nothing yet. `also_read` are other runs' inputs, which this one must not overwrite either.
    pub fn new(
        arguments: &'a Score,
        inputs: Videos,
        also_read: &[Metadata],
    ) -> Result<(Self, ListenerSetup)> {
        let plan = RunPlan::new(arguments, &inputs, RunPlan::asked_pairs(arguments));
        let plan = plan.map_err(|error| explain(error, &inputs))?;
        let read = inputs.as_ref().into_iter().map(|input| &input.metadata);
        let read = Vec::from_iter(read.chain(&plan.model_files).chain(also_read).cloned());
        let (log_format, format_warning) = default_log_format(arguments);
        if let Some(path) = &arguments.heatmap.file {
            Destinations::spare_inputs(path, "heat map", &read)?;
        }
        let (notices, received) = mpsc::sync_channel(MAX_WAITING_NOTICES);
        let setup = ListenerSetup {
            destinations: Destinations::new(&arguments.outputs, log_format, &read)?,
            received,
            warnings: arguments.repeated_inputs().chain(format_warning).collect(),
        };
        let run = Self {
            arguments,
            inputs,
            plan,
            notices,
        };
        Ok((run, setup))
    }

    pub fn order(&self) -> Order<'_> {
        Order {
            arguments: self.arguments,
            plan: &self.plan,
            inputs: &self.inputs,
            notices: &self.notices,
        }
    }

    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        explain(error, &self.inputs)
    }

    /// Follows the scoring to its end, for which `stop` asks.
    pub fn listen(
        &self,
        setup: ListenerSetup,
        progress: RunProgress,
        stop: &dyn Fn(),
    ) -> Result<(Results<'a>, RunEnd)> {
        let Self {
            arguments,
            inputs,
            plan,
            ..
        } = self;
        let mut results =
            Results::new(&arguments.outputs, setup.destinations).inspect_err(|_| stop())?;
        let mut listener = Listener::new(arguments, plan, inputs, stop, &mut results, progress);
        setup
            .warnings
            .into_iter()
            .for_each(|warning| listener.warn(warning));
        let end = listener.listen(setup.received, job::compares_lengths(arguments, inputs));
        Ok((results, end))
    }

    /// Closes the log. With `describes_coding`, the distorted file's packets are read again.
    pub fn close(
        &self,
        results: Results<'a>,
        end: &RunEnd,
        describes_coding: bool,
    ) -> Result<Finished<'a>> {
        let mut finished = results.close(end.info.clone())?;
        let (settings, outcome) = (&self.arguments.settings, &mut finished.outcome);
        outcome.codecs = self.inputs.as_ref().map(|input| input.codec());
        if describes_coding && end.signal.is_none() {
            outcome.coding = self.inputs[Side::Distorted].coding();
        }
        let is_part = settings.start.is_some()
            || settings.frames.is_some()
            || settings.frame_count().is_some();
        let frames = if is_part {
            outcome.distorted_frames()
        } else {
            0..u64::MAX
        };
        outcome.bitrate = outcome
            .coding
            .as_ref()
            .and_then(|coding| coding.bitrate(frames));
        Ok(finished)
    }

    pub fn fetcher<'f>(&'f self, end: &'f RunEnd) -> Fetcher<'f> {
        Fetcher {
            arguments: self.arguments,
            plan: &self.plan,
            inputs: &self.inputs,
            end,
        }
    }
}

/// Puts an error of the library's in the terms of the command line.
fn explain(error: anyhow::Error, inputs: &Videos) -> anyhow::Error {
    match error.downcast_ref::<Error>() {
        Some(error) => anyhow!(error.describe(&CommandWords(inputs))),
        None => error,
    }
}

/// libvmaf writes XML unless a flag says otherwise, whatever the log is called. That may need a warning.
fn default_log_format(arguments: &Score) -> (LogFormat, Option<String>) {
    const WARNING: &str =
        "with -r and -d the log is XML, as libvmaf's is; add --json, --csv or --sub to change that";
    if !arguments.is_libvmaf_style() {
        return (LogFormat::Auto, None);
    }
    let outputs = &arguments.outputs;
    let implied = outputs.output.as_deref().and_then(LogFormat::implied_by);
    let is_surprising =
        outputs.format().is_none() && implied.is_some_and(|implied| implied != LogFormat::Xml);
    (LogFormat::Xml, is_surprising.then(|| WARNING.into()))
}
