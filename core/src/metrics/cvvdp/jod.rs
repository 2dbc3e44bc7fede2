//! ColorVideoVDP's norms, and its scale of just-objectionable differences, on which 10 is no difference.

/// Every power is taken of a value this much greater, less that of this alone. The fit depends on it.
pub const EPSILON: f64 = 1e-5;
const GAIN: f64 = 0.0439569391310215;
const EXPONENT: f64 = 0.9302042722702026;
/// Below this distortion the scale is straight.
const KNEE: f64 = 0.1;
pub(super) const BEST: f64 = 10.0;

pub(super) fn power(value: f64, exponent: f64) -> f64 {
    (value + EPSILON).powf(exponent) - EPSILON.powf(exponent)
}

pub(super) fn norm(values: impl Iterator<Item = f64>, exponent: f64) -> f64 {
    power(
        values.map(|value| power(value, exponent)).sum(),
        exponent.recip(),
    )
}

pub(super) fn of_distortion(distortion: f64) -> f64 {
    BEST - GAIN * distortion * distortion.max(KNEE).powf(EXPONENT - 1.0)
}

/// The score of a clip whose frames' distortions have this mean square.
pub(in crate::metrics) fn of_term(mean_square: f64) -> f64 {
    of_distortion(power(mean_square, 0.5))
}

pub(in crate::metrics) fn to_term(jod: f64) -> f64 {
    let loss = (BEST - jod) / GAIN;
    let distortion = if loss > KNEE.powf(EXPONENT) {
        loss.powf(EXPONENT.recip())
    } else {
        loss / KNEE.powf(EXPONENT - 1.0)
    };
    distortion * (distortion + 2.0 * EPSILON.sqrt())
}
