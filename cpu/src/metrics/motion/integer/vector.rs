//! The blur in 32-bit lanes, over a ring of the differences' rows.

use fearless_simd::prelude::*;

use super::{RADIUS, TAP_BITS, TAPS};
use crate::frame::{Plane, Sample};
use crate::metrics::border::mirror;
use crate::scratch::Scratch;

const ROWS: usize = TAPS.len();

#[inline(always)]
pub(super) fn blurred_difference<S: Simd>(
    simd: S,
    earlier: Plane,
    current: Plane,
    scratch: &Scratch,
) -> u64 {
    let Plane { width, height, .. } = current;
    let lanes = S::i32s::LEN;
    let stride = width.next_multiple_of(lanes);
    let ring = scratch.zeroed::<i32>(ROWS * stride);
    // A vector's margin keeps the stores aligned.
    let columns = scratch.zeroed::<i32>(lanes + stride + RADIUS);
    let last_lanes = (width + lanes - stride) as i32;
    let is_inside = S::i32s::from_fn(simd, |lane| -i32::from((lane as i32) < last_lanes));
    let mut total = 0;
    let mut subtracted = 0;
    for y in 0..height {
        while subtracted < height.min(y + RADIUS + 1) {
            let row = &mut ring[subtracted % ROWS * stride..][..width];
            if current.is_deep() {
                subtract::<u16>(earlier.row(subtracted), current.row(subtracted), row);
            } else {
                subtract::<u8>(earlier.row(subtracted), current.row(subtracted), row);
            }
            subtracted += 1;
        }
        let rows = std::array::from_fn(|tap| {
            let row = mirror((y + tap) as isize - RADIUS as isize, height);
            &ring[row % ROWS * stride..][..stride]
        });
        let targets = columns[lanes..][..stride].chunks_exact_mut(lanes);
        for (vector, target) in targets.enumerate() {
            blur(simd, rows, vector * lanes, current.depth).store_slice(target);
        }
        for distance in 1..=RADIUS {
            columns[lanes - distance] = columns[lanes + mirror(-(distance as isize), width)];
            let beyond = width - 1 + distance;
            columns[lanes + beyond] = columns[lanes + mirror(beyond as isize, width)];
        }
        let shifted = std::array::from_fn(|tap| &columns[lanes + tap - RADIUS..][..stride]);
        let mut sums = blur(simd, shifted, stride - lanes, TAP_BITS).abs() & is_inside;
        for vector in 0..stride / lanes - 1 {
            sums += blur(simd, shifted, vector * lanes, TAP_BITS).abs();
        }
        // The widest row's sum fits 31 bits.
        total += sums.reduce_sum() as u64;
    }
    total
}

#[inline(always)]
fn subtract<T: Sample>(earlier: &[T], current: &[T], differences: &mut [i32]) {
    for ((difference, &earlier), &current) in differences.iter_mut().zip(earlier).zip(current) {
        *difference = Into::<i32>::into(earlier) - Into::<i32>::into(current);
    }
}

/// Filters across `lines` at `x`, and rounds off `shift` bits.
///
/// The sum has 33 bits, so half of it is taken. Only the outer taps are odd, and the bit that they lose is one
/// that the shift drops.
#[inline(always)]
fn blur<S: Simd>(simd: S, lines: [&[i32]; ROWS], x: usize, shift: u32) -> S::i32s {
    let mut values = [S::i32s::splat(simd, 0); ROWS];
    for (value, line) in values.iter_mut().zip(lines) {
        *value = S::i32s::from_slice(simd, &line[x..x + S::i32s::LEN]);
    }
    let outer = ((values[0] + values[4]) * TAPS[0]) >> 1;
    let inner = (values[1] + values[3]) * (TAPS[1] / 2) + values[2] * (TAPS[2] / 2);
    (outer + inner + (1 << (shift - 2))) >> (shift - 1)
}
