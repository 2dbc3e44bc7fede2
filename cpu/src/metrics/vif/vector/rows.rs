//! The filters along the rows.

use fearless_simd::prelude::*;
use vmafcompare_core::Side;

use super::filter::{Filter, HALF, LOW_ADDEND, MAX_RADIUS, WORD_BIAS, join_digits, radius};
use super::queue::Queue;
use super::tile::{MEANS, ROW_LINES, SQUARE, Tile};
use crate::metrics::vif::TAP_BITS;
use crate::metrics::vif::information::{Moments, NOISE_VARIANCE};
use crate::simd::multiply_add_high;

/// Queues the pixels that are not flat, and returns the distorted variance of the others. Only so many `columns`
/// and `rows` of the tile lie in the picture.
#[inline(never)]
pub(super) fn measure<S: Simd, const SCALE: usize>(
    tile: &Tile<S>,
    columns: usize,
    rows: usize,
    queue: &mut Queue<S>,
) -> u64 {
    let simd = tile.simd;
    simd.vectorize(
        #[inline(always)]
        || {
            let filter = const { Filter::new(SCALE, radius(SCALE)) };
            let zero = S::i32s::splat(simd, 0);
            let even_columns = S::i32s::from_fn(simd, |lane| 2 * lane as i32);
            // The first may wrap. The second sums the high halves, and a tile is too small for it to.
            let mut flat_variance = zero;
            let mut flat_high_halves = zero;
            let mut queue = queue.writer();
            for x in (0..columns.min(Tile::<S>::COLUMNS)).step_by(S::u16s::LEN) {
                let remaining = (columns - x) as i32;
                let inside = [
                    even_columns.simd_lt(remaining).to_vector(),
                    even_columns.simd_lt(remaining - 1).to_vector(),
                ];
                let all_rows = tile.lines().0.chunks_exact(ROW_LINES * Tile::<S>::STRIDE);
                for row in all_rows.take(rows) {
                    let [low, high, distorted_low, distorted_high] =
                        four_lines(simd, filter, [LOW_ADDEND, 0, LOW_ADDEND, 0], row, SQUARE, x);
                    let square = [
                        join_digits::<S>(low[0], high[0]),
                        join_digits::<S>(low[1], high[1]),
                    ];
                    let distorted_square = [
                        join_digits::<S>(distorted_low[0], distorted_high[0]),
                        join_digits::<S>(distorted_low[1], distorted_high[1]),
                    ];
                    let [mean, distorted_mean, low, high] = four_lines(
                        simd,
                        filter,
                        [WORD_BIAS, WORD_BIAS, LOW_ADDEND, 0],
                        row,
                        MEANS,
                        x,
                    );
                    for parity in 0..2 {
                        let mean = mean[parity];
                        let distorted_mean = distorted_mean[parity];
                        let variance = covariance::<S>(square[parity], mean, mean) & inside[parity];
                        let varies = variance.simd_gt(NOISE_VARIANCE - 1);
                        let distorted_variance = covariance::<S>(
                            distorted_square[parity],
                            distorted_mean,
                            distorted_mean,
                        )
                        .max(0);
                        let covariance = covariance::<S>(
                            join_digits::<S>(low[parity], high[parity]),
                            mean,
                            distorted_mean,
                        );
                        let moments = Moments {
                            variance: variance & varies.to_vector(),
                            distorted_variance,
                            covariance: covariance.max(0)
                                & distorted_variance.simd_gt(0).to_vector(),
                        };
                        let flat =
                            moments.distorted_variance & inside[parity] & !varies.to_vector();
                        flat_variance += flat;
                        flat_high_halves += flat >> 16;
                        queue.push(moments, varies);
                    }
                }
            }
            let low_halves = (flat_variance - (flat_high_halves << 16)).reduce_sum();
            ((flat_high_halves.reduce_sum() as u64) << 16) + low_halves as u64
        },
    )
}

/// Writes a side's even rows and columns under the next scale's filter into `band`, from column `left` on.
#[inline(never)]
pub(super) fn decimate<S: Simd, const SCALE: usize>(
    tile: &Tile<S>,
    side: Side,
    band: &mut [u16],
    stride: usize,
    left: usize,
) {
    let simd = tile.simd;
    simd.vectorize(
        #[inline(always)]
        || {
            let filter = const { Filter::new(SCALE + 1, radius(SCALE)) };
            let lanes = S::u16s::LEN;
            let start = usize::from(side == Side::Distorted) * Tile::<S>::STRIDE;
            let rows = tile.lines().1.chunks_exact(2 * Tile::<S>::STRIDE);
            for (row, target) in rows.zip(band.chunks_mut(stride)) {
                let line = &row[start..][..Tile::<S>::STRIDE];
                for x in (0..Tile::<S>::COLUMNS).step_by(2 * lanes) {
                    let [[first], [second]] = filter.apply(
                        simd,
                        [WORD_BIAS + HALF; 2],
                        #[inline(always)]
                        |vector, distance| {
                            S::u16s::from_slice(
                                simd,
                                &line[x + vector * lanes + 2 * distance..][..lanes],
                            )
                        },
                    );
                    let samples = (first >> TAP_BITS).narrow(second >> TAP_BITS);
                    samples.store_slice(&mut target[left + x / 2..][..lanes]);
                }
            }
        },
    );
}

/// Filters four lines of `row`, for the even and the odd ones of a vector's columns from `x` on.
#[inline(always)]
fn four_lines<S: Simd>(
    simd: S,
    filter: Filter,
    addends: [u32; 4],
    row: &[u16],
    first: usize,
    x: usize,
) -> [[S::u32s; 2]; 4] {
    let lanes = S::u16s::LEN;
    let stride = Tile::<S>::STRIDE;
    let lines = &row[first * stride + x..][..3 * stride + 2 * MAX_RADIUS + lanes];
    filter.apply(
        simd,
        addends,
        #[inline(always)]
        |line, number| S::u16s::from_slice(simd, &lines[line * stride + 2 * number..][..lanes]),
    )
}

/// The mean of the products, which is biased, less the rounded product of the means.
#[inline(always)]
fn covariance<S: Simd>(mean_product: S::u32s, left_mean: S::u32s, right_mean: S::u32s) -> S::i32s {
    let half_and_bias = (1 << (u32::BITS - 1)) + (u64::from(WORD_BIAS) << u32::BITS);
    (mean_product - multiply_add_high::<S>(left_mean, right_mean, half_and_bias)).bitcast()
}
