//! The blur, down the columns and then along the rows.

use super::{RADIUS, TAP_BITS, TAPS};
use crate::frame::Plane;
use crate::metrics::border::mirror;
use crate::scratch::Scratch;

/// The sum of the blurred difference's magnitudes, in 8-bit levels with 8 fractional bits.
pub(super) fn blurred_difference(earlier: Plane, current: Plane, scratch: &Scratch) -> u64 {
    let columns = scratch.zeroed::<i32>(current.width);
    let mut total = 0;
    for y in 0..current.height {
        for (x, column) in columns.iter_mut().enumerate() {
            let difference = |y| i32::from(earlier.at(x, y)) - i32::from(current.at(x, y));
            *column = blur(difference, y, current.height, current.depth);
        }
        for x in 0..current.width {
            let blurred = blur(|x| columns[x], x, current.width, TAP_BITS);
            total += u64::from(blurred.unsigned_abs());
        }
    }
    total
}

/// Filters a line of `length` values around `centre`, and rounds off `shift` bits.
fn blur(value_at: impl Fn(usize) -> i32, centre: usize, length: usize, shift: u32) -> i32 {
    let first = centre as isize - RADIUS as isize;
    let terms = (first..).zip(TAPS);
    let sum: i64 = terms
        .map(|(index, tap)| i64::from(tap) * i64::from(value_at(mirror(index, length))))
        .sum();
    ((sum + (1 << (shift - 1))) >> shift) as i32
}
