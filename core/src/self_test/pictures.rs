//! The pictures that the self-test scores.

use crate::Side;

/// The pictures are large enough for every extractor.
pub const WIDTH: usize = 256;
pub const HEIGHT: usize = 192;
pub const FRAMES: usize = 3;
/// This pair is scored. It has a frame on either side, as motion needs.
pub const PAIR: usize = 1;
pub const DEPTHS: [u32; 2] = [8, 10];

/// A sample of a 4:4:4 picture: drifting ramps and blocks under grain, above a dark slope that shows bands.
/// The distorted picture has less contrast, and other grain.
pub fn sample(
    side: Side,
    frame: usize,
    component: usize,
    (x, y): (usize, usize),
    depth: u32,
) -> u16 {
    const FULL_DEPTH: u32 = 10;
    const SLOPE_TOP: usize = 160;
    let is_distorted = side == Side::Distorted;
    let u = x + 3 * frame + 37 * component;
    let v = y + frame * frame;
    // SpEED shrinks pictures sixteen times, and needs something irregular to be left.
    let column = u / 16 + frame;
    let row = v / 16 + component;
    let patch = (column * column * 31 + row * row * row * 17 + column * row * 23) % 151;
    let scene = (5 * u + 3 * v) % 400 + (u / 11 + v / 7) % 2 * 250 + patch;
    let grain =
        (x * x * 7 + y * y * 13 + x * y * (3 + usize::from(is_distorted)) + frame * 29) % 97;
    let value = if y >= SLOPE_TOP && component == 0 {
        100 + u / 12 * 4 + 8 * usize::from(is_distorted)
    } else if is_distorted {
        150 + scene * 3 / 4 + grain
    } else {
        60 + scene + grain
    };
    (value >> (FULL_DEPTH - depth)) as u16
}
