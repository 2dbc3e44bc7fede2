//! The check's results, as a Markdown table that is printed row by row.

use std::io::{self, Write};

use crate::terminal::printable;

const COLUMNS: [(&str, usize); 6] = [
    ("Clip", 11),
    ("Producer", 16),
    ("Memory", 13),
    ("Route", 8),
    ("Pairs/s", 7),
    ("Against the CPU", 15),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Same,
    DiffersFrom(usize),
    Failed,
}

pub struct Row {
    pub clip: String,
    pub producer: String,
    pub memory: String,
    pub route: String,
    /// Of all the copies together.
    pub pairs_a_second: Option<f64>,
    pub verdict: Verdict,
    /// Why it failed, or was read back.
    pub note: Option<String>,
}

pub struct Table<W> {
    out: W,
    verdicts: Vec<Verdict>,
    notes: Vec<String>,
    skipped: Vec<String>,
}

impl<W: Write> Table<W> {
    pub fn start(out: W) -> io::Result<Self> {
        let mut table = Self {
            out,
            verdicts: Vec::new(),
            notes: Vec::new(),
            skipped: Vec::new(),
        };
        writeln!(table.out)?;
        table.line(COLUMNS.map(|(title, _)| title.into()))?;
        table.line(COLUMNS.map(|(_, width)| "-".repeat(width)))?;
        Ok(table)
    }

    fn line(&mut self, cells: [String; COLUMNS.len()]) -> io::Result<()> {
        for (cell, (_, width)) in cells.iter().zip(COLUMNS) {
            write!(self.out, "| {cell:width$} ")?;
        }
        writeln!(self.out, "|")
    }

    pub fn add(&mut self, row: Row) -> io::Result<()> {
        let mut verdict = match row.verdict {
            Verdict::Same => "same".into(),
            Verdict::DiffersFrom(frame) => format!("DIFFERS from frame {frame}"),
            Verdict::Failed => "FAILED".into(),
        };
        if let Some(note) = row.note {
            let known = self.notes.iter().position(|known| *known == note);
            verdict += &format!(" [{}]", 1 + known.unwrap_or(self.notes.len()));
            self.notes.extend(known.is_none().then_some(note));
        }
        self.verdicts.push(row.verdict);
        let rate = row
            .pairs_a_second
            .map_or(String::new(), |rate| format!("{rate:7.0}"));
        self.line([row.clip, row.producer, row.memory, row.route, rate, verdict])
    }

    pub fn skip(&mut self, clip: &str, cause: &str) {
        self.skipped
            .push(format!("{clip} was not checked: {cause}"));
    }

    pub fn finish(mut self) -> io::Result<Vec<Verdict>> {
        let notes = (1..)
            .zip(self.notes)
            .map(|(number, note)| format!("[{number}] {note}"));
        for line in notes.chain(self.skipped) {
            writeln!(self.out, "\n{}", printable(&line))?;
        }
        Ok(self.verdicts)
    }
}
