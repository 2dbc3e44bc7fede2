//! The frames that the aligner holds, and the distance from each distorted one to each reference.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use crate::Side;

use super::residue::Residue;
use super::scene::{BLEND_FRAMES, STILL_CHANGE, STILL_FRAMES, Scene, SceneWatch};
use super::view::View;
use super::viterbi::{self, Anchor, Choice, Column, JUMP};
use crate::pairing::{Cells, NOISE_LEVELS, Signature, Stamp, covered_cells};

/// The period of a frame that does not say how long it lasts, and follows none.
const USUAL_PERIOD: f64 = 0.04;
/// What a reference costs that is e times as far from the picture as the nearest one.
const EVIDENCE_WEIGHT: f32 = 3.0 * JUMP;
/// An encoder that saves bits lags behind slow motion, so its picture can be a little nearer to earlier frames than to
/// its own. This much of the logarithm is excused in the frames that follow the nearest one.
const LAG_EXCUSE: f32 = 0.2;
const LAG_FRAMES: usize = 4;
/// In a fade or a dissolve it lags so far that this much is excused, either way.
const BLEND_EXCUSE: f32 = 1.8;

/// A picture repeats if it changed by less than this share of what the reference did.
const REPEAT_SHARE: f32 = 0.1;
/// Pictures that are nearer than this are in line.
const NEAR_ENOUGH: f32 = 0.5;

#[derive(Clone)]
pub struct Frame {
    pub stamp: Stamp,
    /// Its signature in the table's view.
    pub picture: Option<Arc<Signature>>,
    /// Its time in seconds, like every time here.
    pub time: f64,
    pub period: f64,
    /// A number that is the same for reference frames that show the same picture.
    identity: u64,
    /// It is a reference frame in what is, or may turn out to be, a fade or a dissolve.
    may_blend: bool,
    /// It is a reference frame in a still scene, or so near one that only a keyframe may have parted them.
    may_be_still: bool,
}

/// A row of the table. The references are its columns.
pub struct DistortedFrame {
    pub frame: Frame,
    /// The logarithm of its distance to each reference, or NaN where a fingerprint is missing.
    distances: VecDeque<f32>,
    /// The logarithm of the greatest distance at which it may be an encode of one.
    tolerance: f32,
    /// The cells that no distance counts: those that are ignored, and those in which an overlay covers it.
    left_out: Cells,
    /// Its least misfit with any reference. The overlay is what that reference lacks.
    least_misfit: f32,
    /// The signature of the frame before, as it came and as it is compared.
    before: Option<Arc<Signature>>,
    picture_before: Option<Arc<Signature>>,
    /// How much its picture has changed since then.
    change: f32,
}

pub struct Table {
    pub view: View,
    ignored: Cells,
    residue: Residue,
    pub references: VecDeque<Frame>,
    pub distorted: VecDeque<DistortedFrame>,
    last_distorted: Option<Stamp>,
    scenes: SceneWatch,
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
            picture: None,
            time: seconds(stamp.timing.time),
            period: period.map_or(USUAL_PERIOD, seconds),
            identity: stamp
                .signature
                .as_ref()
                .map_or(stamp.index, |signature| signature.identity),
            may_blend: false,
            may_be_still: false,
            stamp,
        }
    }

    pub fn as_it_came(&self) -> Option<&Signature> {
        self.stamp.signature.as_deref()
    }

    fn without(&self, left_out: &Cells) -> Option<Cow<'_, Signature>> {
        Some(self.picture.as_ref()?.without(left_out))
    }
}

/// The logarithm of the distance, or NaN if a fingerprint is missing.
fn log_distance(picture: Option<&Signature>, reference: &Frame, left_out: &Cells) -> f32 {
    let pictures = picture.zip(reference.without(left_out));
    pictures.map_or(f32::NAN, |(one, other)| one.distance(&other).ln())
}

impl DistortedFrame {
    fn new(
        frame: Frame,
        picture_before: Option<Arc<Signature>>,
        before: Option<Arc<Signature>>,
    ) -> Self {
        Self {
            frame,
            distances: VecDeque::new(),
            tolerance: 0.0,
            left_out: Cells::NONE,
            least_misfit: f32::INFINITY,
            before,
            picture_before,
            change: f32::INFINITY,
        }
    }

    /// Adds the distances that it lacks. If a new reference fits best, it tells the overlay, and all are taken afresh.
    fn measure(&mut self, references: &VecDeque<Frame>, view: View, ignored: Cells) {
        if let Some(ours) = &self.frame.picture {
            let new = references
                .range(self.distances.len()..)
                .filter_map(|of| of.picture.as_deref());
            let fits = new.map(|theirs| (ours.misfit(theirs, NOISE_LEVELS), theirs));
            let best = fits.min_by(|one, other| one.0.total_cmp(&other.0));
            let mut left_out = self.left_out | ignored;
            if let Some((misfit, theirs)) = best.filter(|best| best.0 < self.least_misfit) {
                self.least_misfit = misfit;
                left_out = covered_cells(ours, theirs, &ignored, view.allowance()) | ignored;
            }
            if left_out != self.left_out || self.distances.is_empty() {
                self.left_out = left_out;
                self.distances.clear();
                let ours = ours.without(&left_out);
                self.tolerance = ours.tolerance().ln();
                self.change = self
                    .picture_before
                    .as_ref()
                    .map_or(f32::INFINITY, |of| of.without(&left_out).change(&ours));
            }
        }
        let ours = self.frame.without(&self.left_out);
        for column in self.distances.len()..references.len() {
            // The frames of a still scene share one distance, so that their grain cannot favour any.
            let is_same =
                column > 0 && references[column - 1].identity == references[column].identity;
            self.distances.push_back(if is_same {
                self.distances[column - 1]
            } else {
                log_distance(ours.as_deref(), &references[column], &self.left_out)
            });
        }
    }

    /// How much its picture differs from another row's, apart from their overlays.
    pub fn change_to(&self, other: &Self) -> Option<f32> {
        let left_out = self.left_out | other.left_out;
        Some(
            self.frame
                .without(&left_out)?
                .change(&*other.frame.without(&left_out)?),
        )
    }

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

    /// Whether it is nearest to the last step of a fade into a still picture. An encoder may never take that step.
    fn ends_blend(&self, references: &VecDeque<Frame>) -> bool {
        self.nearest().is_some_and(|column| {
            let identity = |ahead: usize| Some(references.get(column + ahead)?.identity);
            let is_last = identity(0) != identity(1) && identity(1) == identity(2);
            references[column].may_blend && is_last
        })
    }

    /// A picture that resembles nothing has no preference.
    pub fn costs(&self, references: &VecDeque<Frame>) -> impl Iterator<Item = f32> {
        let nearest = self.nearest();
        let least = nearest.map_or(self.tolerance, |column| self.distances[column]);
        let is_near_blend = nearest.is_some_and(|column| references[column].may_blend);
        let ends_blend = self.ends_blend(references);
        let columns = self.distances.iter().zip(references).enumerate();
        columns.map(move |(column, (&distance, reference))| {
            let may_lag =
                nearest.is_some_and(|nearest| (nearest..=nearest + LAG_FRAMES).contains(&column));
            let may_blend = is_near_blend || reference.may_blend;
            let excuse = if may_blend && self.resembles(column) || may_lag && ends_blend {
                BLEND_EXCUSE
            } else if may_lag {
                LAG_EXCUSE
            } else {
                0.0
            };
            if distance.is_nan() {
                0.0
            } else {
                EVIDENCE_WEIGHT * (distance.min(self.tolerance) - least - excuse).max(0.0)
            }
        })
    }
}

impl Table {
    pub fn new() -> Self {
        Self {
            view: View::AS_IS,
            ignored: Cells::NONE,
            residue: Residue::NONE,
            references: VecDeque::new(),
            distorted: VecDeque::new(),
            last_distorted: None,
            scenes: SceneWatch::default(),
        }
    }

    /// The cells that count for no frame.
    pub fn left_out(&self) -> Cells {
        if self.view == View::AS_IS {
            self.ignored
        } else {
            self.ignored | self.view.margin()
        }
    }

    pub fn ignore(&mut self, cells: Cells) {
        if std::mem::replace(&mut self.ignored, cells) != cells {
            self.set_view(self.view);
        }
    }

    pub fn set_view(&mut self, view: View) {
        self.view = view;
        for frame in &mut self.references {
            frame.picture = frame
                .stamp
                .signature
                .as_ref()
                .map(|of| view.show(Side::Reference, of));
        }
        self.residue = Residue::NONE;
        self.measure_afresh();
        // The partner of a row that is nearest to either end may not be in the table.
        let inner = 1..self.references.len().saturating_sub(1);
        let nearest = self
            .distorted
            .iter()
            .map(DistortedFrame::nearest)
            .enumerate();
        let pairs = Vec::from_iter(
            nearest
                .filter_map(|(row, column)| Some((row, column.filter(|of| inner.contains(of))?))),
        );
        for &(row, column) in &pairs {
            self.learn(row, column, pairs.len().max(Residue::MIN_PAIRS));
        }
        self.measure_afresh();
    }

    fn measure_afresh(&mut self) {
        for row in std::mem::take(&mut self.distorted) {
            self.add_row(row.frame, row.before);
        }
    }

    fn add_row(&mut self, mut frame: Frame, before: Option<Arc<Signature>>) {
        frame.picture = frame.stamp.signature.as_ref().map(|of| self.corrected(of));
        let mut row =
            DistortedFrame::new(frame, before.as_ref().map(|of| self.corrected(of)), before);
        row.measure(&self.references, self.view, self.left_out());
        self.distorted.push_back(row);
    }

    /// A distorted picture as it is compared.
    fn corrected(&self, picture: &Arc<Signature>) -> Arc<Signature> {
        if self.view == View::AS_IS {
            return picture.clone();
        }
        Arc::new(
            self.residue
                .taken_from(&self.view.show(Side::Distorted, picture)),
        )
    }

    /// Takes a row and a column for a match, as one of this many `pairs` that the residue is the mean of.
    pub fn learn(&mut self, row: usize, column: usize, pairs: usize) {
        let row = &self.distorted[row];
        if self.view != View::AS_IS
            && let Some((ours, theirs)) = row
                .frame
                .picture
                .as_ref()
                .zip(self.references[column].picture.as_ref())
        {
            self.residue.add(ours, theirs, &row.left_out, pairs);
        }
    }

    /// Whether the newest row is so near to a reference, with nothing left out, that no other view could do better.
    pub fn matches_as_is(&self) -> bool {
        let is_near = |row: &DistortedFrame| {
            row.left_out == self.ignored
                && row
                    .distances
                    .iter()
                    .any(|distance| distance.exp() < NEAR_ENOUGH)
        };
        self.view == View::AS_IS && self.distorted.back().is_some_and(is_near)
    }

    pub fn add_reference(&mut self, stamp: Stamp) {
        let signature = stamp.signature.as_ref();
        let scene = signature.map_or(Scene::default(), |of| self.scenes.examine(of));
        let before = self.references.back().map(|last| &last.stamp);
        let mut frame = Frame::new(stamp, before);
        frame.may_be_still = scene.follows_still;
        frame.picture =
            (frame.stamp.signature.as_ref()).map(|of| self.view.show(Side::Reference, of));
        self.references.push_back(frame);
        let left_out = self.left_out();
        for row in &mut self.distorted {
            row.measure(&self.references, self.view, left_out);
        }
        let blending = if scene.is_blend {
            2 * BLEND_FRAMES + 1
        } else {
            scene.follows_still.into()
        };
        for frame in self.references.iter_mut().rev().take(blending) {
            frame.may_blend = true;
        }
        if scene.is_still {
            for frame in self.references.iter_mut().rev().take(2 * STILL_FRAMES) {
                frame.may_be_still = true;
            }
            let first = self.references.len().saturating_sub(STILL_FRAMES + 1);
            for column in first + 1..self.references.len() {
                self.references[column].identity = self.references[first].identity;
                for row in &mut self.distorted {
                    row.distances[column] = row.distances[first];
                }
            }
        }
    }

    pub fn add_distorted(&mut self, stamp: Stamp) {
        let before = self.last_distorted.replace(stamp.clone());
        let frame = Frame::new(stamp, before.as_ref());
        self.add_row(frame, before.and_then(|of| of.signature));
    }

    pub fn newest(&self, side: Side) -> Option<&Frame> {
        match side {
            Side::Reference => self.references.back(),
            Side::Distorted => Some(&self.distorted.back()?.frame),
        }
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
        let [first, last] = ends.map(|(row, _)| &self.distorted[row]);
        let left_out = first.left_out | last.left_out;
        let [from, to] = [first, last].map(|row| row.frame.without(&left_out));
        let [due_from, due_to] = ends.map(|(_, column)| self.references[column].without(&left_out));
        let due = [due_from.as_deref()?, due_to.as_deref()?];
        Some((
            due[0].change(due[1]),
            Signature::drift([from.as_deref()?, to.as_deref()?], due),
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
            costs: row.costs(&self.references).collect(),
            repeats: self.repeats(row) && !row.ends_blend(&self.references),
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
            let next = self.references.get(column + 1)?;
            let nearest = self.references[column].without(&row.left_out)?;
            let change = nearest.change(&*next.without(&row.left_out)?);
            // An encoder leaves out a still scene's grain, and that is no repeat.
            let is_grain = next.may_be_still && change <= STILL_CHANGE;
            (!is_grain).then_some(change)
        };
        row.nearest()
            .and_then(reference_change)
            .is_some_and(|change| row.change < REPEAT_SHARE * change)
    }
}
