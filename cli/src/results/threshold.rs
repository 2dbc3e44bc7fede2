//! `--fail-below` and `--fail-above`.

use std::str::FromStr;

use anyhow::{Result, bail};
use gstvmafcompare::internal::{Column, RunStats, messages};

use super::AGGREGATE_PREFIX;
use crate::args::Outputs;

#[derive(Clone)]
pub struct Threshold {
    /// A field of the summary message.
    field: String,
    limit: f64,
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (field, limit) = text.rsplit_once('=')?;
            let limit = limit
                .trim()
                .parse()
                .ok()
                .filter(|limit: &f64| limit.is_finite())?;
            Some(Self {
                field: field.trim().into(),
                limit,
            })
        };
        parse().ok_or("write KEY=NUMBER, such as vmaf=93 or vmaf-p1=80")
    }
}

fn number(statistics: &gst::StructureRef, field: &str) -> Option<f64> {
    statistics
        .get::<f64>(field)
        .ok()
        .or_else(|| statistics.get::<u64>(field).ok().map(|count| count as f64))
}

pub fn check_names(outputs: &Outputs, columns: &[Column]) -> Result<()> {
    let mut example = RunStats::default();
    example.set_columns(columns);
    example.add(&vec![0.0; columns.len()], None);
    let example = messages::summary(&example);
    for Threshold { field, .. } in outputs.fail_below.iter().chain(&outputs.fail_above) {
        if number(&example, field).is_none() && !field.starts_with(AGGREGATE_PREFIX) {
            let keys: Vec<_> = columns
                .iter()
                .filter(|column| column.requested)
                .map(|column| &*column.key)
                .collect();
            bail!(
                "there is no {field:?} to hold to a threshold; take one of {}, alone for its mean or followed by \
                 -harmonic-mean, -min, -max, -stddev, -median, -p1, -p5, -p10, -p90, -p95 or -p99",
                keys.join(", ")
            );
        }
    }
    Ok(())
}

/// A line for each threshold that is missed.
pub fn misses(outputs: &Outputs, statistics: &gst::StructureRef) -> Result<Vec<String>> {
    let mut misses = Vec::new();
    for (thresholds, is_floor) in [(&outputs.fail_below, true), (&outputs.fail_above, false)] {
        for Threshold { field, limit } in thresholds {
            match number(statistics, field).filter(|value| !value.is_nan()) {
                None => bail!("{field} has no finite value to hold to a threshold"),
                Some(value) if is_floor && value < *limit => {
                    misses.push(format!("{field} is {value:.6}, below {limit}"))
                }
                Some(value) if !is_floor && value > *limit => {
                    misses.push(format!("{field} is {value:.6}, above {limit}"))
                }
                Some(_) => {}
            }
        }
    }
    Ok(misses)
}
