//! How much error the eye misses in a block.

use std::array::from_fn;

use vmafcompare_core::metrics::psnr_hvs::weights;

use super::SIDE;

pub(super) const QUADRANT_SIDE: usize = SIDE / 2;
pub(super) const QUADRANT_SAMPLES: usize = QUADRANT_SIDE * QUADRANT_SIDE;
pub(super) const BLOCK_SAMPLES: usize = SIDE * SIDE;
/// Turns the ratio of two spreads, each times its number of samples, into that of their unbiased estimates.
pub(super) const UNBIAS: f32 = (BLOCK_SAMPLES - 1) as f32 / (QUADRANT_SAMPLES - 1) as f32;
/// The mask for each unit of the root of a block's masking energy.
pub(super) const MASK_SCALE: f32 = 1.0 / 32.0;

/// How the eye takes a coefficient, and likewise its mirror image across the block's diagonal.
#[derive(Clone, Copy)]
pub(super) struct Frequency {
    /// The power of a squared coefficient to mask errors.
    pub masking: f32,
    /// How far its own error can be masked.
    pub maskable: f32,
    /// The weight of a squared error.
    pub visibility: f32,
}

/// By row and column. Kernels read only the diagonal and what is left of it, and add in that order.
pub(super) struct Frequencies(pub [[Frequency; SIDE]; SIDE]);

impl Frequencies {
    pub fn new(component: usize) -> Self {
        let weights = weights(component);
        Self(from_fn(|row| {
            from_fn(|column| {
                let weight = weights[row * SIDE + column];
                Frequency {
                    masking: weight.masking,
                    maskable: weight.maskable,
                    visibility: weight.csf * weight.csf,
                }
            })
        }))
    }
}
