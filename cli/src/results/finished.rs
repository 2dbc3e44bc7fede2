//! A run whose log is closed, on its way to the user.

use anyhow::Result;

use super::destinations::{Destinations, Document};
use super::outcome::Outcome;
use super::report::{self, Series, Still, WorstFrame};
use super::table::{Row, Table};
use super::{summary, threshold};
use crate::args::Outputs;
use crate::exit::Exit;
use crate::terminal;

pub struct Finished<'a> {
    pub outcome: Outcome,
    pub(super) series: Series,
    pub(super) outputs: &'a Outputs,
    pub(super) destinations: Destinations,
    /// How closing the log went.
    pub(super) closed: Result<()>,
    /// The warnings that came only with the verdict.
    pub doubts: Vec<String>,
}

impl Finished<'_> {
    /// For a command's only run. `fetch_stills` is asked only for a report.
    pub fn present(
        self,
        name: &str,
        fetch_stills: impl FnOnce(&[WorstFrame]) -> Result<Vec<Still>>,
    ) -> Result<Exit> {
        let outcome = &self.outcome;
        let is_hidden = self.outputs.quiet && self.outputs.output.is_some();
        let printed = match outcome.frames {
            _ if is_hidden => Ok(()),
            0 if !outcome.run.complete => Ok(()),
            0 => self
                .destinations
                .print("0 frames: --subsample selects none of this chunk's\n"),
            _ => self.destinations.print(&summary::text(outcome)),
        };
        self.doubts.iter().for_each(|doubt| terminal::warn(doubt));
        if let Some(problem) = &outcome.command.problem {
            terminal::complain(problem);
        }
        self.write_report(fetch_stills)?;
        let table = Table::of_pairs(vec![self.row(name)]);
        table.write(self.outputs, &self.destinations)?;
        self.closed?;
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

    /// For one of several runs.
    pub fn into_row(
        self,
        name: &str,
        fetch_stills: impl FnOnce(&[WorstFrame]) -> Result<Vec<Still>>,
    ) -> Result<Row> {
        self.write_report(fetch_stills)?;
        Ok(self.row(name))
    }

    fn row(&self, name: &str) -> Row {
        let mut row = Row::new(name, &self.outcome);
        row.timeline = self.series.outline();
        let misses = threshold::misses(self.outputs, &self.outcome.command);
        match (&self.closed, misses) {
            (Err(problem), _) => row.fail(format!("{problem:#}")),
            (_, Err(problem)) => row.fail(format!("{problem:#}")),
            (_, Ok(misses)) => row.misses = misses,
        }
        row
    }

    fn write_report(
        &self,
        fetch_stills: impl FnOnce(&[WorstFrame]) -> Result<Vec<Still>>,
    ) -> Result<()> {
        self.destinations.write(Document::Report, |_| {
            let frames = WorstFrame::all(&self.outcome);
            Ok(report::page(
                &self.outcome,
                &self.series,
                &frames,
                fetch_stills(&frames),
            ))
        })
    }
}
