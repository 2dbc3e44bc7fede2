//! What the filters down the columns leave for those along the rows.

use fearless_simd::prelude::*;

use super::filter::MAX_RADIUS;
use crate::scratch::Scratch;

pub(super) const BAND_ROWS: usize = 32;

/// The lines of each row. The means of the reference and the distorted picture have one digit each. The means of
/// their squares and of their product have a low digit, and then a high one.
pub(super) const MEANS: usize = 0;
pub(super) const SQUARE: usize = 4;
pub(super) const DISTORTED_SQUARE: usize = 6;
pub(super) const PRODUCT: usize = 2;
pub(super) const ROW_LINES: usize = 8;
/// After the rows come two more lines for each even row: its means under the next scale's filter.
const LINES: usize = BAND_ROWS * ROW_LINES + BAND_ROWS;

/// Lines of biased digits.
pub(super) struct Tile<'a, S> {
    pub simd: S,
    digits: &'a mut [u16],
}

impl<'a, S: Simd> Tile<'a, S> {
    pub const COLUMNS: usize = 4 * S::u16s::LEN;
    /// The filters also read this many columns of the next tile, in whole vectors.
    pub const OVERLAP: usize = (2 * MAX_RADIUS).next_multiple_of(S::u16s::LEN);
    pub const STRIDE: usize = Self::COLUMNS + Self::OVERLAP;

    pub fn new(simd: S, scratch: &'a Scratch) -> Self {
        Self {
            simd,
            digits: scratch.zeroed(LINES * Self::STRIDE),
        }
    }

    /// Starts the next tile with what this one has of it.
    #[inline(always)]
    pub fn keep_overlap(&mut self) {
        for line in self.digits.chunks_exact_mut(Self::STRIDE) {
            line.copy_within(Self::COLUMNS.., 0);
        }
    }

    /// The lines of all rows, and those of the next scale.
    #[inline(always)]
    pub fn lines(&self) -> (&[u16], &[u16]) {
        self.digits[..LINES * Self::STRIDE].split_at(BAND_ROWS * ROW_LINES * Self::STRIDE)
    }

    #[inline(always)]
    pub fn lines_mut(&mut self) -> (&mut [u16], &mut [u16]) {
        self.digits[..LINES * Self::STRIDE].split_at_mut(BAND_ROWS * ROW_LINES * Self::STRIDE)
    }
}
