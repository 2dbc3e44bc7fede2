//! CIEDE2000 of two CIELAB colours, after Sharma, Wu and Dalal (2005).
//!
//! Each colour's chroma and hue have libvmaf's very bits, because close colours differ by few of them.

use std::f64::consts::{LOG2_E, PI, TAU};

use vmafcompare_core::PerSide;

use super::lab::Lab;
use crate::metrics::elementary::{atan2, direction, exp2, hypot, polynomial, sine};
use crate::simd::real::{Real, Single};

const LIGHTNESS_TOLERANCE: f64 = 0.65;
const HUE_TOLERANCE: f64 = 4.0;
/// 25 to the 7th.
const CHROMA_KNEE: f64 = 6_103_515_625.0;

/// A turn as the sum of two floats.
const TURN_HIGH: f64 = TAU as f32 as f64;
const TURN_LOW: f64 = TAU - TURN_HIGH;

/// A colour's distance from grey, and its angle from 0 to 2π.
#[derive(Clone, Copy)]
struct Polar<F> {
    chroma: F,
    hue: F,
}

#[inline(always)]
pub(super) fn difference<F: Single>(colours: PerSide<Lab<F>>) -> F {
    let one = colours.reference;
    let other = colours.distorted;
    let stretch = stretch((hypot(one.a, one.b) + hypot(other.a, other.b)) * 0.5);
    let from = polar(one, stretch);
    let to = polar(other, stretch);

    let lightness = lightness_term(one.lightness, other.lightness);
    let mean_chroma = (from.chroma + to.chroma) * 0.5;
    let chroma = (to.chroma - from.chroma) / mean_chroma.mul_add(0.045, 1.0);

    // Hues are compared the short way round.
    const HALF_TURN: f64 = (PI as f32).next_down() as f64;
    let change = to.hue - from.hue;
    let wraps = change.abs().if_above(HALF_TURN, 1.0, 0.0);
    let turns = wraps.copysign(change);
    let change = turns.mul_add(-TURN_LOW, turns.mul_add(-TURN_HIGH, change));
    let mean = Polar {
        chroma: mean_chroma,
        hue: wraps.mul_add(PI, (from.hue + to.hue) * 0.5),
    };
    let half_chord = (from.chroma * to.chroma).sqrt() * sine(change * 0.5);
    let half_tolerance = (mean.chroma * hue_weight(mean.hue))
        .mul_add(0.015 * HUE_TOLERANCE / 2.0, HUE_TOLERANCE / 2.0);
    let hue = half_chord / half_tolerance;

    let square = hue * rotation(mean).mul_add(chroma, hue);
    lightness
        .mul_add(lightness, chroma.mul_add(chroma, square))
        .sqrt()
}

#[inline(always)]
fn lightness_term<F: Single>(from: F, to: F) -> F {
    let from_middle = (from + to).mul_add(0.5, -50.0);
    let square = from_middle * from_middle;
    let root = (square + 20.0).sqrt();
    // The weight is 1 + 0.015 square / root.
    (to - from) * root / (square.mul_add(0.015, root) * LIGHTNESS_TOLERANCE)
}

/// From 0 at grey towards 1.
#[inline(always)]
fn vividness<R: Real>(chroma: R) -> R {
    let square = chroma * chroma;
    let seventh_power = (square * square) * (square * chroma);
    (seventh_power / (seventh_power + CHROMA_KNEE)).sqrt()
}

/// The factor on a*, which grows from 1 to 1.5 towards grey.
#[inline(always)]
fn stretch<F: Single>(chroma: F) -> F::Double {
    vividness(chroma.widen()).mul_add(-0.5, 1.5)
}

#[inline(always)]
fn polar<F: Single>(colour: Lab<F>, stretch: F::Double) -> Polar<F> {
    let a = F::narrow(colour.a.widen() * stretch);
    let angle = atan2(colour.b, a);
    // With what the first addition loses, this is the float nearest to the angle plus a turn.
    let rough = angle + TURN_HIGH;
    let turned = rough + (angle - (rough - TURN_HIGH) + TURN_LOW);
    Polar {
        chroma: hypot(a, colour.b),
        hue: angle.constant(0.0).if_above(angle, turned, angle),
    }
}

/// 1 - 0.17 cos(h - 30°) + 0.24 cos(2h) + 0.32 cos(3h + 6°) - 0.20 cos(4h - 63°).
#[inline(always)]
fn hue_weight<F: Single>(hue: F) -> F {
    /// The weights of the cosines and sines of 0 to 4 times the hue.
    const COS: [f64; 5] = [
        1.0,
        -0.17 * 0.866025404,
        0.24,
        0.32 * 0.994521895,
        -0.2 * 0.4539905,
    ];
    const SIN: [f64; 5] = [
        0.0,
        -0.17 * 0.5,
        0.0,
        -0.32 * 0.104528463,
        -0.2 * 0.891006524,
    ];
    /// Chebyshev's identities make polynomials in the hue's cosine of them.
    const EVEN: [f64; 5] = [
        COS[0] - COS[2] + COS[4],
        COS[1] - 3.0 * COS[3],
        2.0 * COS[2] - 8.0 * COS[4],
        4.0 * COS[3],
        8.0 * COS[4],
    ];
    const ODD: [f64; 4] = [
        SIN[1] - SIN[3],
        2.0 * SIN[2] - 4.0 * SIN[4],
        4.0 * SIN[3],
        8.0 * SIN[4],
    ];
    let [cosine, sine] = direction(hue);
    sine.mul_add(polynomial(cosine, ODD), polynomial(cosine, EVEN))
}

/// Among the blues, the ellipses of equal difference are tilted.
#[inline(always)]
fn rotation<F: Single>(mean: Polar<F>) -> F {
    const BLUE: f64 = 275f64.to_radians();
    const BLUE_WIDTH: f64 = 25f64.to_radians();
    const MAX_TILT: f64 = 60f64.to_radians();
    /// Any less changes nothing, and would lead to subnormal numbers, which are slow.
    const MIN_EXPONENT: f64 = -30.0;
    const MIN_CHROMA: f64 = 0.01;
    let from_blue = mean.hue - BLUE;
    let exponent = from_blue * from_blue * (-LOG2_E / (BLUE_WIDTH * BLUE_WIDTH));
    let tilt = exp2(exponent.max(MIN_EXPONENT)) * MAX_TILT;
    vividness(mean.chroma.max(MIN_CHROMA)) * -2.0 * sine(tilt)
}
