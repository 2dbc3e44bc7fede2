//! What a command writes of all its runs together.

use std::fs::Metadata;

use anyhow::Result;
use vmafcompare::LogFormat;

use super::destinations::{Destinations, Document};
use super::report;
use super::table::{Standing, Table};
use crate::args::{Arguments, Outputs, Score};
use crate::exit::Exit;
use crate::terminal;

pub struct Overview {
    outputs: Outputs,
    destinations: Destinations,
    is_hidden: bool,
}

impl Overview {
    /// Makes sure that its files can be written.
    pub fn new(arguments: &Score, inputs: &[Metadata]) -> Result<Self> {
        let outputs = arguments
            .common_outputs()
            .unwrap_or_else(|mistake| Arguments::refuse(mistake));
        let destinations = Destinations::new(&outputs, LogFormat::Auto, inputs)?;
        destinations.check_documents()?;
        Ok(Self {
            is_hidden: outputs.quiet
                && (outputs.table.is_some() || arguments.outputs.output.is_some()),
            outputs,
            destinations,
        })
    }

    pub fn present(&self, table: &Table, signal: Option<i32>) -> Result<Exit> {
        let printed = if self.is_hidden {
            Ok(())
        } else {
            self.destinations.print(&table.text())
        };
        for row in table.rows.iter().filter(|_| signal.is_none()) {
            for complaint in row.complaints() {
                terminal::complain(&format!("{}: {complaint}", row.name));
            }
        }
        table.write(&self.outputs, &self.destinations)?;
        self.destinations
            .write(Document::Report, |_| Ok(report::overview(table)))?;
        printed?;
        Ok(match (signal, table.standing()) {
            (Some(number), _) => Exit::Signal(number),
            (_, Standing::Error) => Exit::Failure,
            (_, Standing::Failed) => Exit::ThresholdMissed,
            _ => Exit::Success,
        })
    }
}
