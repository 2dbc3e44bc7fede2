//! Roots, powers and angles with the same bits on every machine, for one number or a vector of them.
//!
//! The polynomials are minimax fits, with the lowest power first.

#[cfg(test)]
mod tests;

use std::f64::consts::{FRAC_PI_4, PI, SQRT_2, TAU};

use crate::simd::real::{Real, Single};

/// A float's bits grow by this much when it doubles.
const OCTAVE_BITS: f64 = (1 << 23) as f64;
const EXPONENT_BIAS: f64 = 127.0;
const BITS_OF_ONE: f64 = EXPONENT_BIAS * OCTAVE_BITS;

#[inline(always)]
pub(super) fn polynomial<R: Real, const TERMS: usize>(x: R, coefficients: [f64; TERMS]) -> R {
    let mut total = x.constant(coefficients[TERMS - 1]);
    for power in (0..TERMS - 1).rev() {
        total = total.mul_add(x, coefficients[power]);
    }
    total
}

/// Up to 9% above `x` to the power of -1 / `degree`, since a float's bits are nearly its logarithm.
#[inline(always)]
fn rough_inverse_root<F: Single>(x: F, degree: f64) -> F {
    x.bits_as_number()
        .mul_add(-1.0 / degree, BITS_OF_ONE + BITS_OF_ONE / degree)
        .number_as_bits()
}

/// Good to 18 bits.
#[inline(always)]
fn inverse_cube_root<F: Single>(x: F) -> F {
    const CORRECTION: [f64; 4] = [0.999996708, -0.332911678, 0.213746687, -0.115779198];
    let rough = rough_inverse_root(x, 3.0);
    let excess = (x * rough).mul_add(rough * rough, -1.0);
    rough * polynomial(excess, CORRECTION)
}

/// Good to 16 bits.
#[inline(always)]
fn inverse_fifth_root<F: Single>(x: F) -> F {
    const CORRECTION: [f64; 4] = [0.999991817, -0.199328072, 0.111268803, -0.0490845037];
    let rough = rough_inverse_root(x, 5.0);
    let square = rough * rough;
    let excess = (x * rough).mul_add(square * square, -1.0);
    rough * polynomial(excess, CORRECTION)
}

/// Of a positive number, good to 23 bits.
#[inline(always)]
pub(super) fn cube_root<F: Single>(x: F) -> F {
    let inverse = inverse_cube_root(x);
    let root = x * inverse * inverse;
    let excess = root.mul_add(inverse, -1.0);
    (root * (-2.0 / 3.0)).mul_add(excess, root)
}

/// Good to 48 bits from `least` up. Below that the result is finite, and means nothing.
#[inline(always)]
pub(super) fn precise_cube_root<F: Single>(x: F::Double, least: f64) -> F::Double {
    /// The series of (1 + x)^(-2/3).
    const CORRECTION: [f64; 3] = [1.0, -2.0 / 3.0, 5.0 / 9.0];
    let inverse = inverse_cube_root(F::narrow(x).max(least)).widen();
    let root = x * (inverse * inverse);
    root * polynomial(root.mul_add(inverse, -1.0), CORRECTION)
}

/// Good to 44 bits from `least` up. Below that the result is finite, and means nothing.
#[inline(always)]
pub(super) fn precise_power_2_4<F: Single>(x: F::Double, least: f64) -> F::Double {
    /// The series of (1 + x)^(-3/5).
    const CORRECTION: [f64; 3] = [1.0, -0.6, 0.48];
    let inverse = inverse_fifth_root(F::narrow(x).max(least)).widen();
    let square = inverse * inverse;
    let power_0_8 = x * inverse;
    let excess = power_0_8.mul_add(square * square, -1.0);
    power_0_8 * power_0_8 * power_0_8 * polynomial(excess, CORRECTION)
}

/// `exponent` is a whole number from -126 to 127.
#[inline(always)]
fn power_of_two<F: Single>(exponent: F) -> F {
    exponent.mul_add(OCTAVE_BITS, BITS_OF_ONE).number_as_bits()
}

/// Of a number within 126 of zero, good to 22 bits.
#[inline(always)]
pub(super) fn exp2<F: Single>(x: F) -> F {
    const FRACTION: [f64; 6] = [
        1.0,
        0.693146978,
        0.240222421,
        0.0555073377,
        0.00967151315,
        0.00132647198,
    ];
    let whole = x.round_ties_even();
    power_of_two(whole) * polynomial(x - whole, FRACTION)
}

/// Of a positive number, to within 4e-7 and the result's rounding.
#[inline(always)]
pub(super) fn log2<F: Single>(x: F) -> F {
    /// log2(1 + x) / x, where 1 + x is within half an octave of 1.
    const SLOPE: [f64; 7] = [
        1.44269973,
        -0.721375855,
        0.480464571,
        -0.358962611,
        0.297270595,
        -0.272691477,
        0.170594007,
    ];
    let whole = x
        .bits_as_number()
        .mul_add(1.0 / OCTAVE_BITS, 1.5 - SQRT_2 - EXPONENT_BIAS)
        .round_ties_even();
    let excess = x.mul_add(power_of_two(-whole), -1.0);
    excess.mul_add(polynomial(excess, SLOPE), whole)
}

/// Of up to a quarter turn either way, good to 22 bits.
#[inline(always)]
pub(super) fn sine<F: Single>(angle: F) -> F {
    const OF_SQUARE: [f64; 5] = [
        1.0,
        -0.16666658,
        0.00833305085,
        -0.000198090589,
        2.60518684e-6,
    ];
    angle * polynomial(angle * angle, OF_SQUARE)
}

/// The cosine and sine of an angle of up to two turns, to within 1e-6.
#[inline(always)]
pub(super) fn direction<F: Single>(angle: F) -> [F; 2] {
    const COSINE_OF_SQUARE: [f64; 5] = [
        0.999999953,
        -0.499999052,
        0.0416635823,
        -0.00138536864,
        2.31535167e-5,
    ];
    let turns = (angle * (1.0 / TAU)).round_ties_even();
    let half = turns.mul_add(-PI, angle * 0.5);
    let half_sine = sine(half);
    let half_cosine = polynomial(half * half, COSINE_OF_SQUARE);
    let chord = half_sine + half_sine;
    [chord.mul_add(-half_sine, 1.0), chord * half_cosine]
}

/// The length of a vector, as doubles give it.
#[inline(always)]
pub(super) fn hypot<F: Single>(x: F, y: F) -> F {
    let x = x.widen();
    let y = y.widen();
    F::narrow(x.mul_add(x, y * y).sqrt())
}

/// The angle of a vector from -π to π, which is good to 44 bits before it is rounded. That of no vector is 0.
#[inline(always)]
pub(super) fn atan2<F: Single>(y: F, x: F) -> F {
    /// The tangent of a sixteenth of a turn.
    const MAX_TANGENT: f64 = SQRT_2 - 1.0;
    const OF_SQUARE: [f64; 9] = [
        0.999999999999975,
        -0.33333333330937953,
        0.19999999621290696,
        -0.14285691186012472,
        0.111104024508011,
        -0.09078607979530323,
        0.0756518772165471,
        -0.05879819292998629,
        0.030739739871934398,
    ];

    // Mirrors bring the vector into the first eighth of a turn.
    let along = x.abs().max(y.abs()).max(f64::from(f32::MIN_POSITIVE));
    let across = x.abs().min(y.abs());
    // From the upper half of that it is turned back by an eighth.
    let turned = across.if_above(along * MAX_TANGENT, 1.0, 0.0);
    let eighths = y.abs().if_above(x.abs(), -turned + 2.0, turned);
    let eighths = (-x).if_above(0.0, -eighths + 4.0, eighths);

    let along = along.widen();
    let across = across.widen();
    let turned = turned.widen();
    let tangent = turned.mul_add(-along, across) / turned.mul_add(across, along);
    // An odd number of mirrors reverses the rest of the angle. Its size is the same if the eighths are reversed.
    let eighths = eighths.copysign((x.abs() - y.abs()) * x).widen();
    let angle = tangent.mul_add(
        polynomial(tangent * tangent, OF_SQUARE),
        eighths * FRAC_PI_4,
    );
    F::narrow(angle).copysign(y)
}
