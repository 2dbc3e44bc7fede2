//! Following a run, from its first event to its last.

use std::sync::mpsc::Receiver;
use std::time::Instant;

use anyhow::{Context, Result};
use vmafcompare::{
    Adjustment, Column, Counts, Crop, EndReason, Event, FrameScores, PairInfo, Pairing, PerSide,
    Route, Setup, Side,
};
use vmafcompare_core::event::Message;
use vmafcompare_core::log::{AdjustmentRecord, RunRecord};
use vmafcompare_core::metrics::aggregate;

use super::heatmap::Heatmap;
use super::hint;
use super::length::{Length, shortfall};
use super::notice::Notice;
use super::plan::{RunPlan, UNWANTED_KEY};
use super::progress::RunProgress;
use super::wording::{self, CommandWords};
use crate::args::Score;
use crate::ffmpeg::Damage;
use crate::input::{Remark, Videos};
use crate::merge;
use crate::results::{CommandRecord, InputRecord, Results, RunInfo, alarm_text};

/// Damage this many frames after the last pair still counts: motion looks ahead, and a lower rate leaves frames out.
const DAMAGE_REACH: u64 = 8;

/// How a run ended.
pub struct RunEnd {
    pub info: RunInfo,
    pub signal: Option<i32>,
    pub lookups: PerSide<FrameLookup>,
}

/// What it takes to find a side's frames again, as they were scored.
#[derive(Clone, Copy, Default)]
pub struct FrameLookup {
    /// Some frame has another time than its file states.
    pub is_retimed: bool,
    pub part: Option<Crop>,
}

/// Why an input could not be read on.
struct ReadFailure {
    /// The number in its file of the frame that did not come.
    frame: u64,
    cause: String,
}

pub struct Listener<'a, 'r> {
    arguments: &'a Score,
    plan: &'a RunPlan,
    inputs: &'a Videos,
    /// It has the scoring end in good order.
    stop: &'a dyn Fn(),
    results: &'a mut Results<'r>,
    progress: RunProgress<'a>,
    heatmap: Option<Heatmap<'a>>,
    started: Instant,
    end: RunEnd,
    /// The positions among the session's scores of those that are reported.
    kept_columns: Vec<usize>,
    last_pair: Option<PairInfo>,
    /// Warnings wait for the first score, and while a read failure does: an error would say it all.
    held_warnings: Vec<String>,
    /// Inputs are read ahead, so damage waits here until the scores get to it.
    damage: PerSide<Option<Damage>>,
    /// These wait likewise, since a chunk may end before them.
    read_failures: PerSide<Option<ReadFailure>>,
    /// It is known once a side has been read.
    lengths: PerSide<Option<Length>>,
    last_setup: Option<Setup>,
    /// How the first piece of a shared title was scored.
    first_piece: Option<RunRecord>,
    is_finished: bool,
}

impl<'a, 'r> Listener<'a, 'r> {
    pub fn new(
        arguments: &'a Score,
        plan: &'a RunPlan,
        inputs: &'a Videos,
        stop: &'a dyn Fn(),
        results: &'a mut Results<'r>,
        progress: RunProgress<'a>,
    ) -> Self {
        let records = inputs.as_ref().map(|input| InputRecord {
            name: input.name.clone(),
            bytes: input.metadata.is_file().then_some(input.metadata.len()),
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
                model: Some(plan.model().into()),
                ..RunRecord::default()
            },
            command: CommandRecord {
                reference: if inputs.has_reference() {
                    records.reference
                } else {
                    InputRecord::default()
                },
                distorted: records.distorted,
                settings: plan.scoring.clone(),
                problem,
                ..CommandRecord::default()
            },
        };
        Self {
            arguments,
            plan,
            inputs,
            stop,
            results,
            progress,
            heatmap: Heatmap::new(arguments, inputs),
            started: Instant::now(),
            end: RunEnd {
                info,
                signal: None,
                lookups: PerSide::default(),
            },
            kept_columns: Vec::new(),
            last_pair: None,
            held_warnings: Vec::new(),
            damage: PerSide::default(),
            read_failures: PerSide::default(),
            lengths: inputs
                .as_ref()
                .map(|input| Some(Length::of(input.frame_count()?, input.period()))),
            last_setup: None,
            first_piece: None,
            is_finished: false,
        }
    }

    pub fn listen(mut self, notices: Receiver<Notice>, compares_lengths: bool) -> RunEnd {
        while !self.is_finished || self.awaits_reference(compares_lengths) {
            let notice = notices.try_recv().or_else(|_| {
                let flushed = self.results.flush();
                self.abandon_on(flushed);
                notices.recv()
            });
            let Ok(notice) = notice else { break };
            self.handle(notice);
        }
        self.conclude(compares_lengths)
    }

    /// Whether it is still to be learnt how far the reference goes on. A file tells that at once.
    fn awaits_reference(&self, compares_lengths: bool) -> bool {
        let info = &self.end.info;
        let is_sound = info.reason == EndReason::Eos
            && info.command.problem.is_none()
            && self.end.signal.is_none();
        let is_wanted =
            compares_lengths || self.inputs.has_reference() && self.inputs[Side::Reference].is_file;
        is_sound && is_wanted && self.lengths.reference.is_none()
    }

    fn conclude(mut self, compares_lengths: bool) -> RunEnd {
        let drawn = self.heatmap.take().map_or(Ok(()), Heatmap::finish);
        self.abandon_on(drawn);
        self.count_read_failures();
        self.count_damage();
        if self.end.info.reason == EndReason::Eos || self.last_pair.is_some() {
            self.release_warnings();
        }
        if self.has_files_only() {
            for change in self.results.alarms() {
                self.progress.say(&alarm_text(change));
            }
        }
        let settings = &self.arguments.settings;
        let continues = settings.frames.is_some() && self.goes_on_after_last_pair();
        let info = &mut self.end.info;
        info.seconds = self.started.elapsed().as_secs_f64();
        info.command.continues = continues;
        if info.command.problem.is_some() {
            info.reason = EndReason::Error;
        } else if info.reason != EndReason::Eos || self.end.signal.is_some() {
            // Ctrl-C also reaches whoever writes our pipe, and that may end the stream in good order.
            info.reason = EndReason::Stop;
            info.command.problem = Some("interrupted".into());
        } else if compares_lengths
            && let (Some(reference), Some(distorted)) =
                (self.lengths.reference, self.lengths.distorted)
        {
            let lengths = PerSide {
                reference,
                distorted,
            };
            info.command.shortfall = shortfall(
                lengths,
                settings.skips(),
                self.plan.pairing != Pairing::Index,
            );
        }
        self.end
    }

    /// Nobody watches files in real time, so their alarms wait for the end.
    fn has_files_only(&self) -> bool {
        self.inputs.as_ref().into_iter().all(|input| input.is_file)
    }

    /// The number in its file of the frame that would be scored after the last pair's.
    fn next_frame(&self, side: Side) -> Option<u64> {
        let last = self.last_pair?;
        let settings = &self.arguments.settings;
        let index = match side {
            Side::Reference => last.ref_index,
            Side::Distorted => last.dist_index,
        };
        Some(settings.skips()[side] + index + settings.subsample())
    }

    fn goes_on_after_last_pair(&self) -> bool {
        Side::BOTH.into_iter().all(|side| {
            let whole = self.lengths[side].filter(|length| length.is_whole);
            self.next_frame(side)
                .is_some_and(|next| whole.is_none_or(|length| length.frames > next))
        })
    }

    fn problem(&mut self) -> &mut Option<String> {
        &mut self.end.info.command.problem
    }

    /// Only the first problem is told, since the others follow from it.
    fn abandon(&mut self, problem: String) {
        self.problem().get_or_insert(problem);
        (self.stop)();
    }

    fn abandon_on(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.abandon(format!("{error:#}"));
        }
    }

    /// Makes a problem of damage that the scores have got to. The rest of the video is still scored.
    fn count_damage(&mut self) {
        for side in Side::BOTH {
            let next = self.next_frame(side);
            let reach = next.map_or(u64::MAX, |next| next + DAMAGE_REACH);
            let is_reached = |damage: &mut Damage| damage.whole_frames <= reach;
            if let Some(damage) = self.damage[side].take_if(is_reached) {
                let problem = format!("{}: {damage}", self.inputs[side].name);
                self.problem().get_or_insert(problem);
            }
        }
    }

    /// Makes a problem of each, unless the run has every pair that it asked for, and ended well before it.
    fn count_read_failures(&mut self) {
        let (asked, step) = (
            RunPlan::asked_pairs(self.arguments),
            self.arguments.settings.subsample(),
        );
        let is_full = self
            .last_pair
            .is_some_and(|last| last.index + step >= asked.end);
        for side in Side::BOTH {
            let next = self.next_frame(side).filter(|_| is_full);
            let is_reached = |failure: &mut ReadFailure| {
                next.is_none_or(|next| failure.frame <= next + DAMAGE_REACH)
            };
            if let Some(failure) = self.read_failures[side].take_if(is_reached) {
                let problem = format!("{}: {}", self.inputs[side].name, failure.cause);
                self.problem().get_or_insert(problem);
            }
        }
    }

    fn handle(&mut self, notice: Notice) {
        match notice {
            Notice::Scoring(event) => {
                let read = self.read_event(*event);
                self.abandon_on(read);
            }
            Notice::Remark(side, remark) => self.read_remark(side, remark),
            Notice::Read {
                side,
                length,
                problem,
            } => {
                self.lengths[side].get_or_insert(length);
                // The frames before the problem are still scored.
                if let Some(cause) = problem.filter(|_| !self.is_finished) {
                    let frame = self.plan.first_frames[side] + length.frames;
                    self.read_failures[side] = Some(ReadFailure { frame, cause });
                    if self.arguments.settings.frames.is_none() {
                        self.count_read_failures();
                    }
                    if length.frames == 0 {
                        (self.stop)();
                    }
                }
            }
            Notice::Warning(warning) => self.warn(warning),
            Notice::Problem(problem) => self.abandon(problem),
            Notice::EndOfPiece => {
                let latest = &self.end.info.setup;
                let first = self.first_piece.get_or_insert_with(|| latest.clone());
                let agreement = merge::check_findings(first, latest);
                self.abandon_on(
                    agreement.context("its pieces were not scored alike, so it needs one --device"),
                );
            }
            Notice::Signal(number) => {
                self.end.signal = Some(number);
                (self.stop)();
            }
        }
    }

    fn read_remark(&mut self, side: Side, remark: Remark) {
        match remark {
            Remark::Damage(damage) => _ = self.damage[side].get_or_insert(damage),
            Remark::Warning(warning) => self.warn(format!("{}: {warning}", self.inputs[side].name)),
            Remark::Adjustment(kind, text) => self
                .end
                .info
                .setup
                .adjust(AdjustmentRecord::new(side, kind, &text)),
            Remark::Retimed => self.end.lookups[side].is_retimed = true,
        }
    }

    pub fn warn(&mut self, warning: String) {
        self.held_warnings.push(warning);
        let may_fail = self.read_failures.as_ref().into_iter().any(Option::is_some);
        if self.last_pair.is_some() && !may_fail {
            self.release_warnings();
        }
    }

    /// After a problem the terminal is spared them, since most follow from it.
    fn release_warnings(&mut self) {
        self.count_damage();
        for warning in std::mem::take(&mut self.held_warnings) {
            if self.end.info.setup.warn(&warning) {
                let noted = self.results.note(&Message::warning(&warning));
                self.abandon_on(noted);
                if self.problem().is_none() {
                    self.progress.warn(&warning);
                }
            }
        }
    }

    fn read_event(&mut self, mut event: Event) -> Result<()> {
        if let Event::Setup(setup) = &mut event {
            if let Some(last) = &self.last_setup {
                overlook_turns(setup, last);
            }
            if self.last_setup.replace(setup.clone()).as_ref() == Some(setup) {
                return Ok(());
            }
        }
        let words = CommandWords(self.inputs);
        let info = &mut self.end.info;
        match &event {
            Event::Frame(frame) => return self.read_frame(frame),
            // The statistics are made again from the frames, as `merge` makes them.
            Event::Summary(summary) => {
                info.counts += summary.counts;
                info.aggregates = aggregate::join(
                    std::mem::take(&mut info.aggregates),
                    summary.aggregates.clone(),
                );
                return Ok(());
            }
            Event::Setup(setup) => {
                info.setup.describe(setup);
                for side in Side::BOTH {
                    self.end.lookups[side].part =
                        setup.adjustments.iter().find_map(|each| match each {
                            Adjustment::Cropped { to, .. } if each.side() == side => Some(*to),
                            _ => None,
                        });
                }
                let sizes = setup
                    .sources
                    .map(|format| Some([format.width, format.height]));
                info.command.reference.size =
                    sizes.reference.filter(|_| self.inputs.has_reference());
                info.command.distorted.size = sizes.distorted;
            }
            Event::Alarm { change, .. } => {
                // A pipe may run for months.
                if self.has_files_only() || self.arguments.outputs.report.is_some() {
                    self.results.add_alarm(change.clone());
                }
                if !self.has_files_only() {
                    self.progress.say(&alarm_text(change));
                }
            }
            Event::Finished(reason) => {
                info.reason = *reason;
                self.is_finished = true;
            }
            Event::Warning(warning) => {
                self.warn(self.plan.renumbered(warning.clone()).describe(&words))
            }
            Event::Error(error) => {
                self.count_read_failures();
                if matches!(error, vmafcompare::Error::NothingScored { .. }) {
                    self.count_damage();
                }
                self.abandon(error.describe(&words));
            }
            _ => {}
        }
        for line in wording::status_lines(&event) {
            self.progress.say(&line);
        }
        Message::of(&event, self.inputs.pad_names())
            .map_or(Ok(()), |message| self.results.note(&message))
    }

    fn hint(&self, first: &PairInfo) {
        let is_wanted =
            self.arguments.settings.models().is_empty() && !self.arguments.outputs.quiet;
        let Some(setup) = self.last_setup.as_ref().filter(|_| is_wanted) else {
            return;
        };
        if let Some(hint) = hint::better_model(
            self.plan.model(),
            setup.sources.reference,
            first.times.period,
        ) {
            self.progress.say(&hint);
        }
    }

    fn read_frame(&mut self, frame: &FrameScores) -> Result<()> {
        let mut pair = frame.pair;
        self.plan.renumber(&mut pair, 0);
        if self.last_pair.replace(pair).is_none() {
            self.begin(&frame.columns);
            self.hint(&pair);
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
            .add(&pair, &scores, settings.frame_messages.unwrap_or(true))?;
        if let Some((heatmap, map)) = self.heatmap.as_mut().zip(frame.maps.first()) {
            let depth = self.end.info.setup.depth.unwrap_or(u8::BITS);
            heatmap.add(&pair, map, depth, self.end.lookups.distorted.part)?;
        }
        Ok(())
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
        self.results.set_columns(columns, self.plan.model());
        let checked = self.results.check_thresholds();
        self.abandon_on(checked);
        self.release_warnings();

        let start = RunPlan::asked_pairs(self.arguments).start;
        let end = RunPlan::expected_end(self.arguments, self.inputs);
        self.progress
            .begin(end.map(|end| end.saturating_sub(start)));
    }
}

/// Software takes turns with a hardware decoder, and that changes no score. The hardware's route stands for both.
fn overlook_turns(setup: &mut Setup, last: &Setup) {
    for side in Side::BOTH {
        if setup.deliveries[side].route == Route::Upload && setup.device == last.device {
            setup.deliveries[side] = last.deliveries[side].clone();
        }
    }
}
