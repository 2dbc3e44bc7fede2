//! Each function against the standard library's in doubles.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::ops::Range;

use fastrand::Rng;

use super::*;
use crate::simd::real::Scalar;

const CASES: usize = 20_000;

type Float = Scalar<f32>;

/// `error` gets numbers from all over `range`, each of which a float holds exactly.
#[track_caller]
fn assert_within(limit: f64, range: Range<f64>, error: impl Fn(f64) -> f64) {
    let mut random = Rng::with_seed(1);
    for _ in 0..CASES {
        let x = exact(range.start + random.f64() * (range.end - range.start));
        let error = error(x);
        assert!(error.abs() <= limit, "{error:e} at {x}");
    }
}

fn exact(x: f64) -> f64 {
    f64::from(x as f32)
}

fn of_float(function: impl Fn(Float) -> Float, x: f64) -> f64 {
    function(Scalar(x as f32)).0.into()
}

fn bits(count: i32) -> f64 {
    0.5f64.powi(count)
}

#[test]
fn roots_and_powers() {
    assert_within(bits(23), -80.0..4.0, |octaves| {
        let x = exact(octaves.exp2());
        of_float(cube_root, x) / x.cbrt() - 1.0
    });
    assert_within(bits(48), -8.0..4.0, |octaves| {
        let x = octaves.exp2();
        precise_cube_root::<Float>(Scalar(x), bits(8)).0 / x.cbrt() - 1.0
    });
    assert_within(bits(44), -8.0..4.0, |octaves| {
        let x = octaves.exp2();
        precise_power_2_4::<Float>(Scalar(x), bits(8)).0 / x.powf(2.4) - 1.0
    });
}

#[test]
fn exponentials_and_logarithms() {
    assert_within(bits(22), -126.0..126.0, |x| {
        of_float(exp2, x) / x.exp2() - 1.0
    });
    assert_within(4e-7, -30.0..4.0, |octaves| {
        let x = exact(octaves.exp2());
        let rounding = octaves.abs() * bits(24);
        ((of_float(log2, x) - x.log2()).abs() - rounding).max(0.0)
    });
}

#[test]
fn sines_and_cosines() {
    assert_within(bits(22), -FRAC_PI_2..FRAC_PI_2, |x| {
        of_float(sine, x) / x.sin() - 1.0
    });
    assert_within(1e-6, 0.0..2.0 * TAU, |x| {
        of_float(|x| direction(x)[0], x) - x.cos()
    });
    assert_within(1e-6, 0.0..2.0 * TAU, |x| {
        of_float(|x| direction(x)[1], x) - x.sin()
    });
}

#[test]
fn lengths_and_angles_are_the_nearest_floats() {
    let mut random = Rng::with_seed(2);
    let mut coordinate = || (random.f32() - 0.5) * (random.f32() * 24.0 - 16.0).exp2();
    let axes_and_diagonals =
        (0..9u8).map(|index| [index % 3, index / 3].map(|step| f32::from(step) - 1.0));
    for [x, y] in axes_and_diagonals.chain((0..CASES).map(|_| [coordinate(), coordinate()])) {
        let length = f64::from(x).hypot(y.into()) as f32;
        assert_eq!(hypot(Scalar(x), Scalar(y)).0, length, "{x}, {y}");
        let angle = f64::from(y).atan2(x.into()) as f32;
        assert_eq!(atan2(Scalar(y), Scalar(x)).0, angle, "{x}, {y}");
    }
}
