//! The filters down the columns.

use fearless_simd::prelude::*;
use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::vif::SCALES;

use super::filter::{
    DIGIT_BIAS, Filter, HALF, LOW_ADDEND, MAX_RADIUS, high_halves, join_digits, low_halves, radius,
};
use super::tile::{BAND_ROWS, DISTORTED_SQUARE, MEANS, PRODUCT, ROW_LINES, SQUARE, Tile};
use super::window::Window;
use crate::simd::multiply_high_unsigned;

const BAND_PAIRS: usize = BAND_ROWS / 2;
const WINDOW_PAIRS: usize = BAND_PAIRS + MAX_RADIUS;

/// Filters one vector's columns at a time, from the top of a band to its bottom.
pub(super) struct ColumnFilter<S: Simd> {
    /// For each of a row's lines and each pair of rows, the biased digits of the even columns and of the odd ones.
    digits: [[[S::u16s; 2]; WINDOW_PAIRS]; ROW_LINES],
}

impl<S: Simd> ColumnFilter<S> {
    pub fn new(simd: S) -> Self {
        Self {
            digits: [[[S::u16s::splat(simd, 0); 2]; WINDOW_PAIRS]; ROW_LINES],
        }
    }

    /// Fills the tile that starts at column `left`. Unless it is the first, `tile` holds the one before.
    #[inline(never)]
    pub fn fill<const SCALE: usize>(&mut self, window: &Window, left: usize, tile: &mut Tile<S>) {
        let simd = tile.simd;
        simd.vectorize(
            #[inline(always)]
            || {
                let mut first = 0;
                if left > 0 {
                    tile.keep_overlap();
                    first = Tile::<S>::OVERLAP;
                }
                for x in (first..Tile::<S>::STRIDE).step_by(S::u16s::LEN) {
                    if SCALE > 0 || window.is_deep() {
                        self.fill_vector::<SCALE, true>(window, left, x, tile);
                    } else {
                        self.fill_vector::<SCALE, false>(window, left, x, tile);
                    }
                }
            },
        );
    }

    /// Unless the samples are `DEEP`, their products' low digits are zero.
    #[inline(always)]
    fn fill_vector<const SCALE: usize, const DEEP: bool>(
        &mut self,
        window: &Window,
        left: usize,
        x: usize,
        tile: &mut Tile<S>,
    ) {
        let simd = tile.simd;
        window.visit_pairs(
            simd,
            left + x,
            #[inline(always)]
            |pair, rows| self.split::<DEEP>(simd, pair, rows),
        );
        let stride = Tile::<S>::STRIDE;
        let lanes = S::u16s::LEN;
        assert!(x <= stride - lanes);
        let (rows, next_scale) = tile.lines_mut();
        let filter = const { Filter::new(SCALE, radius(SCALE)) };
        for pair in 0..BAND_PAIRS {
            let sums = self.apply::<2>(simd, filter, [HALF; 4], [(MEANS, pair), (MEANS + 1, pair)]);
            for (side, [even, odd]) in sums.into_iter().enumerate() {
                for row in 0..2 {
                    let start = ((2 * pair + row) * ROW_LINES + MEANS + side) * stride + x;
                    high_halves::<S>(even[row], odd[row]).store_slice(&mut rows[start..][..lanes]);
                }
            }
        }
        if SCALE + 1 < SCALES {
            let filter = const { Filter::new(SCALE + 1, radius(SCALE)) };
            for pair in 0..BAND_PAIRS {
                let sums =
                    self.apply::<1>(simd, filter, [HALF; 4], [(MEANS, pair), (MEANS + 1, pair)]);
                for (side, [even, odd]) in sums.into_iter().enumerate() {
                    let start = (2 * pair + side) * stride + x;
                    high_halves::<S>(even[0], odd[0])
                        .store_slice(&mut next_scale[start..][..lanes]);
                }
            }
        }
        for line in (PRODUCT..ROW_LINES).step_by(2) {
            if DEEP {
                for pair in 0..BAND_PAIRS {
                    let addends = [LOW_ADDEND, LOW_ADDEND, 0, 0];
                    let [low, mut words] =
                        self.apply::<2>(simd, filter, addends, [(line, pair), (line + 1, pair)]);
                    for (word, &low) in words.as_flattened_mut().iter_mut().zip(low.as_flattened())
                    {
                        *word = join_digits::<S>(low, *word);
                    }
                    store_words::<S>(
                        words,
                        &mut rows[(2 * pair * ROW_LINES + line) * stride + x..],
                    );
                }
            } else {
                for pair in (0..BAND_PAIRS / 2).map(|half| 2 * half) {
                    let sums = self.apply::<2>(
                        simd,
                        filter,
                        [0; 4],
                        [(line + 1, pair), (line + 1, pair + 1)],
                    );
                    for (below, words) in sums.into_iter().enumerate() {
                        store_words::<S>(
                            words,
                            &mut rows[(2 * (pair + below) * ROW_LINES + line) * stride + x..],
                        );
                    }
                }
            }
        }
    }

    /// Keeps the digits of a pair of rows.
    #[inline(always)]
    fn split<const DEEP: bool>(&mut self, simd: S, pair: usize, rows: PerSide<[S::u16s; 2]>) {
        let reference = pair_up::<S>(rows.reference);
        let distorted = pair_up::<S>(rows.distorted);
        for parity in 0..2 {
            let reference = reference[parity];
            let distorted = distorted[parity];
            self.digits[MEANS][pair][parity] = reference ^ DIGIT_BIAS;
            self.digits[MEANS + 1][pair][parity] = distorted ^ DIGIT_BIAS;
            for (line, left, right) in [
                (SQUARE, reference, reference),
                (DISTORTED_SQUARE, distorted, distorted),
                (PRODUCT, reference, distorted),
            ] {
                if DEEP {
                    self.digits[line][pair][parity] = (left * right) ^ DIGIT_BIAS;
                }
                self.digits[line + 1][pair][parity] =
                    multiply_high_unsigned(simd, left, right) ^ DIGIT_BIAS;
            }
        }
    }

    /// Filters at two places, each a line and a pair of rows. It gives both rows, in the even columns and the odd.
    #[inline(always)]
    fn apply<const ROWS: usize>(
        &self,
        simd: S,
        filter: Filter,
        addends: [u32; 4],
        places: [(usize, usize); 2],
    ) -> [[[S::u32s; ROWS]; 2]; 2] {
        let digits = [
            &self.digits[places[0].0][places[0].1..][..=MAX_RADIUS],
            &self.digits[places[1].0][places[1].1..][..=MAX_RADIUS],
        ];
        let [a, b, c, d] = filter.apply(
            simd,
            addends,
            #[inline(always)]
            |line, number| digits[line / 2][number][line % 2],
        );
        [[a, b], [c, d]]
    }
}

#[inline(always)]
fn store_words<S: Simd>([even, odd]: [[S::u32s; 2]; 2], lines: &mut [u16]) {
    let stride = Tile::<S>::STRIDE;
    let lanes = S::u16s::LEN;
    for row in 0..2 {
        let start = row * ROW_LINES * stride;
        let low = low_halves::<S>(even[row], odd[row]) ^ DIGIT_BIAS;
        let high = high_halves::<S>(even[row], odd[row]);
        low.store_slice(&mut lines[start..][..lanes]);
        high.store_slice(&mut lines[start + stride..][..lanes]);
    }
}

/// Pairs each sample with the one below it, in the even columns and in the odd ones.
#[inline(always)]
fn pair_up<S: Simd>([upper, lower]: [S::u16s; 2]) -> [S::u16s; 2] {
    [
        low_halves::<S>(upper.bitcast(), lower.bitcast()),
        high_halves::<S>(upper.bitcast(), lower.bitcast()),
    ]
}
