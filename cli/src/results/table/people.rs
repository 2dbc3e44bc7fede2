//! A table for people: on a terminal, and in Markdown.

use super::{Row, Standing, Table};
use crate::results::outcome::score_text;
use crate::terminal::printable;

impl Table {
    /// The headings, and then each row. A column with nothing to say is left out.
    pub fn cells(&self) -> Vec<Vec<String>> {
        let mut columns: Vec<(String, Vec<Option<String>>)> = Vec::new();
        let mut add = |heading: &str, cell: &dyn Fn(&Row) -> Option<String>| {
            columns.push((heading.into(), self.rows.iter().map(cell).collect()));
        };
        add("encode", &|row| Some(row.name.clone()));
        if self
            .rows
            .iter()
            .any(|row| row.series.is_some() && row.series != row.codec)
        {
            add("series", &|row| row.series.clone());
        }
        add("codec", &|row| row.codec.clone());
        add("size", &Row::size_text);
        add("kbit/s", &|row| {
            row.bitrate.map(|rate| format!("{rate:.0}"))
        });
        add("frames", &|row| Some(row.frames.to_string()));
        for (position, key) in self.keys().iter().enumerate() {
            add(key, &|row| row.scores.get(key).copied().map(score_text));
            if position == 0 {
                add("5% low", &|row| {
                    row.scores
                        .get(&format!("{key}-p5"))
                        .copied()
                        .map(score_text)
                });
            }
        }
        add("hull", &|row| {
            (row.on_hull == Some(true)).then(|| "yes".into())
        });
        add("result", &|row| {
            (row.result != Standing::Scored).then(|| row.result.name().into())
        });
        columns.retain(|(_, cells)| cells.iter().any(Option::is_some));
        let line = |row: usize| {
            Vec::from_iter(
                columns
                    .iter()
                    .map(|(_, cells)| cells[row].clone().unwrap_or("-".into())),
            )
        };
        let headings = Vec::from_iter(columns.iter().map(|(heading, _)| heading.clone()));
        [headings]
            .into_iter()
            .chain((0..self.rows.len()).map(line))
            .collect()
    }

    /// How many have come to what.
    pub fn verdict(&self) -> String {
        let kinds = [
            (Standing::Error, "could not be scored"),
            (Standing::Failed, "failed"),
            (Standing::Passed, "passed"),
            (Standing::Scored, "scored"),
        ];
        let counted = kinds.into_iter().filter_map(|(standing, words)| {
            let count = self
                .rows
                .iter()
                .filter(|row| row.result == standing)
                .count();
            (count > 0).then(|| format!("{count} {words}"))
        });
        let plural = if self.rows.len() == 1 { "" } else { "s" };
        format!(
            "{} encode{plural}: {}.",
            self.rows.len(),
            Vec::from_iter(counted).join(", ")
        )
    }

    /// Each adjustment and warning once, after the names of the rows that have it.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks: Vec<(&str, Vec<&str>)> = Vec::new();
        for row in &self.rows {
            for remark in &row.remarks {
                match remarks.iter_mut().find(|(known, _)| known == remark) {
                    Some((_, names)) => names.push(&row.name),
                    None => remarks.push((remark, vec![&row.name])),
                }
            }
        }
        let line = |(remark, names): (&str, Vec<&str>)| match names.len() {
            2.. if names.len() == self.rows.len() => format!("All: {remark}"),
            _ => format!("{}: {remark}", names.join(", ")),
        };
        remarks.into_iter().map(line).collect()
    }

    /// Why each row that has not passed has not.
    pub fn complaints(&self) -> impl Iterator<Item = String> {
        let of_row = |row: &Row| {
            Vec::from_iter(
                row.complaints()
                    .map(|text| format!("{}: {text}.", row.name)),
            )
        };
        self.rows.iter().flat_map(of_row)
    }

    pub fn text(&self) -> String {
        let cells = self.cells();
        let width = |cell: &String| printable(cell).chars().count();
        let widest = |column: usize| {
            cells
                .iter()
                .map(|line| width(&line[column]))
                .max()
                .unwrap_or(0)
        };
        let widths = Vec::from_iter((0..cells[0].len()).map(widest));
        let aligned = |line: &Vec<String>| {
            let mut text = format!("{:1$}", printable(&line[0]), widths[0]);
            for (cell, width) in line.iter().zip(&widths).skip(1) {
                text += &format!("  {:>width$}", printable(cell));
            }
            text
        };
        let mut lines = vec![self.verdict()];
        lines.extend(self.remarks());
        lines.push(String::new());
        lines.extend(cells.iter().map(aligned));
        lines.extend((!self.bd_rates.is_empty()).then(String::new));
        lines.extend(self.bd_rates.iter().map(ToString::to_string));
        lines.iter().map(|line| printable(line) + "\n").collect()
    }

    pub fn markdown(&self) -> String {
        let cells = self.cells();
        let line = |cells: &Vec<String>| {
            format!(
                "| {} |\n",
                Vec::from_iter(cells.iter().map(|of| escaped(of))).join(" | ")
            )
        };
        let mut text = format!("**{}**\n\n{}", self.verdict(), line(&cells[0]));
        text += &format!("|---|{}\n", "--:|".repeat(cells[0].len() - 1));
        text.extend(cells[1..].iter().map(line));
        let rates = self.bd_rates.iter().map(ToString::to_string);
        let notes = self.complaints().chain(rates).chain(self.remarks());
        let notes = String::from_iter(notes.map(|note| format!("- {}\n", escaped(&note))));
        if notes.is_empty() {
            text
        } else {
            format!("{text}\n{notes}")
        }
    }
}

/// A name must not become a link, a tag, emphasis or another cell.
fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '#' | '!' | '$'
        | '@' => format!("\\{letter}"),
        _ => letter.into(),
    };
    printable(text).chars().map(escape).collect()
}
