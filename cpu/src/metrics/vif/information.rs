//! How much of the reference's information one pixel's neighbourhood keeps.

use std::sync::LazyLock;

use vmafcompare_core::metrics::vif::log2::{INPUTS, LOG2_ONE, logarithm};

/// The noise that the viewer adds to both pictures. A reference that varies less than this is flat.
pub(super) const NOISE_VARIANCE: i32 = 2 << 16;
/// It is added to the variance that the gain is divided by.
pub(super) const EPSILON: f64 = 65536.0 * 1e-10;

/// The second central moments around a pixel, or around each of several. None exceeds 2^30 by more than rounding.
#[derive(Clone, Copy)]
pub(super) struct Moments<T> {
    pub variance: T,
    /// It is not negative.
    pub distorted_variance: T,
    pub covariance: T,
}

/// The sums of one scale.
#[derive(Debug, PartialEq)]
pub(super) struct Totals {
    pub flat_pixels: u64,
    /// The distorted picture's variance at the flat pixels.
    pub flat_variance: u64,
    /// The information in the reference at the other pixels.
    pub denominator: u64,
    pub numerators: Vec<Numerator>,
}

/// The information that the distorted picture keeps, if no gain counts for more than the limit.
#[derive(Debug, PartialEq)]
pub(super) struct Numerator {
    pub gain_limit: f64,
    pub sum: u64,
}

impl Totals {
    pub fn new(gain_limits: &[f64]) -> Self {
        let numerator = |&gain_limit| Numerator { gain_limit, sum: 0 };
        Self {
            flat_pixels: 0,
            flat_variance: 0,
            denominator: 0,
            numerators: gain_limits.iter().map(numerator).collect(),
        }
    }

    /// The distorted picture is modelled as the reference times a gain, plus noise.
    pub fn add_pixel(&mut self, moments: Moments<i32>) {
        if moments.variance < NOISE_VARIANCE {
            self.flat_pixels += 1;
            self.flat_variance += moments.distorted_variance as u64;
            return;
        }
        self.denominator += information(moments.variance as u64, 0);
        if moments.covariance <= 0 || moments.distorted_variance == 0 {
            return;
        }
        let variance = f64::from(moments.variance);
        let covariance = f64::from(moments.covariance);
        let gain = covariance / (variance + EPSILON);
        let noise = (f64::from(moments.distorted_variance) - gain * covariance).max(0.0);
        for numerator in &mut self.numerators {
            let gain = gain.min(numerator.gain_limit);
            let signal = gain * gain * variance;
            numerator.sum += information(signal as u64, noise as u64);
        }
    }
}

/// The capacity of a channel that also has the viewer's noise.
fn information(signal: u64, noise: u64) -> u64 {
    let noise = noise + NOISE_VARIANCE as u64;
    log2(signal + noise) - log2(noise)
}

/// The logarithm in steps of 1 / [`LOG2_ONE`], of a value's first 16 bits. It must have that many.
pub(super) fn log2(value: u64) -> u64 {
    static TABLE: LazyLock<Vec<u16>> =
        LazyLock::new(|| (0..INPUTS).map(|input| logarithm(input) as u16).collect());
    let exponent = value.ilog2();
    let mantissa = (value >> (exponent - INPUTS.ilog2())) as u32 - INPUTS;
    u64::from(exponent) * LOG2_ONE as u64 + u64::from(TABLE[mantissa as usize])
}
