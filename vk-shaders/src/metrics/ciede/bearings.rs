//! Directions of known angle, from which the kernel measures a hue.

use std::f64::consts::PI;

use crate::metrics::float_float::float_float;

/// This mirrors angles.glsl.
const BEARINGS_PER_HALF_TURN: i32 = 512;

/// This mirrors `Bearings` in angles.glsl.
pub(super) fn bearings() -> Vec<[[f32; 2]; 2]> {
    let bearing = |index: i32| {
        let (y, x) = (f64::from(index) / f64::from(BEARINGS_PER_HALF_TURN) * PI).sin_cos();
        let direction = [x as f32, y as f32];
        [
            direction,
            float_float(f64::from(direction[1]).atan2(direction[0].into())),
        ]
    };
    (-BEARINGS_PER_HALF_TURN..=BEARINGS_PER_HALF_TURN)
        .map(bearing)
        .collect()
}
