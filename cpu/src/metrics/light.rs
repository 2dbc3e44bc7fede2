//! From samples to light, for SDR and HDR alike.

use std::f64::consts::{LN_2, LOG2_E};

use vmafcompare_core::format::{Colour, hlg, pq};

use super::elementary::{exp2, log2, polynomial};
use super::pixels::{PixelRow, Pixels};
use crate::frame::Frame;
use crate::scratch::Scratch;
use crate::simd::real::{Real, Single};
use crate::simd::{Lanes, MAX_LANES, Vectors, with_lanes};

/// Its powers are no subnormal numbers, and it is as good as black.
const DARKEST: f64 = 1e-30;
/// Both 1 - c1 and c2 - c3.
const PQ_GAP: f64 = 1.0 - pq::C1;

/// Of a positive number.
#[inline(always)]
pub(super) fn power<F: Single>(base: F, exponent: f64) -> F {
    exp2(log2(base) * exponent)
}

#[inline(always)]
pub(super) fn dot<R: Real>(weights: [f32; 3], values: [R; 3]) -> R {
    let total = values[1].mul_add(f64::from(weights[1]), values[0] * f64::from(weights[0]));
    values[2].mul_add(f64::from(weights[2]), total)
}

#[inline(always)]
pub(super) fn times<R: Real>(rows: &[[f32; 3]; 3], values: [R; 3]) -> [R; 3] {
    [
        dot(rows[0], values),
        dot(rows[1], values),
        dot(rows[2], values),
    ]
}

#[inline(always)]
pub(super) fn scaled<R: Real>(values: [R; 3], factor: R) -> [R; 3] {
    [values[0] * factor, values[1] * factor, values[2] * factor]
}

#[inline(always)]
pub(super) fn load_three<L: Lanes>(lanes: L, rows: &[&mut [f32]; 3], x: usize) -> [L::Floats; 3] {
    [
        lanes.load(rows[0], x),
        lanes.load(rows[1], x),
        lanes.load(rows[2], x),
    ]
}

#[inline(always)]
pub(super) fn to_signals<R: Real>(colour: &Colour, mut samples: [R; 3]) -> [R; 3] {
    for (sample, origin) in samples.iter_mut().zip(colour.origin) {
        *sample = *sample - f64::from(origin);
    }
    let mut signals = times(&colour.to_signal, samples);
    for signal in &mut signals {
        *signal = signal.max(0.0).min(1.0);
    }
    signals
}

/// An SDR curve, on which white is 1.
#[inline(always)]
pub(super) fn sdr_to_light<F: Single>(colour: &Colour, signal: F) -> F {
    /// Its light is no subnormal number.
    const MIN_BASE: f64 = 1e-10;
    let base = signal.mul_add(f64::from(1.0 - colour.offset), f64::from(colour.offset));
    let curved = power(base.max(MIN_BASE), colour.exponent.into());
    signal.if_above(
        f64::from(colour.knee),
        curved,
        signal * f64::from(colour.slope),
    )
}

/// As a share of the peak. The curve's first power lies so near 1 that floats must hold its distance from that.
#[inline(always)]
pub(super) fn pq_to_light<F: Single>(signal: F) -> F {
    /// The series of (1 - exp(-x)) / x.
    const SHORTFALL: [f64; 6] = [
        1.0,
        -1.0 / 2.0,
        1.0 / 6.0,
        -1.0 / 24.0,
        1.0 / 120.0,
        -1.0 / 720.0,
    ];
    /// Anything less is black.
    const MIN_SIGNAL: f64 = 5e-7;
    let x = log2(signal.max(MIN_SIGNAL)) * (-LN_2 / pq::M2);
    let shortfall = x * polynomial(x, SHORTFALL);
    let ratio = (-shortfall + PQ_GAP) / shortfall.mul_add(pq::C3, PQ_GAP);
    power(ratio.max(1e-5), 1.0 / pq::M1)
}

/// Likewise, the last power is taken by the series of log((1 - z) / (1 + z)).
#[inline(always)]
pub(super) fn light_to_pq<F: Single>(light: F) -> F {
    const SERIES: [f64; 4] = [1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0];
    let root = power(light.max(DARKEST), pq::M1);
    let shortfall = root.mul_add(-PQ_GAP, PQ_GAP);
    let z = shortfall / (root.mul_add(2.0 * pq::C3, 2.0) - shortfall);
    exp2(z * polynomial(z * z, SERIES) * (-2.0 * pq::M2 * LOG2_E))
}

/// With BT.709's primaries, as a share of the display's peak.
#[inline(always)]
pub(super) fn hlg_to_light<F: Single>(colour: &Colour, mut signals: [F; 3], gamma: f64) -> [F; 3] {
    for signal in &mut signals {
        let bright = (exp2((*signal - hlg::C) * (LOG2_E / hlg::A)) + hlg::B) * (1.0 / 12.0);
        *signal = signal.if_above(0.5, bright, *signal * *signal * (1.0 / 3.0));
    }
    let scene = times(&colour.to_bt709, signals);
    scaled(
        scene,
        power(dot(Colour::LUMINANCE, scene).max(DARKEST), gamma - 1.0),
    )
}

#[inline(always)]
fn absolute_rgb<F: Single>(colour: &Colour, samples: [F; 3], white: f32) -> [F; 3] {
    let mut signals = to_signals(colour, samples);
    let any = signals[0];
    if colour.curve == Colour::HLG {
        return scaled(
            hlg_to_light(colour, signals, hlg::GAMMA),
            any.constant(hlg::PEAK),
        );
    }
    for signal in &mut signals {
        *signal = if colour.curve == Colour::PQ {
            pq_to_light(*signal) * pq::PEAK
        } else {
            sdr_to_light(colour, *signal) * f64::from(white)
        };
    }
    times(&colour.to_bt709, signals)
}

/// A frame's light, one row after another: in cd/m², with BT.709's primaries and the nearest chroma.
pub(super) struct LightRow<'a> {
    vectors: Option<Vectors>,
    colour: Colour,
    /// For SDR.
    white: f32,
    pixels: PixelRow<'a>,
    /// Each is a multiple of [`MAX_LANES`] long.
    pub rgb: [&'a mut [f32]; 3],
}

impl<'a> LightRow<'a> {
    pub fn new(
        vectors: Option<Vectors>,
        frame: &'a Frame,
        colour: Colour,
        white: f32,
        scratch: &'a Scratch,
    ) -> Self {
        let length = (frame.format.width as usize).next_multiple_of(MAX_LANES);
        Self {
            vectors,
            colour,
            white,
            pixels: PixelRow::new(Pixels::nearest(frame), length, scratch),
            rgb: [(); 3].map(|()| scratch.zeroed(length)),
        }
    }

    pub fn read(&mut self, y: usize) {
        with_lanes!(self.vectors, lanes => self.convert(lanes, y));
    }

    #[inline(always)]
    fn convert<L: Lanes>(&mut self, lanes: L, y: usize) {
        self.pixels.read(y);
        for x in (0..self.rgb[0].len()).step_by(L::COUNT) {
            let samples = load_three(lanes, &self.pixels.components, x);
            for (row, light) in
                self.rgb
                    .iter_mut()
                    .zip(absolute_rgb(&self.colour, samples, self.white))
            {
                lanes.store(light, row, x);
            }
        }
    }
}
