//! Holding a run's statistics to `--fail-below` and `--fail-above`.

use anyhow::{Result, bail};
use vmafcompare::Column;
use vmafcompare_core::event::Message;
use vmafcompare_core::metrics::aggregate;

use crate::args::{Outputs, Threshold};

/// Fails for a threshold that names no statistic of these columns.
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
