//! A run in a few lines. The report says the same things.

use std::fmt::Write;

use super::{Moment, Outcome};
use crate::terminal::{clock, printable};

/// Each statistic's heading, and the suffix of its field in the summary message.
pub const STATISTICS: [(&str, &str); 6] = [
    ("mean", ""),
    ("harmonic", "-harmonic-mean"),
    ("5% low", "-p5"),
    ("1% low", "-p1"),
    ("min", "-min"),
    ("max", "-max"),
];
const MOMENTS_SHOWN: usize = 3;

/// SSIM lives in its last digits.
pub fn score(value: f64) -> String {
    if value.abs() <= 1.0 {
        format!("{value:.5}")
    } else {
        format!("{value:.3}")
    }
}

impl Moment {
    pub(super) fn place(&self) -> String {
        let index = self.pair.index;
        self.pair.times.running_time.map_or_else(
            || format!("frame {index}"),
            |time| format!("{} (frame {index})", clock(time)),
        )
    }
}

impl Outcome {
    pub(super) fn statistic(&self, key: &str, suffix: &str) -> String {
        self.statistics
            .number(&format!("{key}{suffix}"))
            .map_or_else(|| "-".into(), score)
    }

    /// What was scored, where and how fast.
    pub(super) fn headline(&self) -> String {
        let Self {
            frames,
            seconds,
            run,
            ..
        } = self;
        let mut line = format!("{frames} frame{}", if *frames == 1 { "" } else { "s" });
        if let (Some(width), Some(height), Some(depth)) = (run.width, run.height, run.depth) {
            let _ = write!(line, " at {width}x{height}, {depth}-bit");
        }
        if *seconds > 0.0 {
            let _ = write!(
                line,
                ", in {seconds:.1} s ({:.0} fps)",
                *frames as f64 / seconds
            );
        }
        if let Some(device) = &run.device {
            let _ = write!(line, " on {device}");
        }
        line
    }

    /// What the reader must know before trusting the numbers.
    pub(super) fn remarks(&self) -> Vec<String> {
        let (run, mut remarks) = (&self.run, Vec::new());
        if !run.complete {
            remarks.push("Incomplete: these are the scores of the frames so far.".into());
        }
        let sides = [
            ("reference", &self.command.reference, run.ref_unmatched),
            (
                "distorted video",
                &self.command.distorted,
                run.dist_unmatched,
            ),
        ];
        for (side, input, unmatched) in sides {
            if let Some([width, height]) = input
                .size
                .filter(|size| size.map(Some) != [run.width, run.height])
            {
                remarks.push(format!("The {side} was scaled from {width}x{height}."));
            }
            if unmatched > 0 {
                remarks.push(format!(
                    "Frames of the {side} without a partner: {unmatched}."
                ));
            }
        }
        for key in &self.keys {
            if let Some(count @ 1.0..) = self.statistics.number(&format!("{key}-non-finite")) {
                remarks.push(format!(
                    "Frames left out of {key}, where it is infinite or undefined: {count}."
                ));
            }
        }
        remarks
    }
}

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
            .map(|(key, value)| row(key, &[score(*value)])),
    );
    if let (Some(key), [_, ..]) = (outcome.keys.first(), &outcome.worst[..]) {
        let moments = outcome.worst.iter().take(MOMENTS_SHOWN);
        let moments: Vec<_> = moments
            .map(|moment| format!("{} at {}", score(moment.score), moment.place()))
            .collect();
        lines.extend([
            String::new(),
            format!("Worst {key}: {}", moments.join(", ")),
        ]);
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}
