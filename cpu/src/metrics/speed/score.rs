//! The blocks' entropies, and the weighted differences between the two pictures'.

use std::f64::consts::{E, FRAC_1_SQRT_2, LOG2_E, TAU};

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::speed::Weighting;

use super::Model;
use crate::scratch::Scratch;
use crate::simd::{Vectors, vectorise_loops};

/// The statistics of one plane's blocks.
pub(super) struct Blocks<'a> {
    variances: &'a [f32],
    entropies: &'a [f32],
}

impl<'a> Blocks<'a> {
    pub fn new(
        vectors: Option<Vectors>,
        model: &Model<'a>,
        neural_noise: f32,
        scratch: &'a Scratch,
    ) -> Self {
        let entropies = scratch.zeroed::<f32>(model.variances.len());
        let unit_entropy = (TAU * E).log2();
        vectorise_loops!(vectors, {
            for eigenvalue in model.eigenvalues {
                for (entropy, variance) in entropies.iter_mut().zip(model.variances) {
                    let power = eigenvalue * variance + neural_noise;
                    *entropy = (f64::from(*entropy) + (log2(power) + unit_entropy)) as f32;
                }
            }
        });
        Self {
            variances: model.variances,
            entropies,
        }
    }
}

/// As near as a double gets, in a form that the compiler vectorises. It is NaN unless `value` is positive and normal.
#[inline(always)]
fn log2(value: f32) -> f64 {
    const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    const SERIES_TERMS: u32 = 10;

    // With the mantissa m within a factor of root 2 of one, ln m = 2 atanh((m - 1) / (m + 1)) converges fast.
    let bits = value.abs().to_bits() as i32;
    let exponent = (bits - (FRAC_1_SQRT_2 as f32).to_bits() as i32) >> FRACTION_BITS;
    let mantissa = f32::from_bits((bits - (exponent << FRACTION_BITS)) as u32);
    let is_valid = (f32::MIN_POSITIVE..=f32::MAX).contains(&value);
    let mantissa = f64::from(if is_valid { mantissa } else { f32::NAN });
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let coefficient = |term: u32| 2.0 * LOG2_E / f64::from(2 * term + 1);
    let mut series = coefficient(SERIES_TERMS - 1);
    for term in (0..SERIES_TERMS - 1).rev() {
        series = series * (ratio * ratio) + coefficient(term);
    }
    f64::from(exponent) + ratio * series
}

/// One sum of floats, in the blocks' order. A block counts unless both of its entropies are too low to be seen.
pub(super) fn total_difference(blocks: &PerSide<Blocks>, weighting: Weighting) -> f32 {
    let mut total = 0.0;
    for block in 0..blocks.reference.variances.len() {
        let entropies = blocks.as_ref().map(|blocks| blocks.entropies[block]);
        let mut both = entropies.into_iter();
        if both.all(|entropy| entropy < weighting.visible_entropy) {
            continue;
        }
        let variances = blocks.as_ref().map(|blocks| blocks.variances[block]);
        let gains = one_plus_variances(variances, weighting.mode);
        let weighted =
            PerSide::from_fn(|side| (f64::from(entropies[side]) * gains[side].log2()) as f32);
        total += (weighted.reference - weighted.distorted).abs();
    }
    total
}

/// One plus the variance that weights each picture's entropy, under a `speed_weight_var_mode`.
///
/// libvmaf adds one to a blend in doubles but to a lone variance in floats, so under a blend even identical
/// pictures differ a little.
fn one_plus_variances(variances: PerSide<f32>, mode: u32) -> PerSide<f64> {
    let own = variances.map(|variance| f64::from(1.0 + variance));
    let mean = 1.0 + f64::from(variances.reference + variances.distorted) / 2.0;
    let mostly = |more: f32, less: f32| 1.0 + (0.75 * f64::from(more) + 0.25 * f64::from(less));
    let (reference, distorted) = match mode {
        0 => (own.reference, own.distorted),
        1 => (own.reference, own.reference),
        2 => (own.distorted, own.distorted),
        3 => (mean, mean),
        4 => (own.reference, mean),
        5 => (
            own.reference,
            mostly(variances.reference, variances.distorted),
        ),
        _ => (
            own.reference,
            mostly(variances.distorted, variances.reference),
        ),
    };
    PerSide {
        reference,
        distorted,
    }
}
