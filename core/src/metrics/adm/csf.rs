//! The contrast sensitivity function (CSF): how much each band of each scale counts.
//!
//! The mix of f32 and f64 follows libvmaf step by step, because the weights are then truncated.

use std::f64::consts::PI;

use super::geometry::SCALES;
use super::{CSF_DIAGONAL_SCALE, CSF_MODE, CSF_SCALE, DISPLAY_HEIGHT, VIEW_DISTANCE};
use crate::metrics::Feature;
use crate::refusal::{Checked, require};

/// The default viewing distance, in pixels. From nearer, scale 0's weights overflow 16 bits.
const NEAREST_VIEW: f64 = 3.0 * 1080.0;

/// The weights of the horizontal, vertical and diagonal bands at each scale.
pub(super) struct CsfWeights {
    pub weights: [[f32; 3]; SCALES],
    pub fixed: [[u32; 3]; SCALES],
}

/// A value for the horizontal and vertical bands at each scale, then for the diagonal one.
pub(in crate::metrics) type Curve = [[f32; SCALES]; 2];

impl CsfWeights {
    pub fn new(feature: &Feature) -> Checked<Self> {
        /// libvmaf's own rounding of Watson's scale 0 weights at the default distance.
        const DEFAULT_FINE_WEIGHTS: [u32; 3] = [36453, 36453, 49417];
        const FINE_FRACTION_BITS: [i32; 3] = [21, 21, 23];

        let distance = feature.number(&VIEW_DISTANCE);
        let height = feature.number(&DISPLAY_HEIGHT);
        let view = distance * height;
        require!(
            view >= NEAREST_VIEW,
            "{} times {} must be at least {NEAREST_VIEW}",
            VIEW_DISTANCE.name,
            DISPLAY_HEIGHT.name
        );
        let mode = feature.number(&CSF_MODE) as usize;
        let [straight, diagonal] = match mode {
            0 => watson(feature),
            1 => barten(feature),
            _ => blended(distance, height)?[mode - 2],
        };
        let weights: [_; SCALES] =
            std::array::from_fn(|scale| [straight[scale], straight[scale], diagonal[scale]]);

        // A weight too large for its field wraps, as it does in libvmaf on x86.
        let to_fixed = |weight: f32, bits: i32| (f64::from(weight) * 2f64.powi(bits)) as i64;
        let mut fixed = weights.map(|bands| bands.map(|weight| to_fixed(weight, 32) as u32));
        fixed[0] = if mode == 0 && view - NEAREST_VIEW < 1e-8 {
            DEFAULT_FINE_WEIGHTS
        } else {
            std::array::from_fn(|band| {
                (to_fixed(weights[0][band], FINE_FRACTION_BITS[band]) as u16).into()
            })
        };
        Ok(Self { weights, fixed })
    }
}

fn pixels_per_degree(feature: &Feature) -> f32 {
    (feature.number(&VIEW_DISTANCE) * feature.number(&DISPLAY_HEIGHT) * PI / 180.0) as f32
}

/// Each scale's frequency, in cycles a degree.
pub(in crate::metrics) fn frequencies(feature: &Feature) -> [f32; SCALES] {
    std::array::from_fn(|scale| pixels_per_degree(feature) / (2 << scale) as f32)
}

/// Watson, Yang, Solomon and Villasenor, "Visibility of wavelet quantization noise" (1997), for luma.
pub(in crate::metrics) fn watson(feature: &Feature) -> Curve {
    const THRESHOLD: f32 = 0.495;
    const CURVATURE: f32 = 0.466;
    const PEAK_FREQUENCY: f32 = 0.401;
    const ORIENTATION_GAIN: [f32; 2] = [1.0, 0.534];
    const BASIS_AMPLITUDE: Curve = [
        [0.67234, 0.41317, 0.22727, 0.11792],
        [0.72709, 0.49428, 0.28688, 0.15214],
    ];
    std::array::from_fn(|band| {
        std::array::from_fn(|scale| {
            let peak = f64::from(2 << scale)
                * f64::from(PEAK_FREQUENCY)
                * f64::from(ORIENTATION_GAIN[band]);
            let decades = (peak / f64::from(pixels_per_degree(feature))).log10() as f32;
            let threshold =
                f64::from(THRESHOLD) * 10f64.powf((CURVATURE * decades * decades).into());
            1.0 / (2.0 * threshold / f64::from(BASIS_AMPLITUDE[band][scale])) as f32
        })
    })
}

/// Barten's model as fitted in HDR-VDP-2 (Mantiuk, Kim, Rempel and Heidrich, 2011), at 100 cd/m².
pub(in crate::metrics) fn barten(feature: &Feature) -> Curve {
    const LUMINANCE: f32 = 100.0;
    /// The fits at the measured luminances on either side.
    const FITS: [(f32, [f32; 4]); 2] = [
        (20.0, [0.334278, 3.79542, 1.07327, 6.4635]),
        (150.0, [0.394533, 2.7755, 1.16577, 7.45665]),
    ];
    const RECEPTORS: [f32; 4] = [30.162, 4.0627, 1.6596, 0.2712];
    /// The eye's optics, as weights and rates of decay.
    const OPTICS: [(f64, f32); 4] = [
        (0.42483859630129, 0.028),
        (0.57243510393648, 0.37),
        (0.000167576239164937, 37.0),
        (0.00255872352306433, 360.0),
    ];

    let power = |base: f32, exponent: f32| f64::from(base).powf(exponent.into());
    let [low, high, here] =
        [FITS[0].0, FITS[1].0, LUMINANCE].map(|luminance| f64::from(luminance).log10() as f32);
    let [corner, fall, rise, peak]: [f32; 4] = std::array::from_fn(|index| {
        FITS[0].1[index] + (FITS[1].1[index] - FITS[0].1[index]) / (high - low) * (here - low)
    });
    let [most, knee, steepness, slope] = RECEPTORS;
    let receptors =
        (f64::from(most) * (power(knee / LUMINANCE, steepness) + 1.0).powf((-slope).into())) as f32;

    let unscaled = frequencies(feature).map(|frequency| {
        let high_cut = (1.0 + power(corner * frequency, fall)) as f32;
        let low_cut = (1.0 / (1.0 - (-power(frequency / 7.0, 2.0)).exp()).powf(rise.into())) as f32;
        let neural = (f64::from(peak) / power(high_cut * low_cut, 0.5)) as f32;
        let optics = OPTICS.iter().fold(0f32, |sum, &(weight, decay)| {
            (f64::from(sum) + f64::from(weight as f32) * f64::from(-decay * frequency).exp()) as f32
        });
        f64::from(neural * optics * receptors)
    });
    [CSF_SCALE, CSF_DIAGONAL_SCALE]
        .map(|gain| unscaled.map(|weight| (weight * feature.number(&gain)) as f32))
}

/// Netflix's blends of the two models: the original fit, then the one for least absolute error.
fn blended(distance: f64, height: f64) -> Checked<[Curve; 2]> {
    /// The fits are listed by display height and viewing distance.
    const FITS: [(f64, f64, [Curve; 2]); 5] = [
        (
            720.0,
            5.0,
            [
                [
                    [0.010144, 0.022561, 0.040309, 0.056720],
                    [0.003463, 0.010282, 0.021839, 0.034641],
                ],
                [
                    [0.009689, 0.020577, 0.034162, 0.044523],
                    [0.003302, 0.009579, 0.019661, 0.030318],
                ],
            ],
        ),
        (
            1080.0,
            3.0,
            [
                [
                    [0.011830, 0.025026, 0.042950, 0.058621],
                    [0.004302, 0.011778, 0.023918, 0.035901],
                ],
                [
                    [0.011249, 0.022606, 0.035930, 0.045673],
                    [0.004097, 0.010921, 0.021430, 0.031313],
                ],
            ],
        ),
        (
            1080.0,
            5.0,
            [
                [
                    [0.004212, 0.014809, 0.029642, 0.047464],
                    [0.000984, 0.005852, 0.014600, 0.027574],
                ],
                [
                    [0.004052, 0.013939, 0.026298, 0.038833],
                    [0.000927, 0.005544, 0.013415, 0.024515],
                ],
            ],
        ),
        (
            2160.0,
            3.0,
            [
                [
                    [0.002260, 0.011830, 0.025026, 0.042950],
                    [0.000479, 0.004302, 0.011778, 0.023918],
                ],
                [
                    [0.002166, 0.011249, 0.022606, 0.035930],
                    [0.000447, 0.004097, 0.010921, 0.021430],
                ],
            ],
        ),
        (
            2160.0,
            5.0,
            [
                [
                    [0.000092, 0.004212, 0.014809, 0.029642],
                    [0.000050, 0.000984, 0.005852, 0.014600],
                ],
                [
                    [0.000077, 0.004052, 0.013939, 0.026298],
                    [0.000045, 0.000927, 0.005544, 0.013415],
                ],
            ],
        ),
    ];
    // 2160 lines from 1.5 heights look like 1080 from 3.
    let view = if (height, distance) == (2160.0, 1.5) {
        (1080.0, 3.0)
    } else {
        (height, distance)
    };
    let fit = FITS
        .iter()
        .find(|(height, distance, _)| (*height, *distance) == view);
    fit.map(|(.., curves)| *curves).ok_or_else(|| {
        format!(
            "{} 2 and 3 exist for 720 lines at 5 heights, 1080 at 3 or 5, and 2160 at 1.5, 3 or 5",
            CSF_MODE.name
        )
    })
}
