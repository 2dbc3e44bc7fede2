//! The frames that the aligner holds, and the distance from each distorted one to each reference.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::lattice::{self, Anchor, Choice, Column, JUMP};
use crate::pairing::{Likeness, Stamp};

/// For a frame that does not say how long it lasts, and follows none.
const USUAL_PERIOD: f64 = 0.04;
/// An encoder that saves bits lags behind slow motion, so a slightly better match means nothing.
const DEAD_ZONE: f32 = 0.1;
/// Of a reference frame that there was no room to read.
const UNSEEN_COST: f32 = 0.5 * JUMP;
/// A picture repeats if it changed by less than this share of what the reference did.
const REPEAT_SHARE: f32 = 0.2;

pub struct Frame {
    pub stamp: Stamp,
    /// In seconds, like every time here.
    pub time: f64,
    pub period: f64,
}

pub struct Distorted {
    pub frame: Frame,
    /// The logarithm of its distance to each reference. NaN where a fingerprint is missing.
    distances: VecDeque<f32>,
    /// The logarithm of the greatest distance at which it may be an encode of one.
    tolerance: f32,
    /// Since the frame before.
    change: f32,
}

#[derive(Default)]
pub struct Table {
    pub references: VecDeque<Frame>,
    pub distorted: VecDeque<Distorted>,
    last_distorted: Option<Stamp>,
}

pub fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 * 1e-9
}

impl Frame {
    fn new(stamp: Stamp, before: Option<&Stamp>) -> Self {
        let since = before.map(|before| stamp.timing.time.saturating_sub(before.timing.time));
        let period = stamp.timing.duration.map(|duration| duration as i64).or(since).filter(|&period| period > 0);
        Self { time: seconds(stamp.timing.time), period: period.map_or(USUAL_PERIOD, seconds), stamp }
    }

    pub fn likeness(&self) -> Option<&Likeness> {
        self.stamp.likeness.as_deref()
    }
}

fn log_distance(distorted: &Frame, reference: &Frame) -> f32 {
    distorted.likeness().zip(reference.likeness()).map_or(f32::NAN, |(one, other)| one.distance(other).ln())
}

fn change(one: &Option<Arc<Likeness>>, other: &Option<Arc<Likeness>>) -> Option<f32> {
    Some(one.as_ref()?.change(other.as_ref()?))
}

impl Distorted {
    pub fn resembles(&self, column: usize) -> bool {
        self.distances[column] <= self.tolerance
    }

    /// The first of the references that it is nearest to, if it resembles any.
    pub fn nearest(&self) -> Option<usize> {
        let candidates = self.distances.iter().enumerate().filter(|&(_, &distance)| distance <= self.tolerance);
        candidates.min_by(|one, other| one.1.total_cmp(other.1)).map(|(column, _)| column)
    }

    /// A picture that resembles nothing has no preference.
    pub fn costs(&self) -> impl Iterator<Item = f32> {
        let least = self.nearest().map_or(self.tolerance, |column| self.distances[column]);
        self.distances.iter().map(move |distance| match distance.is_nan() {
            true => UNSEEN_COST,
            false => (distance.min(self.tolerance) - least - DEAD_ZONE).max(0.0),
        })
    }
}

impl Table {
    pub fn add_reference(&mut self, stamp: Stamp) {
        let frame = Frame::new(stamp, self.references.back().map(|last| &last.stamp));
        self.distorted.iter_mut().for_each(|row| row.distances.push_back(log_distance(&row.frame, &frame)));
        self.references.push_back(frame);
    }

    pub fn add_distorted(&mut self, stamp: Stamp) {
        let before = self.last_distorted.replace(stamp.clone());
        let frame = Frame::new(stamp, before.as_ref());
        self.distorted.push_back(Distorted {
            distances: self.references.iter().map(|reference| log_distance(&frame, reference)).collect(),
            tolerance: frame.likeness().map_or(0.0, |likeness| likeness.tolerance().ln()),
            change: before.and_then(|before| change(&before.likeness, &frame.stamp.likeness)).unwrap_or(f32::INFINITY),
            frame,
        });
    }

    pub fn forget_references(&mut self, count: usize) {
        self.references.drain(..count);
        self.distorted.iter_mut().for_each(|row| drop(row.distances.drain(..count)));
    }

    /// The distorted frame that the newest reference is nearest to, if any resembles it.
    pub fn nearest_to_newest(&self) -> Option<usize> {
        let newest = self.references.len().checked_sub(1)?;
        let candidates = self.distorted.iter().enumerate().filter(|(_, row)| row.resembles(newest));
        candidates
            .min_by(|one, other| one.1.distances[newest].total_cmp(&other.1.distances[newest]))
            .map(|(row, _)| row)
    }

    /// Between two choices, each a row and a column: how much the reference changed, and how differently the
    /// distorted picture did.
    pub fn motion(&self, ends: [(usize, usize); 2]) -> Option<(f32, f32)> {
        let distorted = ends.map(|(row, _)| self.distorted[row].frame.likeness());
        let references = ends.map(|(_, column)| self.references[column].likeness());
        let references = [references[0]?, references[1]?];
        Some((references[0].change(references[1]), Likeness::drift([distorted[0]?, distorted[1]?], references)))
    }

    pub fn solve(&self, rows: Range<usize>, anchor: Option<Anchor>) -> Vec<Choice> {
        let column = |frame: &Frame| Column {
            time: frame.time,
            period: frame.period,
            identity: frame.likeness().map_or(frame.stamp.index, |likeness| likeness.identity),
        };
        let row = |row: &Distorted| lattice::Row {
            time: row.frame.time,
            costs: row.costs().collect(),
            repeats: self.repeats(row),
        };
        let columns: Vec<_> = self.references.iter().map(column).collect();
        lattice::solve(&columns, &self.distorted.range(rows).map(row).collect::<Vec<_>>(), anchor)
    }

    fn repeats(&self, row: &Distorted) -> bool {
        let reference_change = |column: usize| {
            change(&self.references[column].stamp.likeness, &self.references.get(column + 1)?.stamp.likeness)
        };
        row.nearest().and_then(reference_change).is_some_and(|change| row.change < REPEAT_SHARE * change)
    }
}
