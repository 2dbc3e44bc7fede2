//! The options that act on a pixel's information.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};

use super::{GAIN_LIMIT, NEURAL_NOISE};
use crate::metrics::Feature;
use crate::metrics::wide::wide;

const PEAK_SQUARED: f64 = 255.0 * 255.0;
/// Dividing by much less would overflow the kernel's pairs of floats.
const LEAST_NOISE: f64 = 1e-20;

/// Mirrors `Viewer` in information.glsl.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(super) struct Viewer {
    /// A double, as the sum of two floats.
    noise: [f32; 2],
    /// The first float that is not below the noise.
    flat_below: f32,
    /// What distorted variance costs where the reference is flat.
    flat_penalty: f32,
    gain_limit: f32,
}

impl Viewer {
    pub fn new(feature: &Feature) -> Result<Self> {
        let noise = feature.number(&NEURAL_NOISE);
        ensure!(
            noise == 0.0 || noise >= LEAST_NOISE,
            "{} is 0 or at least {LEAST_NOISE:e}, not {noise:e}",
            NEURAL_NOISE.name
        );
        let [high, low] = wide(noise);
        Ok(Self {
            noise: [high, low],
            flat_below: if low > 0.0 {
                f32::from_bits(high.to_bits() + 1)
            } else {
                high
            },
            flat_penalty: (f64::from(high * high) / PEAK_SQUARED) as f32,
            gain_limit: feature.number(&GAIN_LIMIT) as f32,
        })
    }
}
