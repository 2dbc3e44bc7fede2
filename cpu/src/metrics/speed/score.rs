//! The blocks' entropies, and the weighted differences between the two pictures'.

use std::f64::consts::{E, TAU};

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
                    let power = f64::from(eigenvalue * variance + neural_noise);
                    *entropy = (f64::from(*entropy) + (power.log2() + unit_entropy)) as f32;
                }
            }
        });
        Self {
            variances: model.variances,
            entropies,
        }
    }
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
