//! libvmaf's CSV and SUB layouts: a line for each frame, and nothing else.
//!
//! A line's end is written with the next line, so that the last one can still say that the run is incomplete.

use std::io::{self, Write};

use super::Ending;
use super::layout::{Layout, Out};
use super::text::{Decimal, csv_cell, identifiers};
use crate::event::PairInfo;
use crate::model::Column;

#[derive(Default)]
pub struct Csv {
    has_header: bool,
}

impl Csv {
    fn write_header(&mut self, out: &mut Out, columns: &[Column]) -> io::Result<()> {
        if std::mem::replace(&mut self.has_header, true) {
            return Ok(());
        }
        out.write_all(b"Frame,")?;
        columns
            .iter()
            .try_for_each(|column| write!(out, "{},", csv_cell(&column.key)))
    }
}

impl Layout for Csv {
    fn frame(
        &mut self,
        out: &mut Out,
        pair: &PairInfo,
        columns: &[Column],
        scores: &[f64],
    ) -> io::Result<()> {
        self.write_header(out, columns)?;
        write!(out, "\n{},", pair.index)?;
        scores
            .iter()
            .try_for_each(|&score| write!(out, "{},", Decimal(score)))
    }

    /// libvmaf ends each row with a comma, which leaves a column free.
    fn end(&mut self, out: &mut Out, ending: &Ending) -> io::Result<()> {
        self.write_header(out, &[])?;
        if !ending.run.complete {
            write!(out, "incomplete")?;
        }
        writeln!(out)
    }
}

#[derive(Default)]
pub struct Sub {
    /// The scores' names, which are known from the first frame on.
    names: Option<Vec<String>>,
}

impl Layout for Sub {
    fn frame(
        &mut self,
        out: &mut Out,
        pair: &PairInfo,
        columns: &[Column],
        scores: &[f64],
    ) -> io::Result<()> {
        if self.names.is_some() {
            writeln!(out)?;
        }
        let names = self.names.get_or_insert_with(|| identifiers(columns));
        write!(out, "{{{0}}}{{{1}}}frame: {0}|", pair.index, pair.index + 1)?;
        names
            .iter()
            .zip(scores)
            .try_for_each(|(name, &score)| write!(out, "{name}: {}|", Decimal(score)))
    }

    fn end(&mut self, out: &mut Out, ending: &Ending) -> io::Result<()> {
        if self.names.is_none() {
            return Ok(());
        }
        if !ending.run.complete {
            write!(out, "incomplete: 1|")?;
        }
        writeln!(out)
    }
}
