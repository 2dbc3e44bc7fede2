//! What the report's plots draw.

use gst::glib::base64_encode;
use serde_json::{Value, json};
use vmafcompare::{AlarmChange, PairInfo, PerSide};

use super::frames::shown_moments;
use crate::results::outcome::Outcome;
use crate::results::table::Timeline;

/// A step between two scored frames that is over this many usual ones is a gap.
const GAP_STEPS: u64 = 2;
/// About as many as a chart has pixels to show.
const OUTLINE_POINTS: usize = 500;

/// Every pair's frames, time and scores.
#[derive(Default)]
pub struct Series {
    frames: PerSide<Vec<u64>>,
    seconds: Vec<f64>,
    scores: Vec<Vec<f32>>,
}

impl Series {
    pub fn new(keys: usize) -> Self {
        Self {
            scores: vec![Vec::new(); keys],
            ..Self::default()
        }
    }

    pub fn add(&mut self, pair: &PairInfo, scores: impl Iterator<Item = f64>) {
        self.frames.reference.push(pair.ref_index);
        self.frames.distorted.push(pair.dist_index);
        self.seconds
            .push(pair.times.running_time.map_or(f64::NAN, seconds));
        for (series, score) in self.scores.iter_mut().zip(scores) {
            series.push(score as f32);
        }
    }

    /// The positions of the pairs that follow an unscored stretch of either video.
    fn gaps(&self) -> Vec<usize> {
        let steps = self
            .frames
            .as_ref()
            .map(|frames| Vec::from_iter(frames.windows(2).map(|two| two[1].abs_diff(two[0]))));
        let limits = steps.clone().map(|mut steps| {
            steps.sort_unstable();
            steps
                .get(steps.len() / 2)
                .map_or(0, |&usual| usual.max(1).saturating_mul(GAP_STEPS))
        });
        let is_gap = |&position: &usize| {
            steps.reference[position - 1] > limits.reference
                || steps.distorted[position - 1] > limits.distorted
        };
        (1..self.seconds.len()).filter(is_gap).collect()
    }

    /// The main score's means over short runs of frames.
    pub fn outline(&self) -> Timeline {
        let is_timed = self.seconds.iter().all(|time| time.is_finite());
        let run = self.seconds.len().div_ceil(OUTLINE_POINTS).max(1);
        let point = |(number, scores): (usize, &[f32])| {
            let first = number * run;
            let position = if is_timed {
                self.seconds[first] - self.seconds[0]
            } else {
                self.frames.reference[first] as f64
            };
            [
                position,
                scores.iter().copied().map(f64::from).sum::<f64>() / scores.len() as f64,
            ]
        };
        let points = self
            .scores
            .iter()
            .take(1)
            .flat_map(|main| main.chunks(run).enumerate().map(point));
        Timeline {
            points: points.filter(|[_, score]| score.is_finite()).collect(),
            is_timed,
        }
    }

    /// Long arrays are the bytes of the script's typed ones.
    pub fn to_json(&self, outcome: &Outcome) -> Value {
        let skips = outcome.command.skips();
        let frames = PerSide::from_fn(|side| {
            packed(&self.frames[side], |frame| {
                (frame.wrapping_add(skips[side]) as u32).to_le_bytes()
            })
        });
        let position = |frame| {
            self.frames
                .distorted
                .iter()
                .position(|&other| other == frame)
        };
        let worst = outcome.worst.iter().enumerate().map(|(key, moments)| {
            let shown = moments.iter().take(shown_moments(outcome, key));
            Vec::from_iter(shown.filter_map(|moment| position(moment.pair.dist_index)))
        });
        let coded = outcome.coding.as_ref().map(|coding| {
            let coded = |&frame: &u64| {
                coding
                    .frames
                    .get(frame.wrapping_add(skips.distorted) as usize)
            };
            Vec::from_iter(self.frames.distorted.iter().map(coded))
        });
        let sizes = coded.as_ref().map(|frames| {
            Vec::from_iter(
                frames
                    .iter()
                    .map(|frame| frame.map_or(f32::NAN, |of| of.bytes as f32 / 1e3)),
            )
        });
        let key_frames = coded.iter().flatten().enumerate();
        let key_frames = key_frames
            .filter_map(|(position, frame)| frame.filter(|of| of.is_key).map(|_| position));
        json!({
            "frames": frames.distorted,
            "referenceFrames": frames.reference,
            "seconds": packed(&self.seconds, f64::to_le_bytes),
            "scores": Vec::from_iter(self.scores.iter().chain(&sizes).map(|scores| packed(scores, f32::to_le_bytes))),
            "worst": Vec::from_iter(worst),
            "keyFrames": Vec::from_iter(key_frames),
            "gaps": self.gaps(),
            "alarms": alarm_spans(&outcome.alarms),
        })
    }
}

fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 * 1e-9
}

fn packed<T: Copy, const N: usize>(numbers: &[T], bytes: impl Fn(T) -> [u8; N]) -> String {
    base64_encode(&Vec::from_iter(
        numbers.iter().flat_map(|&number| bytes(number)),
    ))
    .into()
}

/// When each alarm was raised, and when it was cleared, if it was.
fn alarm_spans(changes: &[AlarmChange]) -> Vec<(f64, Option<f64>)> {
    let span = |(position, raising): (usize, &AlarmChange)| {
        let clearing = changes[position..]
            .iter()
            .find(|later| !later.raised && later.name == raising.name);
        (
            seconds(raising.time),
            clearing.map(|clearing| seconds(clearing.time)),
        )
    };
    changes
        .iter()
        .enumerate()
        .filter(|(_, change)| change.raised)
        .map(span)
        .collect()
}
