//! The rows that a band's filters read, at 16 bits and with mirrored borders.

use fearless_simd::prelude::*;
use vmafcompare_core::{PerSide, Side};

use super::tile::BAND_ROWS;
use crate::frame::Plane;
use crate::metrics::border::mirror;
use crate::scratch::{CacheLine, Scratch};

/// A ring of pairs of rows. Its rows and columns are counted from `radius` before the picture's.
pub(super) struct Window<'a> {
    planes: PerSide<Plane<'a>>,
    radius: usize,
    /// Each row of the reference is followed by that of the distorted picture.
    samples: &'a mut [u16],
    stride: usize,
    /// The end of the rows that it holds.
    bottom: usize,
}

impl<'a> Window<'a> {
    /// `width` covers the borders, and whatever else is to be readable.
    pub fn new(
        planes: PerSide<Plane<'a>>,
        radius: usize,
        width: usize,
        scratch: &'a Scratch,
    ) -> Self {
        // With an odd number of cache lines to a row, a column's samples do not evict each other.
        let lines = CacheLine::count_for(width * size_of::<u16>()) | 1;
        let stride = lines * size_of::<CacheLine>() / size_of::<u16>();
        Self {
            planes,
            radius,
            samples: scratch.zeroed(2 * stride * (BAND_ROWS + 2 * radius)),
            stride,
            bottom: 0,
        }
    }

    pub fn is_deep(&self) -> bool {
        self.planes.reference.is_deep()
    }

    fn rows(&self) -> usize {
        BAND_ROWS + 2 * self.radius
    }

    /// Moves down to the band that starts at `top`.
    #[inline(never)]
    pub fn move_to<S: Simd>(&mut self, simd: S, top: usize) {
        simd.vectorize(
            #[inline(always)]
            || {
                let bottom = top + self.rows();
                // Farther down, no filter's result counts.
                let needed = self.planes.reference.height + 2 * self.radius;
                for row in self.bottom..bottom.min(needed) {
                    for side in Side::BOTH {
                        self.read_row(side, row);
                    }
                }
                self.bottom = bottom;
            },
        );
    }

    #[inline(always)]
    fn read_row(&mut self, side: Side, row: usize) {
        let plane = self.planes[side];
        let radius = self.radius;
        let slot = 2 * (row % self.rows()) + usize::from(side == Side::Distorted);
        let target = &mut self.samples[slot * self.stride..][..self.stride];
        let y = mirror(row as isize - radius as isize, plane.height);
        let shift = u16::BITS - plane.depth;
        plane.convert_row(y, &mut target[radius..], |sample| sample << shift);
        let last = radius + plane.width - 1;
        for distance in 1..=radius {
            target[radius - distance] = target[radius + distance];
            target[last + distance] = target[last - distance];
        }
    }

    /// Gives `visit` the number of each pair of rows from the top, and a vector of each row from column `x` on.
    #[inline(always)]
    pub fn visit_pairs<S: Simd>(
        &self,
        simd: S,
        x: usize,
        mut visit: impl FnMut(usize, PerSide<[S::u16s; 2]>),
    ) {
        let pairs = self.rows() / 2;
        let stride = self.stride;
        let mut number = (pairs - self.bottom / 2 % pairs) % pairs;
        let mut rest = &self.samples[..];
        while let Some((pair, later)) = rest.split_at_checked(4 * stride) {
            rest = later;
            let row = |slot: usize| &pair[slot * stride + x..][..S::u16s::LEN];
            let rows = PerSide {
                reference: [
                    S::u16s::from_slice(simd, row(0)),
                    S::u16s::from_slice(simd, row(2)),
                ],
                distorted: [
                    S::u16s::from_slice(simd, row(1)),
                    S::u16s::from_slice(simd, row(3)),
                ],
            };
            visit(number, rows);
            number = if number + 1 == pairs { 0 } else { number + 1 };
        }
    }
}
