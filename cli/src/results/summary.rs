//! A run in a few lines. The report says the same things.

use super::outcome::{Outcome, STATISTICS, score_text};
use crate::terminal::printable;

const MOMENTS_SHOWN: usize = 3;

pub fn text(outcome: &Outcome) -> String {
    let keys = outcome
        .keys
        .iter()
        .chain(outcome.aggregates.iter().map(|(key, _)| key));
    let width = keys
        .map(|key| printable(key).chars().count())
        .max()
        .unwrap_or(0);
    let row = |name: &str, cells: &[String]| {
        cells
            .iter()
            .fold(format!("{:width$}", printable(name)), |row, cell| {
                format!("{row} {cell:>9}")
            })
    };
    let mut lines = vec![outcome.headline()];
    lines.extend(outcome.remarks());
    lines.extend([
        String::new(),
        row("", &STATISTICS.map(|(heading, _)| heading.into())),
    ]);
    lines.extend(outcome.keys.iter().map(|key| {
        row(
            key,
            &STATISTICS.map(|(_, suffix)| outcome.statistic(key, suffix)),
        )
    }));
    lines.extend(
        outcome
            .aggregates
            .iter()
            .map(|(key, value)| row(key, &[score_text(*value)])),
    );
    if let Some((key, worst)) = outcome.keys.first().zip(outcome.worst.first())
        && !worst.is_empty()
    {
        let moments = worst.iter().take(MOMENTS_SHOWN);
        let moments: Vec<_> = moments
            .map(|moment| {
                format!(
                    "{} at {}",
                    score_text(moment.score),
                    outcome.place(&moment.pair)
                )
            })
            .collect();
        lines.extend([
            String::new(),
            format!("Worst {key}: {}", moments.join(", ")),
        ]);
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}
