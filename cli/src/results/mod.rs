//! What becomes of scores, whether they come from a run or from the logs of chunks.

mod baseline;
mod destinations;
mod finished;
mod heat;
mod outcome;
mod overview;
mod record;
mod report;
mod summary;
mod table;
mod threshold;
mod worst;

use anyhow::Result;
use baseline::Baseline;
pub use destinations::Destinations;
pub use finished::Finished;
pub use heat::Heat;
use outcome::Outcome;
pub use outcome::{alarm_text, score_text};
pub use overview::Overview;
pub use record::{CommandRecord, InputRecord, Shortfall};
use report::Series;
pub use report::{Still, WorstFrame};
pub use table::{Row, Standing, Table};
pub use threshold::check_names as check_thresholds;
use vmafcompare::{AlarmChange, Column, Counts, EndReason, PairInfo, PerSide};
use vmafcompare_core::event::Message;
use vmafcompare_core::log::{Ending, Log, LogError, RunRecord};
use vmafcompare_core::stats::RunStats;
use worst::{Moment, Worst};

use crate::args::Outputs;

/// How a run went, apart from its scores.
#[derive(Clone)]
pub struct RunInfo {
    pub reason: EndReason,
    pub counts: Counts,
    pub aggregates: Vec<(String, f64)>,
    pub seconds: f64,
    /// Only what describes the setup is read: the model, the device, the routes, the format, the adjustments
    /// and the warnings.
    pub setup: RunRecord,
    pub command: CommandRecord,
}

pub struct Results<'a> {
    outputs: &'a Outputs,
    destinations: Destinations,
    log: Option<Log>,
    columns: Vec<Column>,
    /// Positions in `columns` of those that were asked for, the main one first.
    shown: Vec<usize>,
    stats: RunStats,
    baseline: Option<Baseline>,
    /// One for each of `shown`, or without a report for the main one only.
    worst: Vec<Worst>,
    /// The first pair and the last.
    ends: Option<[PairInfo; 2]>,
    /// Only a report needs every score kept.
    series: Option<Series>,
    /// In the order of their times.
    alarms: Vec<AlarmChange>,
}

impl<'a> Results<'a> {
    pub fn new(outputs: &'a Outputs, destinations: Destinations) -> Result<Self> {
        Ok(Self {
            outputs,
            baseline: Baseline::of(outputs)?,
            log: destinations.open_log()?,
            destinations,
            columns: Vec::new(),
            shown: Vec::new(),
            stats: RunStats::default(),
            worst: Vec::new(),
            ends: None,
            series: None,
            alarms: Vec::new(),
        })
    }

    /// Must be called before the first pair. `model` is the setting, whose first model gives the main score.
    pub fn set_columns(&mut self, columns: Vec<Column>, model: &str) {
        self.shown = shown_columns(&columns, model);
        let has_report = self.outputs.report.is_some();
        let watched = self
            .shown
            .iter()
            .take(if has_report { usize::MAX } else { 1 });
        self.worst = watched
            .map(|&position| Worst::new(columns[position].better))
            .collect();
        self.series =
            (has_report || self.outputs.wants_timeline).then(|| Series::new(self.worst.len()));
        self.stats.set_columns(&columns);
        self.columns = columns;
    }

    /// Lets a misspelt threshold fail at the first pair, and not after the last.
    pub fn check_thresholds(&self) -> Result<()> {
        threshold::check_names(self.outputs, &self.columns)
    }

    /// `scores` has a value for each column.
    pub fn add(&mut self, pair: &PairInfo, scores: &[f64], is_logged: bool) -> Result<()> {
        self.stats.add(scores, pair.times.running_time);
        self.ends.get_or_insert([*pair; 2])[1] = *pair;
        for (worst, &position) in self.worst.iter_mut().zip(&self.shown) {
            worst.add(Moment {
                pair: *pair,
                score: scores[position],
            });
        }
        if let Some(series) = &mut self.series {
            series.add(pair, self.shown.iter().map(|&position| scores[position]));
        }
        if !is_logged {
            return Ok(());
        }
        write(&mut self.log, |log| log.add(pair, &self.columns, scores))
    }

    pub fn add_alarm(&mut self, change: AlarmChange) {
        self.alarms.push(change);
    }

    pub fn alarms(&self) -> &[AlarmChange] {
        &self.alarms
    }

    pub fn note(&mut self, message: &Message) -> Result<()> {
        write(&mut self.log, |log| log.note(message))
    }

    pub fn flush(&mut self) -> Result<()> {
        write(&mut self.log, Log::flush)
    }

    /// Judges the run and closes the log.
    pub fn close(mut self, info: RunInfo) -> Result<Finished<'a>> {
        let RunInfo {
            reason,
            counts,
            aggregates,
            seconds,
            mut setup,
            mut command,
        } = info;
        self.stats.counts = counts;
        self.stats.aggregates = aggregates;
        let frames = self.stats.frames;
        let summary = self.stats.summary(Some(reason));
        let statistics = Message::summary(&summary);
        let fps = if seconds > 0.0 {
            frames as f64 / seconds
        } else {
            0.0
        };
        let baseline = self.baseline.as_ref();
        threshold::judge(self.outputs, baseline, &statistics, &mut command);
        let doubts = baseline.map_or_else(Vec::new, |of| of.doubts(frames, &command));
        doubts.iter().for_each(|doubt| _ = setup.warn(doubt));
        let mut ending = Ending::new(&summary, fps, setup);
        ending.run.command = Some(serde_json::to_value(&command)?);
        let closed = self.note(&statistics).and_then(|()| match self.log.take() {
            Some(log) => Ok(log.finish(&ending)?),
            None => Ok(()),
        });

        self.stats
            .aggregates
            .retain(|(key, _)| !ending.run.sums.contains_key(key));
        let outcome = Outcome {
            statistics,
            keys: self
                .shown
                .iter()
                .map(|&position| self.columns[position].key.clone())
                .collect(),
            aggregates: self.stats.aggregates,
            worst: self.worst.into_iter().map(Worst::finish).collect(),
            ends: self.ends,
            codecs: PerSide::default(),
            coding: None,
            bitrate: None,
            alarms: self.alarms,
            frames,
            seconds,
            run: ending.run,
            command,
        };
        Ok(Finished {
            outcome,
            series: self.series.unwrap_or_default(),
            outputs: self.outputs,
            destinations: self.destinations,
            closed,
            doubts,
        })
    }
}

/// The positions of the columns that were asked for, with that of the first model in `model` first.
fn shown_columns(columns: &[Column], model: &str) -> Vec<usize> {
    let mut fields = model.split('|').next().unwrap_or_default().rsplit(':');
    let main = fields
        .find_map(|field| field.trim().strip_prefix("name="))
        .map_or("vmaf", str::trim);
    let mut shown =
        Vec::from_iter((0..columns.len()).filter(|&position| columns[position].requested));
    // Models come last among the columns, and first for people.
    let first = shown
        .iter()
        .position(|&position| columns[position].key == main);
    shown.rotate_left(first.unwrap_or(0));
    shown
}

/// A log that has failed once is left alone.
fn write(
    log: &mut Option<Log>,
    write: impl FnOnce(&mut Log) -> Result<(), LogError>,
) -> Result<()> {
    if let Some(open) = log
        && let Err(error) = write(open)
    {
        *log = None;
        return Err(error.into());
    }
    Ok(())
}
