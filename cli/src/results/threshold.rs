//! `--fail-below` and `--fail-above`.

use std::str::FromStr;

use anyhow::{Result, bail};
use vmafcompare::Column;
use vmafcompare_core::event::Message;
use vmafcompare_core::metrics::aggregate;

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

pub fn check_names(outputs: &Outputs, columns: &[Column]) -> Result<()> {
    let example = Message::example_summary(columns);
    for Threshold { field, .. } in outputs.fail_below.iter().chain(&outputs.fail_above) {
        if example.number(field).is_none() && !aggregate::is_aggregate(field) {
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
pub fn misses(outputs: &Outputs, statistics: &Message) -> Result<Vec<String>> {
    let mut misses = Vec::new();
    for (thresholds, is_floor) in [(&outputs.fail_below, true), (&outputs.fail_above, false)] {
        for Threshold { field, limit } in thresholds {
            match statistics.number(field).filter(|value| !value.is_nan()) {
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
