//! A window's luminance, contrast and structure, from its moments.

use vmafcompare_core::PerSide;
use vmafcompare_core::Side::{self, Distorted, Reference};
use vmafcompare_core::metrics::ssim::{Needed, TERMS};

use super::exact::Grid;
use crate::simd::real::Single;

/// These steady the ratios where their terms are small. They are what floats make of the paper's formulas.
const LUMINANCE_FLOOR: f64 = ((0.01f32 * 255.0) * (0.01 * 255.0)) as f64;
const CONTRAST_FLOOR: f64 = ((0.03f32 * 255.0) * (0.03 * 255.0)) as f64;
const STRUCTURE_FLOOR: f64 = CONTRAST_FLOOR / 2.0;

/// What a window takes the weighted mean of.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    Sample(Side),
    Product(Side, Side),
}

pub(super) const MOMENTS: usize = 5;

impl Moment {
    pub const ALL: [Self; MOMENTS] = [
        Self::Sample(Reference),
        Self::Sample(Distorted),
        Self::Product(Reference, Reference),
        Self::Product(Distorted, Distorted),
        Self::Product(Reference, Distorted),
    ];

    pub fn grid(self) -> Grid {
        match self {
            Self::Sample(_) => Grid::SAMPLES,
            Self::Product(..) => Grid::PRODUCTS,
        }
    }

    pub fn of(self, samples: PerSide<f32>) -> f32 {
        match self {
            Self::Sample(side) => samples[side],
            Self::Product(one, other) => samples[one] * samples[other],
        }
    }
}

/// SSIM, luminance, contrast and structure. Floats and doubles are mixed as in libvmaf, since that decides whether
/// identical pictures score infinite decibels.
#[inline(always)]
pub(super) fn window_terms<F: Single>(moments: [F; MOMENTS]) -> [F::Double; TERMS] {
    let [
        reference,
        distorted,
        reference_square,
        distorted_square,
        product,
    ] = moments;
    let reference_variance = (reference_square - reference * reference).max(0.0);
    let distorted_variance = (distorted_square - distorted * distorted).max(0.0);
    let deviations = (reference_variance * distorted_variance).sqrt();
    let covariance = product - reference * distorted;
    // Beside a flat window, libvmaf takes a negative covariance for a rounding error.
    let covariance = deviations.if_above(0.0, covariance, covariance.max(0.0));
    let luminance = ratio(
        reference.widen() * distorted.widen(),
        reference * reference + distorted * distorted,
        LUMINANCE_FLOOR,
    );
    let contrast = ratio(
        deviations.widen(),
        reference_variance + distorted_variance,
        CONTRAST_FLOOR,
    );
    let structure = ((covariance + STRUCTURE_FLOOR) / (deviations + STRUCTURE_FLOOR)).widen();
    [
        luminance * contrast * structure,
        luminance,
        contrast,
        structure,
    ]
}

/// (2ab + floor) / (a² + b² + floor).
#[inline(always)]
fn ratio<F: Single>(product: F::Double, squares: F, floor: f64) -> F::Double {
    (product * 2.0 + floor) / (squares + floor).widen()
}

/// Whether each of the terms is summed.
#[inline(always)]
pub(super) fn summed(needed: Needed) -> [bool; TERMS] {
    match needed {
        Needed::Ssim => [true, false, false, false],
        Needed::ContrastAndStructure => [false, false, true, true],
        Needed::All => [true; TERMS],
    }
}
