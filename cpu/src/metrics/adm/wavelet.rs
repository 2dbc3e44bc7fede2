//! The Daubechies-2 transform, in fixed point.

pub(super) const TAPS: usize = 4;
/// The taps have 15 fractional bits. Their magnitudes add up to 54822, and the shifts keep scale 0's results within
/// 27412 down the columns and 22931 along the rows, and all later ones within 2.11e9.
pub(super) const LOW_PASS: [i16; TAPS] = [15826, 27411, 7345, -4240];
pub(super) const HIGH_PASS: [i16; TAPS] = [-4240, -7345, 27411, -15826];

/// The bits that are rounded off after each direction's filter.
#[derive(Clone, Copy)]
pub(super) struct Shifts {
    pub down: u32,
    pub along: u32,
}

impl Shifts {
    pub fn at(scale: usize, depth: u32) -> Self {
        Self {
            down: [depth, 0, 16, 16][scale],
            along: [16, 15, 16, 15][scale],
        }
    }
}

/// ADM's edges: the first value is not repeated, and the last one is.
#[inline(always)]
pub(super) fn mirror(index: isize, size: usize) -> usize {
    let index = index.unsigned_abs();
    index.min(2 * size - 1 - index)
}

/// The rows or columns, of `size`, under the taps of an output.
#[inline(always)]
pub(super) fn sources(output: usize, size: usize) -> [usize; TAPS] {
    std::array::from_fn(|tap| mirror((2 * output + tap) as isize - 1, size))
}
