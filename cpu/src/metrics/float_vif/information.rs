//! A pixel's information, from the moments of its neighbourhood.

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::float_vif::Viewer;

/// They are the local means of the reference, of the distorted picture, of their squares and of their product.
pub(super) const MOMENTS: usize = 5;
const TINY_VARIANCE: f32 = 1e-10;

const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: i32 = f32::MAX_EXP - 1;
/// libvmaf's polynomial for log2(1 + x) / x between 0 and 1. The highest power comes first.
const LOG2_COEFFICIENTS: [f64; 8] = [
    -0.012671635276421,
    0.064841182402670,
    -0.157048836463065,
    0.257167726303123,
    -0.353800560300520,
    0.480131410397451,
    -0.721314327952201,
    1.442694803896991,
];

/// Finds the information that each pixel of the distorted picture keeps, and what the reference has there.
#[inline(always)]
pub(super) fn measure_row(
    viewer: Viewer,
    moments: [&[f32]; MOMENTS],
    kept: &mut [f32],
    available: &mut [f32],
) {
    let width = kept.len();
    let available = &mut available[..width];
    let reference = &moments[0][..width];
    let distorted = &moments[1][..width];
    let reference_square = &moments[2][..width];
    let distorted_square = &moments[3][..width];
    let product = &moments[4][..width];
    for x in 0..width {
        let variances = PerSide {
            reference: reference_square[x] - reference[x] * reference[x],
            distorted: distorted_square[x] - distorted[x] * distorted[x],
        };
        let covariance = product[x] - reference[x] * distorted[x];
        [kept[x], available[x]] = information(viewer, variances, covariance);
    }
}

#[inline(always)]
fn information(viewer: Viewer, variances: PerSide<f32>, covariance: f32) -> [f32; 2] {
    let reference_varies = variances.reference >= TINY_VARIANCE;
    let variance = if reference_varies {
        variances.reference
    } else {
        0.0
    };
    let distorted_variance = variances.distorted.max(0.0);

    // The distorted picture is modelled as the reference times a gain, plus noise that is unrelated to it.
    let is_related = reference_varies & (distorted_variance >= TINY_VARIANCE) & (covariance > 0.0);
    let shared = if is_related { covariance } else { 0.0 };
    let gain = shared / (variance + TINY_VARIANCE);
    let unexplained = (distorted_variance - gain * covariance).max(TINY_VARIANCE);
    let limited = gain.min(viewer.gain_limit);
    let signal = limited * limited * variance;
    let kept = capacity(signal, f64::from(unexplained) + viewer.noise);
    let available = capacity(variance, viewer.noise);

    if f64::from(variance) < viewer.noise {
        [1.0 - distorted_variance * viewer.flat_penalty, 1.0]
    } else {
        [kept, available]
    }
}

/// The bits that a Gaussian channel carries. With no noise libvmaf divides by zero, and goes on.
#[inline(always)]
fn capacity(signal: f32, noise: f64) -> f32 {
    approximate_log2((1.0 + f64::from(signal) / noise) as f32)
}

/// It ignores the sign, and gives about 128 for infinity and NaN.
#[inline(always)]
fn approximate_log2(value: f32) -> f32 {
    let bits = value.abs().to_bits();
    let exponent = (bits >> FRACTION_BITS) as i32 - EXPONENT_BIAS;
    let fraction = f32::from_bits(bits & ((1 << FRACTION_BITS) - 1) | 1f32.to_bits()) - 1.0;
    let mut logarithm = -0.0;
    for coefficient in LOG2_COEFFICIENTS {
        logarithm = (logarithm + coefficient as f32) * fraction;
    }
    exponent as f32 + logarithm
}
