//! A window's luminance, contrast and structure, from its moments.

use vmafcompare_core::PerSide;
use vmafcompare_core::Side::{self, Distorted, Reference};
use vmafcompare_core::metrics::ssim::{Needed, TERMS};

use super::exact::Grid;

/// These steady the ratios where their terms are small.
const LUMINANCE_FLOOR: f32 = (0.01 * 255.0) * (0.01 * 255.0);
const CONTRAST_FLOOR: f32 = (0.03 * 255.0) * (0.03 * 255.0);
const STRUCTURE_FLOOR: f32 = CONTRAST_FLOOR / 2.0;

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

/// Each term's total down each column of windows. Adding columns apart keeps the order of the additions the same
/// for vectors of any width.
pub(super) type ColumnTotals<'a> = [&'a mut [f64]; TERMS];

/// Adds a row of windows to their columns' totals. The compiler makes vector code of this.
#[inline(always)]
pub(super) fn add_row(needed: Needed, moments: [&[f32]; MOMENTS], totals: ColumnTotals) {
    let [ssim, luminance, contrast, structure] = totals;
    match needed {
        Needed::Ssim => add_terms(moments, [ssim], [0]),
        Needed::ContrastAndStructure => add_terms(moments, [contrast, structure], [2, 3]),
        Needed::All => add_terms(
            moments,
            [ssim, luminance, contrast, structure],
            [0, 1, 2, 3],
        ),
    }
}

/// `chosen` has the position among the terms of each of `totals`.
#[inline(always)]
fn add_terms<const COUNT: usize>(
    moments: [&[f32]; MOMENTS],
    totals: [&mut [f64]; COUNT],
    chosen: [usize; COUNT],
) {
    let columns = totals[0].len();
    let moments = moments.map(|row| &row[..columns]);
    let mut totals = totals.map(|row| &mut row[..columns]);
    for x in 0..columns {
        let terms = window_terms(moments.map(|row| row[x]));
        for (totals, term) in totals.iter_mut().zip(chosen) {
            totals[x] += terms[term];
        }
    }
}

/// Floats and doubles are mixed as in libvmaf, since that decides whether identical pictures score infinite decibels.
#[inline(always)]
fn window_terms(moments: [f32; MOMENTS]) -> [f64; TERMS] {
    let [
        reference,
        distorted,
        reference_square,
        distorted_square,
        product,
    ] = moments;
    let reference_variance = at_least_zero(reference_square - reference * reference);
    let distorted_variance = at_least_zero(distorted_square - distorted * distorted);
    let deviations = (reference_variance * distorted_variance).sqrt();
    let mut covariance = product - reference * distorted;
    if deviations == 0.0 {
        // Beside a flat window, libvmaf takes a negative covariance for a rounding error.
        covariance = at_least_zero(covariance);
    }
    let luminance = ratio(
        f64::from(reference) * f64::from(distorted),
        reference * reference + distorted * distorted,
        LUMINANCE_FLOOR,
    );
    let contrast = ratio(
        deviations.into(),
        reference_variance + distorted_variance,
        CONTRAST_FLOOR,
    );
    let structure = f64::from((covariance + STRUCTURE_FLOOR) / (deviations + STRUCTURE_FLOOR));
    [
        luminance * contrast * structure,
        luminance,
        contrast,
        structure,
    ]
}

/// (2ab + floor) / (a² + b² + floor).
#[inline(always)]
fn ratio(product: f64, squares: f32, floor: f32) -> f64 {
    (2.0 * product + f64::from(floor)) / f64::from(squares + floor)
}

/// Unlike `max`, which must mind NaN, this is one instruction.
#[inline(always)]
fn at_least_zero(value: f32) -> f32 {
    if value > 0.0 { value } else { 0.0 }
}
