//! From samples to JPEG XL's XYB colour space, by way of the light that the eye's three kinds of cone take in.
//!
//! That light is linear in RGB, so the smaller scales are means of it.

use std::array::from_fn;

use vmafcompare_core::format::Colour;

use crate::metrics::elementary::{cube_root, exp2, log2};
use crate::simd::real::{Operand, Real, Single};

type Matrix = [[f64; 3]; 3];

/// From RGB with BT.709's primaries.
const CONE_RESPONSES: Matrix = [
    [0.30, 0.622, 0.078],
    [0.23, 0.692, 0.078],
    [0.24342269, 0.20476745, 0.55180986],
];
const CONE_BIAS: f64 = 0.0037930734;
const CONE_BIAS_ROOT: f64 = 0.1559542;
/// These move each channel to lie roughly between 0 and 1.
const X_GAIN: f64 = 14.0;
const XYB_OFFSETS: [f64; 3] = [0.42, 0.01, 0.55];

/// Turns a picture's samples into light.
#[derive(Clone, Copy)]
pub(super) struct Display {
    colour: Colour,
    /// From RGB with the picture's primaries.
    to_cones: [[f32; 3]; 3],
}

impl Display {
    pub fn new(colour: &Colour) -> Self {
        let weight = |row: [f64; 3], primary: usize| -> f64 {
            let column = colour.to_bt709.map(|row| f64::from(row[primary]));
            row.iter().zip(column).map(|(one, other)| one * other).sum()
        };
        Self {
            colour: *colour,
            to_cones: CONE_RESPONSES.map(|row| from_fn(|primary| weight(row, primary) as f32)),
        }
    }

    #[inline(always)]
    pub fn cones<F: Single>(&self, [luma, cb, cr]: [F; 3]) -> [F; 3] {
        let Colour {
            origin, to_signal, ..
        } = &self.colour;
        let centred = [
            luma - f64::from(origin[0]),
            cb - f64::from(origin[1]),
            cr - f64::from(origin[2]),
        ];
        let light = [
            self.light(weigh(centred, to_signal[0], 0.0)),
            self.light(weigh(centred, to_signal[1], 0.0)),
            self.light(weigh(centred, to_signal[2], 0.0)),
        ];
        [
            weigh(light, self.to_cones[0], CONE_BIAS),
            weigh(light, self.to_cones[1], CONE_BIAS),
            weigh(light, self.to_cones[2], CONE_BIAS),
        ]
    }

    #[inline(always)]
    fn light<F: Single>(&self, signal: F) -> F {
        /// Its light is lost beside the cones' bias, and is no subnormal number.
        const MIN_SIGNAL: f64 = 1e-10;
        let Colour {
            exponent,
            offset,
            knee,
            slope,
            ..
        } = self.colour;
        let signal = signal.max(MIN_SIGNAL).min(1.0);
        let base = signal.mul_add(f64::from(1.0 - offset), f64::from(offset));
        let power = exp2(log2(base) * f64::from(exponent));
        signal.if_above(f64::from(knee), power, signal * f64::from(slope))
    }
}

#[inline(always)]
fn weigh<R: Real>(values: [R; 3], weights: [f32; 3], offset: impl Operand<R>) -> R {
    let total = values[0].mul_add(f64::from(weights[0]), offset);
    let total = values[1].mul_add(f64::from(weights[1]), total);
    values[2].mul_add(f64::from(weights[2]), total)
}

/// The mean of a square of four pixels, which are given row by row.
#[inline(always)]
pub(super) fn mean_of_four(top: [f32; 2], bottom: [f32; 2]) -> f32 {
    ((top[0] + bottom[0]) + (top[1] + bottom[1])) * 0.25
}

#[inline(always)]
pub(super) fn to_xyb<F: Single>([long, medium, short]: [F; 3]) -> [F; 3] {
    /// Wide gamuts can take a cone's light below zero.
    const MIN_LIGHT: f64 = 1e-24;
    let long = cube_root(long.max(MIN_LIGHT));
    let medium = cube_root(medium.max(MIN_LIGHT));
    let short = cube_root(short.max(MIN_LIGHT));
    let twice_y = long + medium;
    [
        (long - medium).mul_add(0.5 * X_GAIN, XYB_OFFSETS[0]),
        twice_y.mul_add(0.5, XYB_OFFSETS[1] - CONE_BIAS_ROOT),
        twice_y.mul_add(-0.5, short) + XYB_OFFSETS[2],
    ]
}
