//! The frames that the aligner holds, and the distance from each distorted one to each reference.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use crate::Side;

use super::viterbi::{self, Anchor, Choice, Column, JUMP};
use crate::pairing::{Signature, Stamp};

/// The period of a frame that does not say how long it lasts, and follows none.
const USUAL_PERIOD: f64 = 0.04;
/// What a reference costs that is e times as far from the picture as the nearest one.
const EVIDENCE_WEIGHT: f32 = 3.0 * JUMP;
/// An encoder that saves bits lags behind slow motion, so its picture can be a little nearer to earlier frames than to
/// its own. This much of the logarithm is excused in the frames that follow the nearest one.
const LAG_EXCUSE: f32 = 0.2;
const LAG_FRAMES: usize = 4;
/// Motion adds up over frames and grain does not. A scene is still while the change over several frames is hardly more
/// than over one, and the picture stays near where it began.
const STILL_FRAMES: usize = 4;
const STILL_GROWTH: f32 = 1.5;
const STILL_CHANGE: f32 = 0.5;

/// A picture repeats if it changed by less than this share of what the reference did.
const REPEAT_SHARE: f32 = 0.1;

pub struct Frame {
    pub stamp: Stamp,
    /// Its time in seconds, like every time here.
    pub time: f64,
    pub period: f64,
    /// A number that is the same for reference frames that show the same picture.
    identity: u64,
}

/// A row of the table. The references are its columns.
pub struct DistortedFrame {
    pub frame: Frame,
    /// The logarithm of its distance to each reference, or NaN where a fingerprint is missing.
    distances: VecDeque<f32>,
    /// The logarithm of the greatest distance at which it may be an encode of one.
    tolerance: f32,
    /// How much its picture has changed since the frame before.
    change: f32,
}

#[derive(Default)]
pub struct Table {
    pub references: VecDeque<Frame>,
    pub distorted: VecDeque<DistortedFrame>,
    last_distorted: Option<Stamp>,
    /// The latest reference pictures, newest first, and the one that the current still scene began with.
    recent: VecDeque<Arc<Signature>>,
    still_since: Option<Arc<Signature>>,
}

pub fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 * 1e-9
}

impl Frame {
    fn new(stamp: Stamp, before: Option<&Stamp>) -> Self {
        let since = before.map(|before| stamp.timing.time.saturating_sub(before.timing.time));
        let period = stamp
            .timing
            .duration
            .map(|duration| duration as i64)
            .or(since)
            .filter(|&period| period > 0);
        Self {
            time: seconds(stamp.timing.time),
            period: period.map_or(USUAL_PERIOD, seconds),
            identity: stamp
                .signature
                .as_ref()
                .map_or(stamp.index, |signature| signature.identity),
            stamp,
        }
    }

    pub fn signature(&self) -> Option<&Signature> {
        self.stamp.signature.as_deref()
    }
}

fn log_distance(distorted: &Frame, reference: &Frame) -> f32 {
    distorted
        .signature()
        .zip(reference.signature())
        .map_or(f32::NAN, |(one, other)| one.distance(other).ln())
}

fn change(one: &Option<Arc<Signature>>, other: &Option<Arc<Signature>>) -> Option<f32> {
    Some(one.as_ref()?.change(other.as_ref()?))
}

impl DistortedFrame {
    pub fn resembles(&self, column: usize) -> bool {
        self.distances[column] <= self.tolerance
    }

    /// A frame that there was no room to read may show anything.
    pub fn may_show(&self, column: usize) -> bool {
        self.resembles(column) || self.distances[column].is_nan()
    }

    /// The first of the references that it is nearest to, if it resembles any.
    pub fn nearest(&self) -> Option<usize> {
        let candidates = self
            .distances
            .iter()
            .enumerate()
            .filter(|&(_, &distance)| distance <= self.tolerance);
        candidates
            .min_by(|one, other| one.1.total_cmp(other.1))
            .map(|(column, _)| column)
    }

    /// A picture that resembles nothing has no preference.
    pub fn costs(&self) -> impl Iterator<Item = f32> {
        let nearest = self.nearest();
        let least = nearest.map_or(self.tolerance, |column| self.distances[column]);

        self.distances
            .iter()
            .enumerate()
            .map(move |(column, distance)| {
                let may_lag = nearest
                    .is_some_and(|nearest| (nearest..=nearest + LAG_FRAMES).contains(&column));
                let excuse = if may_lag { LAG_EXCUSE } else { 0.0 };
                if distance.is_nan() {
                    0.0
                } else {
                    EVIDENCE_WEIGHT * (distance.min(self.tolerance) - least - excuse).max(0.0)
                }
            })
    }
}

impl Table {
    pub fn add_reference(&mut self, stamp: Stamp) {
        let is_still = stamp
            .signature
            .as_ref()
            .is_some_and(|signature| self.continues_still(signature));
        let frame = Frame::new(stamp, self.references.back().map(|last| &last.stamp));
        for row in &mut self.distorted {
            row.distances.push_back(log_distance(&row.frame, &frame));
        }
        self.references.push_back(frame);
        if is_still {
            // A scene shows only after some frames that it has been still.
            let first = self.references.len().saturating_sub(STILL_FRAMES + 1);
            for column in first + 1..self.references.len() {
                self.references[column].identity = self.references[first].identity;
                for row in &mut self.distorted {
                    row.distances[column] = row.distances[first];
                }
            }
        }
    }

    fn continues_still(&mut self, signature: &Arc<Signature>) -> bool {
        let change_since = |frames: usize| Some(signature.change(self.recent.get(frames - 1)?));
        let is_grain = change_since(STILL_FRAMES)
            .zip(change_since(1))
            .is_some_and(|(long, short)| long <= STILL_GROWTH * short);
        let first = self
            .still_since
            .take()
            .or_else(|| self.recent.back().cloned());
        self.still_since =
            first.filter(|first| is_grain && signature.change(first) <= STILL_CHANGE);
        self.recent.push_front(signature.clone());
        self.recent.truncate(STILL_FRAMES);
        self.still_since.is_some()
    }

    pub fn add_distorted(&mut self, stamp: Stamp) {
        let before = self.last_distorted.replace(stamp.clone());
        let frame = Frame::new(stamp, before.as_ref());
        // The frames of a still scene share one distance, so that their grain cannot favour any.
        let mut last = None;
        let distance = |reference: &Frame| match last {
            Some((identity, distance)) if identity == reference.identity => distance,
            _ => {
                let distance = log_distance(&frame, reference);
                last = Some((reference.identity, distance));
                distance
            }
        };
        self.distorted.push_back(DistortedFrame {
            distances: self.references.iter().map(distance).collect(),
            tolerance: frame
                .signature()
                .map_or(0.0, |signature| signature.tolerance().ln()),
            change: before
                .and_then(|before| change(&before.signature, &frame.stamp.signature))
                .unwrap_or(f32::INFINITY),
            frame,
        });
    }

    /// How many of a side's frames, from the oldest on, are old.
    pub fn count_old(&self, side: Side, is_old: impl Fn(&Frame) -> bool) -> usize {
        match side {
            Side::Reference => self
                .references
                .iter()
                .take_while(|frame| is_old(frame))
                .count(),
            Side::Distorted => self
                .distorted
                .iter()
                .take_while(|row| is_old(&row.frame))
                .count(),
        }
    }

    pub fn forget_references(&mut self, count: usize) {
        self.references.drain(..count);
        for row in &mut self.distorted {
            row.distances.drain(..count);
        }
    }

    /// The distorted frame that the newest reference is nearest to, if any resembles it.
    pub fn nearest_to_newest(&self) -> Option<usize> {
        let newest = self.references.len().checked_sub(1)?;
        let candidates = self
            .distorted
            .iter()
            .enumerate()
            .filter(|(_, row)| row.resembles(newest));
        candidates
            .min_by(|one, other| one.1.distances[newest].total_cmp(&other.1.distances[newest]))
            .map(|(row, _)| row)
    }

    /// Between two choices, each a row and a column: how much the reference changed, and how differently the
    /// distorted picture did.
    pub fn motion(&self, ends: [(usize, usize); 2]) -> Option<(f32, f32)> {
        let distorted = ends.map(|(row, _)| self.distorted[row].frame.signature());
        let references = ends.map(|(_, column)| self.references[column].signature());
        let references = [references[0]?, references[1]?];
        Some((
            references[0].change(references[1]),
            Signature::drift([distorted[0]?, distorted[1]?], references),
        ))
    }

    pub fn solve(&self, rows: Range<usize>, anchor: Option<Anchor>) -> Vec<Choice> {
        let column = |frame: &Frame| Column {
            time: frame.time,
            period: frame.period,
            identity: frame.identity,
        };
        let row = |row: &DistortedFrame| viterbi::Row {
            time: row.frame.time,
            costs: row.costs().collect(),
            repeats: self.repeats(row),
        };
        let columns: Vec<_> = self.references.iter().map(column).collect();
        viterbi::solve(
            &columns,
            &self.distorted.range(rows).map(row).collect::<Vec<_>>(),
            anchor,
        )
    }

    fn repeats(&self, row: &DistortedFrame) -> bool {
        let reference_change = |column: usize| {
            change(
                &self.references[column].stamp.signature,
                &self.references.get(column + 1)?.stamp.signature,
            )
        };
        row.nearest()
            .and_then(reference_change)
            .is_some_and(|change| row.change < REPEAT_SHARE * change)
    }
}
