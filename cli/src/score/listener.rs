//! Following a run, from its first event to its last.

use std::collections::HashSet;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use anyhow::Result;
use gst::MessageView;
use vmafcompare::{Column, Counts, EndReason, Event, FrameScores, PairInfo, PerSide, Side};
use vmafcompare_core::event::Message;
use vmafcompare_core::log::RunRecord;

use super::element_config::{ElementConfig, UNWANTED_KEY};
use super::notice::Notice;
use super::pipeline::Pipeline;
use super::progress::{Progress, estimate_frames};
use super::wording::{self, CommandWords};
use crate::args::Score;
use crate::input::Input;
use crate::results::{CommandRecord, InputRecord, Results, RunInfo};
use crate::terminal;

/// A decoder that has failed may never end its stream. This long after the last score, no more are coming.
const SILENCE_AFTER_FAILURE: Duration = Duration::from_secs(3);
/// A demuxer that has got no frame out of a file by then has hung, as some do.
const DEMUXER_TIMEOUT: Duration = Duration::from_secs(30);
const IDLE: Duration = Duration::from_millis(250);

/// How a run ended.
pub struct RunEnd {
    pub info: RunInfo,
    pub signal: Option<i32>,
    /// Nothing was scored, and software may do better.
    pub hardware_failed: bool,
}

pub struct Listener<'a, 'r> {
    arguments: &'a Score,
    config: &'a ElementConfig,
    inputs: &'a PerSide<Input>,
    pipeline: &'a Pipeline,
    results: &'a mut Results<'r>,
    progress: Progress,
    started: Instant,
    end: RunEnd,
    /// The positions among the element's scores of those that are reported.
    kept_columns: Vec<usize>,
    last_pair: Option<PairInfo>,
    /// Warnings wait for the first score: if there is none, the error says it all.
    held_warnings: Vec<String>,
    warned: HashSet<String>,
    /// Since when nothing has come, once a decoder has failed.
    silent_since: Option<Instant>,
    is_stopping: bool,
    is_finished: bool,
}

impl<'a, 'r> Listener<'a, 'r> {
    pub fn new(
        arguments: &'a Score,
        config: &'a ElementConfig,
        inputs: &'a PerSide<Input>,
        pipeline: &'a Pipeline,
        results: &'a mut Results<'r>,
    ) -> Self {
        let records = inputs.as_ref().map(|input| InputRecord {
            name: input.name.clone(),
            bytes: input.is_file.then_some(input.metadata.len()),
            size: None,
        });
        let problem = inputs
            .as_ref()
            .into_iter()
            .find_map(|input| Some(format!("{}: {}", input.name, input.flaw.as_ref()?)));
        let info = RunInfo {
            reason: EndReason::Error,
            counts: Counts::default(),
            aggregates: Vec::new(),
            seconds: 0.0,
            setup: RunRecord {
                model: Some(config.model().into()),
                ..RunRecord::default()
            },
            command: CommandRecord {
                reference: records.reference,
                distorted: records.distorted,
                settings: config.scoring.clone(),
                continues: false,
                problem,
            },
        };
        Self {
            arguments,
            config,
            inputs,
            pipeline,
            results,
            progress: Progress::new(arguments.outputs.quiet),
            started: Instant::now(),
            end: RunEnd {
                info,
                signal: None,
                hardware_failed: false,
            },
            kept_columns: Vec::new(),
            last_pair: None,
            held_warnings: Vec::new(),
            warned: HashSet::new(),
            silent_since: None,
            is_stopping: false,
            is_finished: false,
        }
    }

    pub fn listen(mut self, notices: &Receiver<Notice>) -> RunEnd {
        if !self.pipeline.play() {
            for notice in notices.try_iter() {
                self.handle(notice);
            }
            self.abandon("the pipeline did not start".into());
        }
        while !self.is_finished {
            let notice = notices.try_recv().or_else(|_| {
                let flushed = self.results.flush();
                self.abandon_on(flushed);
                notices.recv_timeout(IDLE)
            });
            match notice {
                Ok(notice) => self.handle(notice),
                Err(_) => self.check_silence(),
            }
        }
        self.conclude()
    }

    fn restart_silence(&mut self) {
        if let Some(since) = &mut self.silent_since {
            *since = Instant::now();
        }
    }

    fn check_silence(&mut self) {
        if self
            .silent_since
            .is_some_and(|since| since.elapsed() > SILENCE_AFTER_FAILURE)
        {
            self.stop();
        }
        let is_stuck = |&side: &Side| {
            self.inputs[side].is_encoded_file() && self.pipeline.branches[side].delivered() == 0
        };
        if self.started.elapsed() > DEMUXER_TIMEOUT
            && let Some(side) = Side::BOTH.into_iter().find(is_stuck)
        {
            self.fail_input(
                side,
                &format!("it cannot be decoded: no frame came out of it in {DEMUXER_TIMEOUT:?}"),
            );
        }
    }

    fn conclude(mut self) -> RunEnd {
        let continues = self.arguments.settings.frames.is_some() && self.goes_on_after_last_pair();
        let info = &mut self.end.info;
        info.seconds = self.started.elapsed().as_secs_f64();
        info.command.continues = continues;
        if info.command.problem.is_some() {
            info.reason = EndReason::Error;
        } else if info.reason != EndReason::Eos || self.end.signal.is_some() {
            // Ctrl-C also reaches whoever writes our pipe, and that may end the stream in good order.
            info.reason = EndReason::Stop;
            info.command.problem = Some("interrupted".into());
        }
        self.end.hardware_failed &= self.last_pair.is_none() && self.end.signal.is_none();
        self.end
    }

    /// A decoder's length is not known, but motion's look-ahead has drawn the reference's next frame.
    fn goes_on_after_last_pair(&self) -> bool {
        let Some(last) = self.last_pair else {
            return false;
        };
        let settings = &self.arguments.settings;
        let delivered = self.pipeline.branches.reference.delivered();
        let lengths = PerSide {
            reference: self.inputs.reference.frame_count().unwrap_or(delivered),
            distorted: self.inputs.distorted.frame_count().unwrap_or(u64::MAX),
        };
        let indices = PerSide {
            reference: last.ref_index,
            distorted: last.dist_index,
        };
        let next = |side: Side| settings.skips()[side] + indices[side] + settings.subsample();
        Side::BOTH
            .into_iter()
            .all(|side| lengths[side] > next(side))
    }

    fn problem(&mut self) -> &mut Option<String> {
        &mut self.end.info.command.problem
    }

    fn stop(&mut self) {
        if !std::mem::replace(&mut self.is_stopping, true) {
            self.pipeline.stop();
        }
    }

    /// Only the first problem is told, since the others follow from it.
    fn abandon(&mut self, problem: String) {
        self.problem().get_or_insert(problem);
        self.stop();
    }

    fn abandon_on(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.abandon(format!("{error:#}"));
        }
    }

    /// Records what is wrong with one input. The frames before the damage are still scored.
    fn fail_input(&mut self, side: Side, problem: &str) {
        let is_hardware = self.pipeline.branches[side].attached.uses_hardware();
        let advice = if is_hardware {
            "; --decoder software may do better"
        } else {
            ""
        };
        let problem = format!("{}: {problem}{advice}", self.inputs[side].name);
        self.end.hardware_failed |= self.problem().is_none() && is_hardware;
        self.problem().get_or_insert(problem);
        if self.pipeline.branches[side].delivered() == 0 {
            self.stop();
        }
    }

    fn handle(&mut self, notice: Notice) {
        match notice {
            Notice::Scoring(event) => {
                self.restart_silence();
                let read = self.read_event(*event);
                self.abandon_on(read);
            }
            Notice::Bus(message) => {
                self.restart_silence();
                self.read_message(&message);
            }
            Notice::BadInput(side, problem) => self.fail_input(side, &problem),
            Notice::Signal(number) => {
                self.end.signal = Some(number);
                self.stop();
            }
        }
    }

    fn read_message(&mut self, message: &gst::Message) {
        let branches = &self.pipeline.branches;
        let side = message.src().and_then(|source| {
            Side::BOTH
                .into_iter()
                .find(|&side| branches[side].attached.owns(source))
        });
        match (message.view(), side) {
            (MessageView::Error(_), Some(_)) if self.is_stopping && self.end.signal.is_some() => {}
            (MessageView::Error(error), Some(side)) => {
                self.silent_since = Some(Instant::now());
                let known = branches[side].attached.diagnosis();
                self.fail_input(
                    side,
                    &known.map_or_else(|| wording::input_error(&error.error()), str::to_owned),
                );
            }
            (MessageView::Error(error), None) => self.abandon(error.error().to_string()),
            // Another track's missing plugin is no concern of ours.
            (MessageView::Warning(warning), Some(_))
                if warning.error().matches(gst::StreamError::CodecNotFound) => {}
            (MessageView::Warning(warning), Some(side)) => {
                self.warn(format!("{}: {}", self.inputs[side].name, warning.error()));
            }
            (MessageView::Warning(warning), None) => self.warn(warning.error().to_string()),
            _ => {}
        }
    }

    fn warn(&mut self, warning: String) {
        if self.last_pair.is_none() {
            self.held_warnings.push(warning);
        } else if self.problem().is_none() && self.warned.insert(warning.clone()) {
            self.progress.above(|| terminal::warn(&warning));
        }
    }

    fn read_event(&mut self, event: Event) -> Result<()> {
        let words = CommandWords(self.inputs);
        let info = &mut self.end.info;
        match &event {
            Event::Frame(frame) => return self.read_frame(frame),
            // The statistics are made again from the frames, as `merge` makes them.
            Event::Summary(summary) => {
                info.counts = summary.counts;
                info.aggregates.clone_from(&summary.aggregates);
                return Ok(());
            }
            Event::Setup(setup) => {
                info.setup.describe(setup);
                let sizes = setup
                    .sources
                    .map(|format| Some([format.width, format.height]));
                info.command.reference.size = sizes.reference;
                info.command.distorted.size = sizes.distorted;
            }
            Event::Finished(reason) => {
                info.reason = *reason;
                self.is_finished = true;
            }
            Event::Warning(warning) => self.warn(warning.describe(&words)),
            Event::Error(error) => self.abandon(error.describe(&words)),
            _ => {}
        }
        for line in wording::status_lines(&event) {
            self.progress.above(|| terminal::say(&line));
        }
        Message::of(&event).map_or(Ok(()), |message| self.results.note(&message))
    }

    fn read_frame(&mut self, frame: &FrameScores) -> Result<()> {
        // The element has not counted the pairs that were passed over.
        let mut pair = frame.pair;
        pair.index += self.config.passed_over;
        pair.ref_index += self.config.passed_over;
        pair.dist_index += self.config.passed_over;
        if self.last_pair.replace(pair).is_none() {
            self.begin(&frame.columns);
        }
        let scores: Vec<_> = self
            .kept_columns
            .iter()
            .map(|&position| frame.scores[position])
            .collect();
        let settings = &self.arguments.settings;
        self.progress
            .reach((pair.index + 1).saturating_sub(settings.start.unwrap_or(0)));
        self.results
            .add(&pair, &scores, settings.frame_messages.unwrap_or(true))
    }

    /// Sets up the results and the progress bar, once the first pair has shown the columns.
    fn begin(&mut self, all_columns: &[Column]) {
        let is_kept = |&position: &usize| !all_columns[position].key.starts_with(UNWANTED_KEY);
        self.kept_columns = (0..all_columns.len()).filter(is_kept).collect();
        let mut columns: Vec<_> = self
            .kept_columns
            .iter()
            .map(|&position| all_columns[position].clone())
            .collect();
        if !columns.iter().any(|column| column.requested) {
            for column in &mut columns {
                column.requested = true;
            }
        }
        self.results.set_columns(columns, self.config.model());
        let checked = self.results.check_thresholds();
        self.abandon_on(checked);
        for warning in std::mem::take(&mut self.held_warnings) {
            self.warn(warning);
        }

        let settings = &self.arguments.settings;
        let lengths = PerSide::from_fn(|side| {
            let length = self.inputs[side]
                .frame_count()
                .or_else(|| estimate_frames(&self.pipeline.branches[side].sink));
            length.map(|length| length.saturating_sub(settings.skips()[side]))
        });
        let end = lengths
            .into_iter()
            .chain([settings.frame_count()])
            .flatten()
            .min();
        let rest = end.map(|end| end.saturating_sub(settings.start.unwrap_or(0)));
        self.progress
            .begin(rest.into_iter().chain(settings.frames).min());
    }
}
