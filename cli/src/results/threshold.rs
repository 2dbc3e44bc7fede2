//! Holding a run's statistics to `--fail-below`, `--fail-above` and `--max-drop`.

use anyhow::{Result, bail};
use vmafcompare::Column;
use vmafcompare_core::event::Message;
use vmafcompare_core::metrics::aggregate;

use super::baseline::Baseline;
use super::record::{CommandRecord, Verdict};
use crate::args::{Outputs, Threshold};

#[derive(Clone)]
pub struct Limit {
    pub field: String,
    pub limit: f64,
    pub is_floor: bool,
    /// The earlier value that it comes of.
    pub baseline: Option<f64>,
}

/// Fails for a threshold that names no statistic of these columns.
pub fn check_names(outputs: &Outputs, columns: &[Column]) -> Result<()> {
    let example = Message::example_summary(columns);
    let fixed = outputs.fail_below.iter().chain(&outputs.fail_above);
    let dropping = outputs.max_drop.iter().filter_map(|of| of.field.as_ref());
    for field in fixed.map(|of| &of.field).chain(dropping) {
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

/// Puts the verdicts in the record. An incomplete run gets none, and does not pass.
pub fn judge(
    outputs: &Outputs,
    baseline: Option<&Baseline>,
    statistics: &Message,
    record: &mut CommandRecord,
) {
    let fixed = |is_floor| {
        move |threshold: &Threshold| Limit {
            field: threshold.field.clone(),
            limit: threshold.limit,
            is_floor,
            baseline: None,
        }
    };
    let limits = (outputs.fail_below.iter().map(fixed(true)))
        .chain(outputs.fail_above.iter().map(fixed(false)))
        .chain(baseline.into_iter().flat_map(|of| of.limits.clone()));
    let verdict = |Limit {
                       field,
                       limit,
                       is_floor,
                       baseline,
                   }| {
        let value = statistics.number(&field).filter(|value| !value.is_nan());
        Verdict {
            field,
            fails: if is_floor { "below" } else { "above" }.into(),
            limit,
            baseline,
            value,
            passed: value.is_some_and(|value| {
                if is_floor {
                    value >= limit
                } else {
                    value <= limit
                }
            }),
        }
    };
    let is_complete = record.problem.is_none();
    record.thresholds = limits.map(verdict).filter(|_| is_complete).collect();
    let is_long_enough = record.shortfall.is_none() || outputs.allow_shorter;
    let has_passed =
        is_complete && is_long_enough && record.thresholds.iter().all(|verdict| verdict.passed);
    record.passed = outputs.has_thresholds().then_some(has_passed);
}

/// A line for each reason why a complete run has not passed.
pub fn misses(outputs: &Outputs, record: &CommandRecord) -> Result<Vec<String>> {
    let mut misses = Vec::new();
    for verdict in record.thresholds.iter().filter(|verdict| !verdict.passed) {
        let Verdict { field, fails, .. } = verdict;
        let Some(value) = verdict.value else {
            bail!("{field} has no finite value to hold to a threshold")
        };
        misses.push(format!(
            "{field} is {value:.6}, {fails} {}",
            verdict.limit_text()
        ));
    }
    if let Some(shortfall) = record
        .shortfall
        .filter(|_| outputs.has_thresholds() && !outputs.allow_shorter)
    {
        misses.push(format!(
            "{} is too short to pass: it has {shortfall}; --allow-shorter judges only the frames that it has",
            record.distorted.name
        ));
    }
    Ok(misses)
}
