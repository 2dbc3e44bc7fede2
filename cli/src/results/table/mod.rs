//! A row for each encode, and what follows from them together.

mod curves;
mod files;
mod people;
mod row;

use anyhow::Result;
use curves::{Curve, Point};
pub use row::{Row, Standing, Timeline};
use serde::Serialize;
use vmafcompare::{Direction, LogFormat};

use super::destinations::{Destinations, Document};
use super::outcome::score_text;
use crate::args::Outputs;

#[derive(Serialize)]
pub struct Table {
    #[serde(rename = "encodes")]
    pub rows: Vec<Row>,
    pub bd_rates: Vec<BdRate>,
    /// The anchor comes first.
    #[serde(skip)]
    pub series: Vec<String>,
}

#[derive(Serialize)]
pub struct BdRate {
    key: String,
    anchor: String,
    series: String,
    /// It is negative if the series needs fewer bits.
    percent: Option<f64>,
    /// The scores that both curves span.
    range: Option<[f64; 2]>,
    /// Why there is no number.
    problem: Option<String>,
}

/// It makes higher better.
fn sign(key: &str) -> f64 {
    if Direction::of_key(key) == Direction::Lower {
        -1.0
    } else {
        1.0
    }
}

impl Row {
    fn point(&self, key: &str) -> Option<Point> {
        Some(Point {
            bitrate: self.bitrate?,
            quality: self.scores.get(key)? * sign(key),
        })
    }
}

impl Table {
    /// The pairs have nothing to do with each other.
    pub fn of_pairs(rows: Vec<Row>) -> Self {
        Self {
            rows,
            bd_rates: Vec::new(),
            series: Vec::new(),
        }
    }

    /// `rules` are the values of `--series`.
    pub fn of_one_title(rows: Vec<Row>, rules: &[String]) -> Self {
        let rules = Vec::from_iter(
            rules
                .iter()
                .map(|rule| rule.split_once('=').unwrap_or((rule, rule))),
        );
        let mut table = Self::of_pairs(rows);
        let keys = table.keys().to_vec();
        let Some(main) = keys.first() else {
            return table;
        };
        let mut plotted = Vec::from_iter(
            table
                .rows
                .iter_mut()
                .filter(|row| row.point(main).is_some()),
        );
        let hull = curves::hull(&Vec::from_iter(
            plotted.iter().filter_map(|row| row.point(main)),
        ));
        for (position, row) in plotted.iter_mut().enumerate() {
            let rule = rules.iter().find(|(_, text)| row.distorted.contains(text));
            row.series = rule.map(|(name, _)| name.to_string()).or(row.codec.clone());
            row.on_hull = Some(hull.contains(&position));
        }
        let found = plotted.iter().filter_map(|row| row.series.as_deref());
        for name in rules.iter().map(|(name, _)| *name).chain(found) {
            if !table.series.iter().any(|known| known == name) {
                table.series.push(name.into());
            }
        }
        for key in keys
            .iter()
            .filter(|key| Direction::of_key(key) != Direction::Neither)
        {
            let rates = table
                .series
                .iter()
                .skip(1)
                .map(|series| table.bd_rate(key, series));
            table.bd_rates.extend(Vec::from_iter(rates));
        }
        table
    }

    fn bd_rate(&self, key: &str, series: &str) -> BdRate {
        let anchor = &self.series[0];
        let curve = |name| Curve {
            name,
            points: self
                .rows_of(name)
                .filter_map(|row| row.point(key))
                .collect(),
        };
        let found = curves::delta_rate(&curve(anchor), &curve(series));
        BdRate {
            key: key.into(),
            anchor: anchor.clone(),
            series: series.into(),
            percent: found.as_ref().ok().map(|(percent, _)| *percent),
            range: found
                .as_ref()
                .ok()
                .map(|(_, range)| range.map(|end| end * sign(key))),
            problem: found.err(),
        }
    }

    pub fn rows_of(&self, series: &str) -> impl Iterator<Item = &Row> {
        self.rows
            .iter()
            .filter(move |row| row.series.as_deref() == Some(series))
    }

    /// All rows that have any have the same.
    pub fn keys(&self) -> &[String] {
        let keys = self.rows.iter().map(|row| &row.keys[..]);
        keys.rev().max_by_key(|keys| keys.len()).unwrap_or_default()
    }

    pub fn standing(&self) -> Standing {
        self.rows
            .iter()
            .map(|row| row.result)
            .max()
            .unwrap_or_default()
    }

    /// Writes those of the table, the JUnit file and the Markdown file that were asked for.
    pub(super) fn write(&self, outputs: &Outputs, destinations: &Destinations) -> Result<()> {
        destinations.write(Document::Table, |path| {
            let extension = path
                .extension()
                .map(|of| of.to_string_lossy().to_lowercase());
            match extension.as_deref() {
                Some("json") => self.json(),
                None if outputs.format() == Some(LogFormat::Json) => self.json(),
                Some("md") => Ok(self.markdown()),
                _ => Ok(self.csv()),
            }
        })?;
        destinations.write(Document::Junit, |_| Ok(self.junit()))?;
        destinations.write(Document::Markdown, |_| Ok(self.markdown()))
    }
}

impl std::fmt::Display for BdRate {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self {
            key,
            anchor,
            series,
            ..
        } = self;
        write!(out, "BD-rate of {series} against {anchor} by {key}: ")?;
        match self
            .percent
            .zip(self.range.map(|range| range.map(score_text)))
        {
            Some((percent, [from, to])) => write!(out, "{percent:+.2}%, from {from} to {to}."),
            None => write!(
                out,
                "none, because {}.",
                self.problem.as_deref().unwrap_or_default()
            ),
        }
    }
}
