//! From samples to CIELAB, rounded to floats where libvmaf rounds.
//!
//! In a flat area every pixel has the same rounding error, and one bit of a cube root can move the score by
//! more than 1e-4. So the steps between are taken in doubles.

use vmafcompare_core::metrics::depth::step;

use crate::metrics::elementary::{precise_cube_root, precise_power_2_4};
use crate::simd::real::{Real, Single};

/// BT.709's limited range, on the scale of 8 bits.
const BLACK: f64 = 16.0;
const NEUTRAL: f64 = 128.0;
const LUMA_SPAN: f64 = 219.0;
const CHROMA_SPAN: f64 = 224.0;

const CR_TO_RED: f64 = 1.28033;
const CB_TO_GREEN: f64 = -0.21482;
const CR_TO_GREEN: f64 = -0.38059;
const CB_TO_BLUE: f64 = 2.12798;

/// sRGB's curve is a line up to the knee, and then a power of a base: the signal, moved towards 1 by the offset.
const KNEE: f64 = 10.0 / 255.0;
const CURVE_SLOPE: f64 = 1.0 / 12.92;
const CURVE_OFFSET: f64 = 0.055;
const BASE_PER_SIGNAL: f64 = 1.0 / (1.0 + CURVE_OFFSET);

/// The rows of sRGB's matrix, and D65's white.
const TO_XYZ: [[f64; 3]; 3] = [
    [0.4124564390896921, 0.357576077643909, 0.18043748326639894],
    [0.21267285140562248, 0.715152155287818, 0.07217499330655958],
    [0.019333895582329317, 0.119192025881303, 0.9503040785363677],
];
const WHITE: [f64; 3] = [0.95047, 1.0, 1.08883];

/// Below the toe, a line replaces the cube root.
const TOE: f64 = 216.0 / 24389.0;
const TOE_SLOPE: f64 = 841.0 / 108.0;
const TOE_OFFSET: f64 = 4.0 / 29.0;

#[derive(Clone, Copy)]
pub(super) struct Lab<F> {
    pub lightness: F,
    pub a: F,
    pub b: F,
}

/// What a step of a sample is worth on the scale of 8 bits.
#[derive(Clone, Copy)]
pub(super) struct SampleScale(f64);

impl SampleScale {
    pub fn new(depth: u32) -> Self {
        Self(step(depth).recip())
    }

    #[inline(always)]
    pub fn to_lab<F: Single>(self, [luma, cb, cr]: [F; 3]) -> Lab<F> {
        const LUMA_GAIN: f64 = BASE_PER_SIGNAL / LUMA_SPAN;
        const CHROMA_GAIN: f64 = BASE_PER_SIGNAL / CHROMA_SPAN;
        // These three are exact.
        let luma = luma.mul_add(self.0, -BLACK).widen();
        let cb = cb.mul_add(self.0, -NEUTRAL).widen();
        let cr = cr.mul_add(self.0, -NEUTRAL).widen();

        let grey = luma.mul_add(LUMA_GAIN, CURVE_OFFSET * BASE_PER_SIGNAL);
        let green = cb.mul_add(CB_TO_GREEN * CHROMA_GAIN, grey);
        let light = [
            linearise::<F>(cr.mul_add(CR_TO_RED * CHROMA_GAIN, grey)),
            linearise::<F>(cr.mul_add(CR_TO_GREEN * CHROMA_GAIN, green)),
            linearise::<F>(cb.mul_add(CB_TO_BLUE * CHROMA_GAIN, grey)),
        ];
        let x: F = response(light, 0);
        let y: F = response(light, 1);
        let z: F = response(light, 2);
        Lab {
            lightness: y.mul_add(116.0, -16.0),
            a: F::narrow((x.widen() - y.widen()) * 500.0),
            b: F::narrow((y.widen() - z.widen()) * 200.0),
        }
    }
}

#[inline(always)]
fn linearise<F: Single>(base: F::Double) -> F::Double {
    const KNEE_BASE: f64 = (KNEE + CURVE_OFFSET) * BASE_PER_SIGNAL;
    let line = base.mul_add(CURVE_SLOPE / BASE_PER_SIGNAL, -CURVE_OFFSET * CURVE_SLOPE);
    base.if_above(KNEE_BASE, precise_power_2_4::<F>(base, KNEE_BASE), line)
}

/// The eye's response to X, Y or Z.
#[inline(always)]
fn response<F: Single>([red, green, blue]: [F::Double; 3], axis: usize) -> F {
    let weights = TO_XYZ[axis];
    let white = WHITE[axis];
    let share = red * (weights[0] / white);
    let share = green.mul_add(weights[1] / white, share);
    let share = blue.mul_add(weights[2] / white, share);
    let line = share.mul_add(TOE_SLOPE, TOE_OFFSET);
    F::narrow(share.if_above(TOE, precise_cube_root::<F>(share, TOE), line))
}
