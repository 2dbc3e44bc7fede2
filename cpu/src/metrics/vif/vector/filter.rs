//! The Gaussians, as multiply-adds of 16-bit digits that lie in pairs.
//!
//! Multiply-adds are signed, so digits are *biased*: their top bit is flipped, which subtracts half their range.
//! A filter sums to one, so its 32-bit result is biased in the same way, and cannot overflow.

use fearless_simd::prelude::*;

use crate::metrics::vif::{TAP_BITS, TAPS};
use crate::simd::DotProducts;

pub(super) const DIGIT_BIAS: u16 = 1 << 15;
pub(super) const WORD_BIAS: u32 = 1 << 31;
/// Added to a filter's result, this rounds its high half.
pub(super) const HALF: u32 = 1 << (TAP_BITS - 1);
pub(super) const MAX_RADIUS: usize = radius(0);

pub(super) const fn radius(scale: usize) -> usize {
    TAPS[scale].len() / 2
}

/// A Gaussian, laid over the pairs of a line. It can give two neighbouring outputs from the same pairs.
#[derive(Clone, Copy)]
pub(super) struct Filter {
    /// For each pair, its two taps for either output.
    taps: [[u32; 2]; MAX_RADIUS + 1],
    /// The last scale's central tap is too large for a digit. Its taps are even, so they are shifted down.
    shift: u32,
}

impl Filter {
    /// The filter of `scale`, for lines that start `margin` before the first output. After the last scale, it has
    /// no taps.
    pub const fn new(scale: usize, margin: usize) -> Self {
        let mut filter = Self {
            taps: [[0; 2]; MAX_RADIUS + 1],
            shift: 0,
        };
        if scale == TAPS.len() {
            return filter;
        }
        let taps = TAPS[scale];
        filter.shift = (taps[radius(scale)] > i16::MAX as u16) as u32;
        let mut index = 0;
        while index < 2 * taps.len() {
            let output = index % 2;
            let position = margin - radius(scale) + index / 2 + output;
            let tap = taps[index / 2] as u32 >> filter.shift;
            filter.taps[position / 2][output] |= tap << (position % 2 * u16::BITS as usize);
            index += 1;
        }
        filter
    }

    /// Filters several lines at once, so that they share the loads of the taps. `pair` gives a line's pair of
    /// biased digits by its number. Each line's results start from its addend, which is even.
    #[inline(always)]
    pub fn apply<S: Simd, const LINES: usize, const OUTPUTS: usize>(
        self,
        simd: S,
        addends: [u32; LINES],
        pair: impl Fn(usize, usize) -> S::u16s,
    ) -> [[S::u32s; OUTPUTS]; LINES] {
        let mut sums = [[DotProducts::starting_at(simd, 0); OUTPUTS]; LINES];
        for line in 0..LINES {
            let start = (addends[line] >> self.shift) as i32;
            sums[line] = [DotProducts::starting_at(simd, start); OUTPUTS];
        }
        // The compiler would not unroll so long a loop.
        macro_rules! add_pairs {
            ($($number:literal)*) => {$(
                for line in 0..LINES {
                    let digits = pair(line, $number).bitcast();
                    for output in 0..OUTPUTS {
                        let taps = self.taps[$number][output];
                        if taps != 0 {
                            sums[line][output].add(digits, S::u32s::splat(simd, taps).bitcast());
                        }
                    }
                }
            )*};
        }
        add_pairs!(0 1 2 3 4 5 6 7 8);
        let mut results = [[S::u32s::splat(simd, 0); OUTPUTS]; LINES];
        for line in 0..LINES {
            for output in 0..OUTPUTS {
                results[line][output] = sums[line][output].total().cast_unsigned() << self.shift;
            }
        }
        results
    }
}

/// What [`join_digits`] needs added to the filtered low digits.
pub(super) const LOW_ADDEND: u32 = WORD_BIAS + HALF;

/// The filter of 32-bit values, rounded to 32 bits, from the filters of their digits.
#[inline(always)]
pub(super) fn join_digits<S: Simd>(low: S::u32s, high: S::u32s) -> S::u32s {
    high + (low >> TAP_BITS)
}

/// Pairs the low half of each word in `first` with that in `second`.
#[inline(always)]
pub(super) fn low_halves<S: Simd>(first: S::u32s, second: S::u32s) -> S::u16s {
    ((first & 0xffff) | (second << 16)).bitcast()
}

/// Pairs the high half of each word in `first` with that in `second`.
#[inline(always)]
pub(super) fn high_halves<S: Simd>(first: S::u32s, second: S::u32s) -> S::u16s {
    ((first >> 16) | (second & 0xffff_0000)).bitcast()
}
