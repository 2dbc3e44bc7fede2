//! The options that act on a pixel's information.

use super::{GAIN_LIMIT, NEURAL_NOISE};
use crate::metrics::Feature;
use crate::refusal::{Checked, require};

const PEAK_SQUARED: f64 = 255.0 * 255.0;
/// Dividing by much less would overflow the pairs of floats that stand in for doubles on a GPU.
const MIN_NOISE: f64 = 1e-20;

#[derive(Clone, Copy, PartialEq)]
pub struct Viewer {
    /// The variance of the neural noise.
    pub noise: f64,
    /// What distorted variance costs where the reference is flat.
    pub flat_penalty: f32,
    pub gain_limit: f32,
}

impl Viewer {
    pub(super) fn new(feature: &Feature) -> Checked<Self> {
        let noise = feature.number(&NEURAL_NOISE);
        require!(
            noise == 0.0 || noise >= MIN_NOISE,
            "{} is 0 or at least {MIN_NOISE:e}, not {noise:e}",
            NEURAL_NOISE.name
        );
        let single = noise as f32;
        Ok(Self {
            noise,
            flat_penalty: (f64::from(single * single) / PEAK_SQUARED) as f32,
            gain_limit: feature.number(&GAIN_LIMIT) as f32,
        })
    }
}
