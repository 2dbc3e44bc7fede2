//! How alike two pictures are, by their fingerprints. Every measure is a mean square, in 8-bit levels.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::format::Fingerprint;

const CELLS: usize = Fingerprint::CELLS;
const LEVEL: f32 = 256.0;
/// This span of gains is enough for full against limited range.
const GAINS: (f32, f32) = (0.8, 1.25);
/// A wrong range also moves the brightness, so that counts for little.
const BRIGHTNESS_WEIGHT: f32 = 1.0 / 16.0;
/// Smaller distances are rounding.
const FINEST_DISTANCE: f32 = 0.02;
/// An encode is at most this far from its source: a share of the picture's variance, and some more for flat ones.
const ENCODE_SHARE: f32 = 0.2;
const ENCODE_FLOOR: f32 = 6.0;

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

    /// What remains between a distorted picture and `reference`, once a change of range is allowed for.
    pub fn distance(&self, reference: &Self) -> f32 {
        let covariance = mean_of(&self.cells, &reference.cells, |one, other| one * other);
        let gain = (covariance / reference.variance.max(FINEST_DISTANCE)).clamp(GAINS.0, GAINS.1);
        let detail = self.variance - 2.0 * gain * covariance + gain * gain * reference.variance;
        detail.max(0.0) + BRIGHTNESS_WEIGHT * (self.mean - reference.mean).powi(2) + FINEST_DISTANCE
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
