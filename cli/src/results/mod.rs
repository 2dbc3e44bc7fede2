//! What becomes of scores, whether they come from a run or from the logs of chunks.

mod destinations;
mod outcome;
mod record;
mod report;
mod summary;
mod threshold;
mod worst;

use anyhow::Result;
pub use destinations::Destinations;
use outcome::Outcome;
pub use outcome::alarm_text;
pub use record::{CommandRecord, InputRecord, Shortfall};
use report::Series;
pub use report::Stills;
pub use threshold::check_names as check_thresholds;
use vmafcompare::{AlarmChange, Column, Counts, EndReason, PairInfo};
use vmafcompare_core::event::Message;
use vmafcompare_core::log::{Ending, Log, LogError, RunRecord};
use vmafcompare_core::stats::RunStats;
pub use worst::Moment;
use worst::Worst;

use crate::args::Outputs;
use crate::exit::Exit;
use crate::terminal;

/// How a run went, apart from its scores.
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
    worst: Worst,
    /// Only a report needs every score kept.
    series: Option<Series>,
    /// In the order of their times.
    alarms: Vec<AlarmChange>,
}

impl<'a> Results<'a> {
    pub fn new(outputs: &'a Outputs, destinations: Destinations) -> Result<Self> {
        Ok(Self {
            outputs,
            log: destinations.open_log()?,
            destinations,
            columns: Vec::new(),
            shown: Vec::new(),
            stats: RunStats::default(),
            worst: Worst::default(),
            series: None,
            alarms: Vec::new(),
        })
    }

    /// Must be called before the first pair. `model` is the setting, whose first model gives the main score.
    pub fn set_columns(&mut self, columns: Vec<Column>, model: &str) {
        let mut fields = model.split('|').next().unwrap_or_default().rsplit(':');
        let main = fields
            .find_map(|field| field.trim().strip_prefix("name="))
            .map_or("vmaf", str::trim);
        self.shown = (0..columns.len())
            .filter(|&position| columns[position].requested)
            .collect();
        // Models come last among the columns, and first for people.
        let first = self
            .shown
            .iter()
            .position(|&position| columns[position].key == main);
        self.shown.rotate_left(first.unwrap_or(0));
        self.worst = self
            .shown
            .first()
            .map(|&main| Worst::new(columns[main].better))
            .unwrap_or_default();
        self.series = self
            .outputs
            .report
            .is_some()
            .then(|| Series::new(self.shown.len()));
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
        if let Some(&main) = self.shown.first() {
            self.worst.add(Moment {
                pair: *pair,
                score: scores[main],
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

    /// Closes the log, tells the user, and writes the report. `fetch_stills` is asked only for a report.
    pub fn finish(
        mut self,
        info: RunInfo,
        fetch_stills: impl FnOnce(&[Moment]) -> Result<Stills>,
    ) -> Result<Exit> {
        let RunInfo {
            reason,
            counts,
            aggregates,
            seconds,
            setup,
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
        threshold::judge(self.outputs, &statistics, &mut command);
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
            worst: self.worst.finish(),
            alarms: self.alarms,
            frames,
            seconds,
            run: ending.run,
            command,
        };
        let is_hidden = self.outputs.quiet && self.outputs.output.is_some();
        let printed = match frames {
            _ if is_hidden => Ok(()),
            0 if !outcome.run.complete => Ok(()),
            0 => self
                .destinations
                .print("0 frames: --subsample selects none of this chunk's\n"),
            _ => self.destinations.print(&summary::text(&outcome)),
        };
        if let Some(problem) = &outcome.command.problem {
            terminal::complain(problem);
        }
        if self.outputs.report.is_some() {
            let page = report::page(
                &outcome,
                &self.series.unwrap_or_default(),
                fetch_stills(&outcome.worst),
            );
            self.destinations.write_report(&page)?;
        }
        closed?;
        if !outcome.run.complete {
            return Ok(Exit::Failure);
        }
        printed?;
        let misses = threshold::misses(self.outputs, &outcome.command)?;
        for miss in &misses {
            terminal::complain(miss);
        }
        Ok(if misses.is_empty() {
            Exit::Success
        } else {
            Exit::ThresholdMissed
        })
    }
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
