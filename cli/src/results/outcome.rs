//! A finished run in words, which the summary and the report share.

use std::fmt::Write;
use std::ops::Range;

use vmafcompare::{AlarmChange, PairInfo, PerSide};
use vmafcompare_core::event::Message;
use vmafcompare_core::log::RunRecord;

use super::{CommandRecord, Moment};
use crate::ffmpeg::Coding;
use crate::terminal::clock;

/// Each statistic's heading, and the suffix of its field in the summary message.
pub const STATISTICS: [(&str, &str); 6] = [
    ("mean", ""),
    ("harmonic", "-harmonic-mean"),
    ("5% low", "-p5"),
    ("1% low", "-p1"),
    ("min", "-min"),
    ("max", "-max"),
];

/// A finished run, for people to read.
pub struct Outcome {
    /// The element's summary message, for the frames that the log has.
    pub statistics: Message,
    pub keys: Vec<String>,
    pub aggregates: Vec<(String, f64)>,
    /// For the first of `keys`, or with a report for each.
    pub worst: Vec<Vec<Moment>>,
    /// The first pair and the last.
    pub ends: Option<[PairInfo; 2]>,
    pub codecs: PerSide<Option<String>>,
    /// The distorted video's, with its kbit/s.
    pub coding: Option<Coding>,
    pub bitrate: Option<f64>,
    pub alarms: Vec<AlarmChange>,
    pub frames: u64,
    pub seconds: f64,
    pub run: RunRecord,
    pub command: CommandRecord,
}

/// A value up to 1 gets more decimals, since scores such as SSIM differ only in their last digits.
pub fn score_text(value: f64) -> String {
    if value.abs() <= 1.0 {
        format!("{value:.5}")
    } else {
        format!("{value:.3}")
    }
}

pub fn alarm_text(change: &AlarmChange) -> String {
    let verb = if change.raised { "raised" } else { "cleared" };
    let mut line = format!("alarm {} {verb} at {}", change.name, clock(change.time));
    if change.worst.is_finite() {
        line += &format!(" (worst {})", score_text(change.worst));
    }
    line
}

impl Outcome {
    /// The numbers in their file of those from the first that was scored to the last.
    pub fn distorted_frames(&self) -> Range<u64> {
        let skip = self.command.skips().distorted;
        self.ends.map_or(0..0, |[first, last]| {
            skip + first.dist_index..skip + last.dist_index + 1
        })
    }

    /// Its time, and its frames by their numbers in their own files.
    pub(super) fn place(&self, pair: &PairInfo) -> String {
        let PerSide {
            reference,
            distorted,
        } = self.command.skips();
        let reference = reference.saturating_add(pair.ref_index);
        let distorted = distorted.saturating_add(pair.dist_index);
        let mut frames = format!("frame {distorted}");
        if reference != distorted {
            let _ = write!(frames, ", the reference's {reference}");
        }
        match pair.times.running_time {
            Some(time) => format!("{} ({frames})", clock(time)),
            None => frames,
        }
    }

    pub(super) fn statistic(&self, key: &str, suffix: &str) -> String {
        self.statistics
            .number(&format!("{key}{suffix}"))
            .map_or_else(|| "-".into(), score_text)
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
        let run = &self.run;
        let mut remarks = Vec::new();
        if !run.complete {
            remarks.push("Incomplete: these are the scores of the frames so far.".into());
        }
        remarks.extend(
            run.adjustments
                .iter()
                .map(|adjustment| adjustment.text.clone()),
        );
        let sides = [
            ("reference", &self.command.reference, run.ref_unmatched),
            (
                "distorted video",
                &self.command.distorted,
                run.dist_unmatched,
            ),
        ];
        for (side, input, unmatched) in sides {
            // The first logs list no adjustments.
            if let Some([width, height]) = input.size.filter(|size| {
                run.adjustments.is_empty() && size.map(Some) != [run.width, run.height]
            }) {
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
        if let Some(shortfall) = self.command.shortfall {
            remarks.push(format!("The distorted video is shorter: {shortfall}."));
        }
        remarks.extend(
            run.warnings
                .iter()
                .map(|warning| format!("Warning: {warning}.")),
        );
        remarks
    }
}
