//! The last rows of a picture or an approximation, which are all that the next transform reads.

use super::transform::Words;
use crate::metrics::adm::wavelet::{TAPS, mirror};
use crate::scratch::Scratch;

/// Whole groups reach beyond a row's ends by less than this, at the widest vectors.
const MARGIN: usize = 160;
const LINE_WORDS: usize = 32;

pub(super) struct Ring<'a> {
    width: usize,
    stride: usize,
    /// Where column 0 lies in a row.
    origin: usize,
    /// Narrow values have no low words.
    words: Words<&'a mut [i16]>,
}

impl<'a> Ring<'a> {
    /// Column `aligned` starts a cache line.
    pub fn new(width: usize, aligned: isize, is_wide: bool, scratch: &'a Scratch) -> Self {
        let origin = MARGIN + (-aligned).rem_euclid(LINE_WORDS as isize) as usize;
        let stride = (origin + width + MARGIN).next_multiple_of(LINE_WORDS);
        let words = Words {
            high: scratch.zeroed(TAPS * stride),
            low: scratch.zeroed(if is_wide { TAPS * stride } else { 0 }),
        };
        Self {
            width,
            stride,
            origin,
            words,
        }
    }

    #[inline(always)]
    fn place(&self, x: isize, y: usize) -> usize {
        y % TAPS * self.stride + self.origin.wrapping_add_signed(x)
    }

    /// From column `x` on. Only scale 0's values have no low words, and their high ones stand in.
    #[inline(always)]
    pub fn rows(&self, x: isize, rows: [usize; TAPS]) -> Words<[&[i16]; TAPS]> {
        let Words { high, low } = &self.words;
        let low = if low.is_empty() { high } else { low };
        Words {
            high: rows.map(|y| &high[self.place(x, y)..]),
            low: rows.map(|y| &low[self.place(x, y)..]),
        }
    }

    /// From column `x` on.
    #[inline(always)]
    pub fn row_mut(&mut self, x: isize, y: usize) -> Words<&mut [i16]> {
        let place = self.place(x, y);
        Words {
            high: &mut self.words.high[place..],
            low: self.words.low.get_mut(place..).unwrap_or_default(),
        }
    }

    /// Fills the columns beyond a row's ends that the taps reach.
    pub fn mirror_ends(&mut self, y: usize) {
        let width = self.width as isize;
        for outside in [-1, width, width + 1] {
            let source = self.place(mirror(outside, self.width) as isize, y);
            let target = self.place(outside, y);
            for words in [&mut self.words.high, &mut self.words.low] {
                if !words.is_empty() {
                    words[target] = words[source];
                }
            }
        }
    }
}
