//! The kernel's constants: the Y'CbCr matrix in fixed point, sRGB's curve as parabolas, and hue angles.

use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};

/// A multiple of 255, so that the curve's knee falls between two segments.
const SEGMENTS_PER_UNIT: f64 = 1020.0;
const KNEE: f64 = 10.0 / 255.0;
/// Nothing is clipped, so R'G'B' reaches from -1.29 to 2.32.
const SEGMENTS_BELOW_ZERO: i32 = 1344;
const SEGMENTS_ABOVE_ZERO: i32 = 2400;
/// Mirrors `POSITION_BITS` in lab.glsl.
const POSITION_BITS: u32 = 48;
/// Mirrors `SHORT_MASK` in wide.glsl.
const SHORT_MASK: u32 = 0xffff_f000;
/// Mirrors angles.glsl.
const BEARINGS_PER_HALF_TURN: i32 = 512;

/// Mirrors `Decoding` in lab.glsl. Its factors turn samples into positions in the table.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Decoding {
    curve: u64,
    origin: i64,
    luma: i64,
    cr_to_red: i64,
    cb_to_green: i64,
    cr_to_green: i64,
    cb_to_blue: i64,
    black: i32,
    neutral: i32,
}

impl Decoding {
    /// `curve` is the address of [`transfer_curve`].
    pub fn new(depth: u32, curve: u64) -> Self {
        let step = 1 << (depth - 8);
        let unit = SEGMENTS_PER_UNIT * (1u64 << POSITION_BITS) as f64 / f64::from(step);
        let chroma = |factor: f64| (factor * unit / 224.0).round() as i64;
        Self {
            curve,
            origin: i64::from(SEGMENTS_BELOW_ZERO) << POSITION_BITS,
            luma: (unit / 219.0).round() as i64,
            cr_to_red: chroma(1.28033),
            cb_to_green: chroma(-0.21482),
            cr_to_green: chroma(-0.38059),
            cb_to_blue: chroma(2.12798),
            black: 16 * step,
            neutral: 128 * step,
        }
    }
}

fn shorten(value: f64) -> f64 {
    f32::from_bits((value as f32).to_bits() & SHORT_MASK).into()
}

/// Mirrors `Bearings` in angles.glsl.
pub(super) fn bearings() -> Vec<[f32; 4]> {
    let bearing = |index: i32| {
        let (y, x) = (f64::from(index) / f64::from(BEARINGS_PER_HALF_TURN) * PI).sin_cos();
        let (x, y) = (shorten(x), shorten(y));
        let angle = y.atan2(x);
        [x, y, angle, angle - f64::from(angle as f32)].map(|value| value as f32)
    };
    (-BEARINGS_PER_HALF_TURN..=BEARINGS_PER_HALF_TURN).map(bearing).collect()
}

fn linear(value: f64) -> f64 {
    if value > KNEE { ((value + 0.055) / 1.055).powf(2.4) } else { value / 12.92 }
}

/// For each segment: the value at its middle as a short float and the rest, then the slope and the bend.
pub(super) fn transfer_curve() -> Vec<[f32; 4]> {
    // Chebyshev's nodes keep a parabola's largest error least.
    let node = 3f64.sqrt() / 4.0;
    let parabola = |segment: i32| {
        let [before, middle, after] =
            [-node, 0.0, node].map(|offset| linear((f64::from(segment) + 0.5 + offset) / SEGMENTS_PER_UNIT));
        let short = shorten(middle);
        let (slope, bend) = ((after - before) / (2.0 * node), (after + before - 2.0 * middle) / (2.0 * node * node));
        [short, middle - short, slope, bend].map(|value| value as f32)
    };
    (-SEGMENTS_BELOW_ZERO..SEGMENTS_ABOVE_ZERO).map(parabola).collect()
}
