//! How alike two pictures are, by their fingerprints. Every measure is a mean square, in 8-bit levels.

use std::borrow::Cow;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Cells;
use crate::format::Fingerprint;

const CELLS: usize = Fingerprint::CELLS;
const LEVEL: f32 = 256.0;
/// This span of gains is enough for full against limited range.
pub(super) const GAINS: (f32, f32) = (0.8, 1.25);
/// The level that is the same in both ranges.
const RANGE_PIVOT: f32 = 113.0;
/// A chain may also move the brightness, so that counts for little.
const BRIGHTNESS_WEIGHT: f32 = 1.0 / 16.0;
/// Smaller distances are rounding.
const FINEST_DISTANCE: f32 = 0.02;
/// An encode is at most this far from its source: a share of the picture's variance, and some more for flat ones.
const ENCODE_SHARE: f32 = 0.2;
const ENCODE_FLOOR: f32 = 6.0;

#[derive(Clone)]
pub struct Signature {
    /// The fingerprint's cells, less their mean.
    cells: [f32; CELLS],
    mean: f32,
    variance: f32,
    /// A hash, which is the same for equal fingerprints.
    pub identity: u64,
}

/// Keeps several sums, which the compiler puts in vector registers.
fn mean_of(one: &[f32; CELLS], other: &[f32; CELLS], term: impl Fn(f32, f32) -> f32) -> f32 {
    const LANES: usize = 16;
    let mut sums = [0.0; LANES];
    for (one, other) in one
        .as_chunks::<LANES>()
        .0
        .iter()
        .zip(other.as_chunks::<LANES>().0)
    {
        for lane in 0..LANES {
            sums[lane] += term(one[lane], other[lane]);
        }
    }
    sums.iter().sum::<f32>() / CELLS as f32
}

impl From<&Fingerprint> for Signature {
    fn from(fingerprint: &Fingerprint) -> Self {
        let mut signature = Self {
            cells: [0.0; CELLS],
            mean: 0.0,
            variance: 0.0,
            identity: 0,
        };
        signature.update(fingerprint);
        signature
    }
}

impl Signature {
    /// Makes this the signature of another picture.
    pub(super) fn update(&mut self, Fingerprint(cells): &Fingerprint) {
        let mean =
            cells.iter().map(|&cell| u32::from(cell)).sum::<u32>() as f32 / (CELLS as f32 * LEVEL);
        for (ours, &cell) in self.cells.iter_mut().zip(cells) {
            *ours = f32::from(cell) / LEVEL - mean;
        }
        self.variance = mean_of(&self.cells, &self.cells, |cell, _| cell * cell);
        self.mean = mean;
        self.identity = FxBuildHasher.hash_one(cells);
    }

    /// The picture with these cells, in 8-bit levels. It has the identity of this one, which it is made from.
    pub(super) fn with_levels(&self, levels: &[f32; CELLS]) -> Self {
        let mean = mean_of(levels, levels, |level, _| level);
        let cells = levels.map(|level| level - mean);
        Self {
            variance: mean_of(&cells, &cells, |cell, _| cell * cell),
            cells,
            mean,
            identity: self.identity,
        }
    }

    pub(super) fn levels(&self) -> [f32; CELLS] {
        self.cells.map(|cell| cell + self.mean)
    }

    /// The picture with some cells made flat, at the mean of the others. Two such pictures differ only elsewhere.
    pub fn without(&self, left_out: &Cells) -> Cow<'_, Self> {
        if *left_out == Cells::NONE {
            return Cow::Borrowed(self);
        }
        let kept = left_out.0.map(|is_out| f32::from(u8::from(!is_out)));
        let share = mean_of(&kept, &kept, |kept, _| kept).max(f32::MIN_POSITIVE);
        let mean = mean_of(&self.cells, &kept, |cell, kept| cell * kept) / share;
        let cells = std::array::from_fn(|cell| (self.cells[cell] - mean) * kept[cell]);
        Cow::Owned(Self {
            variance: mean_of(&cells, &cells, |cell, _| cell * cell),
            cells,
            mean: self.mean + mean,
            identity: self.identity,
        })
    }

    /// Roughly, the share of the cells that differ by more than `levels`. How far they do has no bearing, so an
    /// overlay adds the same to the misfit with any picture.
    pub(super) fn misfit(&self, other: &Self, levels: f32) -> f32 {
        let brighter = self.mean - other.mean;
        mean_of(&self.cells, &other.cells, |one, other| {
            let square = (one - other + brighter) * (one - other + brighter);
            square / (square + levels * levels)
        })
    }

    pub(super) fn misfit_without(&self, other: &Self, levels: f32, left_out: &Cells) -> f32 {
        let brighter = self.mean - other.mean;
        let kept = left_out.0.map(|is_out| f32::from(u8::from(!is_out)));
        let errors = std::array::from_fn(|cell| {
            (self.cells[cell] - other.cells[cell] + brighter) * kept[cell]
        });
        mean_of(&errors, &errors, |error, _| {
            error * error / (error * error + levels * levels)
        }) / mean_of(&kept, &kept, |kept, _| kept)
    }

    /// What remains between a distorted picture and `reference`, once a change of range is allowed for.
    pub fn distance(&self, reference: &Self) -> f32 {
        let covariance = mean_of(&self.cells, &reference.cells, |one, other| one * other);
        let gain = (covariance / reference.variance.max(FINEST_DISTANCE)).clamp(GAINS.0, GAINS.1);
        let detail = self.variance - 2.0 * gain * covariance + gain * gain * reference.variance;
        let brighter = self.mean - reference.mean;
        let by_range = (gain - 1.0) * (reference.mean - RANGE_PIVOT);
        let unexplained = brighter.abs().min((brighter - by_range).abs());
        detail.max(0.0) + BRIGHTNESS_WEIGHT * unexplained.powi(2) + FINEST_DISTANCE
    }

    /// The greatest [`Self::distance`] at which this may be an encode of a reference.
    pub fn tolerance(&self) -> f32 {
        ENCODE_SHARE * self.variance + ENCODE_FLOOR
    }

    /// The change between two pictures of one stream.
    pub fn change(&self, other: &Self) -> f32 {
        mean_of(&self.cells, &other.cells, |one, other| {
            (one - other).powi(2)
        }) + (self.mean - other.mean).powi(2)
    }

    /// How much the change between two distorted pictures differs from that between their references.
    /// Whatever stays the same, be it a logo or a still background, cancels out.
    pub fn drift(distorted: [&Self; 2], reference: [&Self; 2]) -> f32 {
        let cells =
            |[from, to]: [&Self; 2]| std::array::from_fn(|cell| to.cells[cell] - from.cells[cell]);
        let mean = |[from, to]: [&Self; 2]| to.mean - from.mean;
        mean_of(&cells(distorted), &cells(reference), |one, other| {
            (one - other).powi(2)
        }) + (mean(distorted) - mean(reference)).powi(2)
    }

    /// The share of the picture that is brighter than `level`.
    pub fn share_above(&self, level: f32) -> f32 {
        self.cells
            .iter()
            .filter(|&&cell| cell + self.mean > level)
            .count() as f32
            / CELLS as f32
    }
}
