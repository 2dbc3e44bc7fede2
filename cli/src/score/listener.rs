//! Following a run on the bus, from its first message to its summary.

use std::collections::HashSet;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gst::prelude::*;
use gst::{MessageView, StructureRef};
use gstvmafcompare::internal::{Column, Counts, PairInfo, Reason, RunRecord};

use super::pipeline::Pipeline;
use super::plan::Plan;
use super::progress::{Progress, estimate_frames};
use super::{messages, wording};
use crate::args::Score;
use crate::input::Input;
use crate::results::{CommandRecord, Facts, InputRecord, Results};
use crate::terminal;

/// A decoder that has failed may never end its stream. This long after the last score, no more are coming.
const SILENCE_AFTER_FAILURE: Duration = Duration::from_secs(3);
/// A demuxer that has got no frame out of a file by then has hung, as some do.
const DEMUXER_TIMEOUT: Duration = Duration::from_secs(30);
const IDLE: Duration = Duration::from_millis(250);

pub enum Event {
    Message(gst::Message),
    /// Why a side's stream is about to end early.
    BadInput(usize, String),
    Signal(i32),
}

pub struct Heard {
    pub facts: Facts,
    pub signal: Option<i32>,
    /// Nothing was scored, and software may do better.
    pub hardware_failed: bool,
}

pub struct Listener<'a, 'r> {
    arguments: &'a Score,
    plan: &'a Plan,
    inputs: &'a [Input; 2],
    pipeline: &'a Pipeline,
    results: &'a mut Results<'r>,
    progress: Progress,
    started: Instant,
    heard: Heard,
    /// Of the setup message, until the first pair turns them into columns.
    keys: Vec<String>,
    last_pair: Option<PairInfo>,
    /// Warnings wait for the first score: if there is none, the error says it all.
    held_warnings: Vec<String>,
    warned: HashSet<String>,
    /// Since when nothing has been heard, once a decoder has failed.
    failing: Option<Instant>,
    is_stopping: bool,
    has_summary: bool,
}

impl<'a, 'r> Listener<'a, 'r> {
    pub fn new(
        arguments: &'a Score,
        plan: &'a Plan,
        inputs: &'a [Input; 2],
        pipeline: &'a Pipeline,
        results: &'a mut Results<'r>,
    ) -> Self {
        let [reference, distorted] = inputs.each_ref().map(|input| InputRecord {
            name: input.name.clone(),
            bytes: input.is_file.then_some(input.metadata.len()),
            size: None,
        });
        let problem = inputs
            .iter()
            .find_map(|input| Some(format!("{}: {}", input.name, input.flaw.as_ref()?)));
        let facts = Facts {
            reason: Reason::Error,
            counts: Counts::default(),
            aggregates: Vec::new(),
            seconds: 0.0,
            setup: RunRecord {
                model: Some(plan.model().into()),
                ..RunRecord::default()
            },
            command: CommandRecord {
                reference,
                distorted,
                settings: plan.scoring.clone(),
                continues: false,
                problem,
            },
        };
        Self {
            arguments,
            plan,
            inputs,
            pipeline,
            results,
            progress: Progress::new(arguments.outputs.quiet),
            started: Instant::now(),
            heard: Heard {
                facts,
                signal: None,
                hardware_failed: false,
            },
            keys: Vec::new(),
            last_pair: None,
            held_warnings: Vec::new(),
            warned: HashSet::new(),
            failing: None,
            is_stopping: false,
            has_summary: false,
        }
    }

    pub fn listen(mut self, events: &Receiver<Event>) -> Heard {
        if !self.pipeline.play() {
            events.try_iter().for_each(|event| self.take(event));
            self.abandon("the pipeline did not start".into());
        }
        // The element posts an error after its summary.
        while !self.has_summary
            || self.heard.facts.reason == Reason::Error && self.problem().is_none()
        {
            let event = events.try_recv().or_else(|_| {
                let flushed = self.results.flush();
                self.abandon_on(flushed);
                events.recv_timeout(IDLE)
            });
            match event {
                Ok(event) => self.take(event),
                Err(_) => self.check_silence(),
            }
        }
        self.conclude()
    }

    fn check_silence(&mut self) {
        if self
            .failing
            .is_some_and(|since| since.elapsed() > SILENCE_AFTER_FAILURE)
        {
            self.stop();
        }
        let is_stuck = |&side: &usize| {
            self.inputs[side].is_encoded_file() && self.pipeline.sides[side].delivered() == 0
        };
        if let Some(side) = (0..2)
            .find(is_stuck)
            .filter(|_| self.started.elapsed() > DEMUXER_TIMEOUT)
        {
            self.blame(
                side,
                &format!("it cannot be decoded: no frame came out of it in {DEMUXER_TIMEOUT:?}"),
            );
        }
    }

    fn conclude(mut self) -> Heard {
        let continues = self.arguments.settings.frames.is_some() && self.goes_on_after_last_pair();
        let facts = &mut self.heard.facts;
        facts.seconds = self.started.elapsed().as_secs_f64();
        facts.command.continues = continues;
        if facts.command.problem.is_some() {
            facts.reason = Reason::Error;
        } else if facts.reason != Reason::Eos || self.heard.signal.is_some() {
            // Ctrl-C also reaches whoever writes our pipe, and that may end the stream in good order.
            facts.reason = Reason::Stop;
            facts.command.problem = Some("interrupted".into());
        }
        self.heard.hardware_failed &= self.last_pair.is_none() && self.heard.signal.is_none();
        self.heard
    }

    /// A decoder's length is not known, but motion's look-ahead has drawn the reference's next frame.
    fn goes_on_after_last_pair(&self) -> bool {
        let (Some(last), settings) = (self.last_pair, &self.arguments.settings) else {
            return false;
        };
        let reference = self.inputs[0]
            .frame_count()
            .unwrap_or(self.pipeline.sides[0].delivered());
        let lengths = [reference, self.inputs[1].frame_count().unwrap_or(u64::MAX)];
        let next = [last.ref_index, last.dist_index].map(|index| index + settings.subsample());
        (0..2).all(|side| lengths[side] > settings.skips()[side] + next[side])
    }

    fn problem(&mut self) -> &mut Option<String> {
        &mut self.heard.facts.command.problem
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

    /// The frames before the damage are still scored.
    fn blame(&mut self, side: usize, problem: &str) {
        let is_hardware = self.pipeline.sides[side].attached.uses_hardware();
        let advice = if is_hardware {
            "; --decoder software may do better"
        } else {
            ""
        };
        let problem = format!("{}: {problem}{advice}", self.inputs[side].name);
        self.heard.hardware_failed |= self.problem().is_none() && is_hardware;
        self.problem().get_or_insert(problem);
        if self.pipeline.sides[side].delivered() == 0 {
            self.stop();
        }
    }

    fn take(&mut self, event: Event) {
        let message = match event {
            Event::Message(message) => message,
            Event::BadInput(side, problem) => return self.blame(side, &problem),
            Event::Signal(number) => {
                self.heard.signal = Some(number);
                return self.stop();
            }
        };
        self.failing = self.failing.map(|_| Instant::now());
        let side = message.src().and_then(|source| {
            self.pipeline
                .sides
                .iter()
                .position(|side| side.attached.owns(source))
        });
        let text = || wording::text_of(&message, self.inputs).unwrap_or_default();
        match (message.view(), side) {
            (MessageView::Error(_), Some(_)) if self.is_stopping && self.heard.signal.is_some() => {
            }
            (MessageView::Error(error), Some(side)) => {
                self.failing = Some(Instant::now());
                let known = self.pipeline.sides[side].attached.diagnosis();
                self.blame(
                    side,
                    &known.map_or_else(|| wording::input_error(&error.error()), str::to_owned),
                );
            }
            (MessageView::Error(_), None) => self.abandon(text()),
            // Another track's missing plugin is no concern of ours.
            (MessageView::Warning(warning), Some(_))
                if warning.error().matches(gst::StreamError::CodecNotFound) => {}
            (MessageView::Warning(_), Some(side)) => {
                self.warn(format!("{}: {}", self.inputs[side].name, text()))
            }
            (MessageView::Warning(_), None) => self.warn(text()),
            (MessageView::Element(_), None) => {
                let read = message
                    .structure()
                    .map_or(Ok(()), |fields| self.read(fields));
                self.abandon_on(read);
            }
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

    fn read(&mut self, message: &StructureRef) -> Result<()> {
        match message.name().as_str() {
            "vmafcompare-frame" => return self.read_frame(message),
            "vmafcompare-summary" => {
                messages::read_summary(message, &self.keys, &mut self.heard.facts);
                self.has_summary = true;
                return Ok(());
            }
            "vmafcompare-setup" => {
                let keys = messages::read_setup(message, &mut self.heard.facts)?;
                ensure!(
                    self.last_pair.is_none() || keys == self.keys,
                    "the scores' keys changed in mid-stream"
                );
                self.keys = keys;
            }
            _ => wording::news(message)
                .iter()
                .for_each(|line| self.progress.above(|| terminal::say(line))),
        }
        self.results.note(message)
    }

    fn read_frame(&mut self, message: &StructureRef) -> Result<()> {
        let pair = messages::pair(message, self.plan.passed_over)?;
        if self.last_pair.replace(pair).is_none() {
            self.begin();
        }
        let scores = self.keys.iter().map(|key| {
            message
                .get::<f64>(key)
                .with_context(|| format!("a pair lacks {key}"))
        });
        let scores = scores.collect::<Result<Vec<_>>>()?;
        self.progress
            .reach((pair.index + 1).saturating_sub(self.arguments.settings.start.unwrap_or(0)));
        self.results.add(
            &pair,
            &scores,
            self.arguments.settings.frame_messages.unwrap_or(true),
        )
    }

    /// At the first pair.
    fn begin(&mut self) {
        // The summary has a count like this for each key that was asked for.
        let statistics: gst::Structure = self.pipeline.element.property("stats");
        let column = |key: &String| Column {
            key: key.clone(),
            better: vmafcompare_core::metrics::Direction::of_key(key),
            requested: statistics.has_field(format!("{key}-non-finite")),
        };
        let mut columns: Vec<_> = self.keys.iter().map(column).collect();
        if !columns.iter().any(|column| column.requested) {
            columns
                .iter_mut()
                .for_each(|column| column.requested = true);
        }
        self.results.set_columns(columns, self.plan.model());
        let checked = self.results.check_thresholds();
        self.abandon_on(checked);
        std::mem::take(&mut self.held_warnings)
            .into_iter()
            .for_each(|warning| self.warn(warning));

        let settings = &self.arguments.settings;
        let lengths = [0, 1].map(|side| {
            let length = self.inputs[side]
                .frame_count()
                .or_else(|| estimate_frames(&self.pipeline.sides[side].sink));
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
