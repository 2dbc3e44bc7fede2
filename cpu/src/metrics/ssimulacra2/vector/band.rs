//! The last rows of a scale, as the sum and the difference of the pictures in XYB.

use fearless_simd::Simd;
use vmafcompare_core::metrics::ssimulacra2::CHANNELS;

use super::{Lanes, LightRow};
use crate::metrics::pixels::{load_three, store_three};
use crate::metrics::ssimulacra2::Scale;
use crate::metrics::ssimulacra2::errors::RADIUS;
use crate::metrics::ssimulacra2::tile::{self, Tile};
use crate::metrics::ssimulacra2::xyb::to_xyb;
use crate::scratch::Scratch;
use crate::simd::real::Packed;

/// The zeros on either side of a row. They fill a cache line, and the widest vector.
const MARGIN: usize = 16;
/// A padded tile's row, in whole vectors.
pub(super) const SPAN: usize = tile::PADDED_WIDTH.next_multiple_of(MARGIN);

pub(super) struct Band<'a> {
    pub scale: &'a Scale,
    pub sums: [Ring<'a>; CHANNELS],
    pub differences: [Ring<'a>; CHANNELS],
}

/// As many rows as a padded tile has.
pub(super) struct Ring<'a> {
    values: &'a mut [f32],
    stride: usize,
    height: usize,
}

impl<'a> Band<'a> {
    pub fn new(scale: &'a Scale, scratch: &'a Scratch) -> Self {
        let stride = scale.width.next_multiple_of(tile::WIDTH) + 2 * MARGIN;
        let ring = |()| Ring {
            values: scratch.zeroed(stride * tile::PADDED_HEIGHT),
            stride,
            height: scale.height,
        };
        Self {
            scale,
            sums: [(); CHANNELS].map(ring),
            differences: [(); CHANNELS].map(ring),
        }
    }

    #[inline(never)]
    pub fn put<S: Simd>(&mut self, simd: S, y: usize, light: &LightRow) {
        let width = self.scale.width;
        let mut sums = self.sums.each_mut().map(|ring| ring.row_mut(y));
        let mut differences = self.differences.each_mut().map(|ring| ring.row_mut(y));
        simd.vectorize(
            #[inline(always)]
            || {
                for x in (0..width).step_by(Lanes::<S>::LANES) {
                    let one = to_xyb::<Lanes<S>>(load_three(simd, &light.reference, x));
                    let other = to_xyb::<Lanes<S>>(load_three(simd, &light.distorted, x));
                    let sum = [one[0] + other[0], one[1] + other[1], one[2] + other[2]];
                    store_three(sum, &mut sums, x);
                    let difference = [one[0] - other[0], one[1] - other[1], one[2] - other[2]];
                    store_three(difference, &mut differences, x);
                }
            },
        );
        for row in sums.into_iter().chain(differences) {
            row[width..].fill(0.0);
        }
    }
}

impl Ring<'_> {
    #[inline(always)]
    fn start(&self, y: usize) -> usize {
        y % tile::PADDED_HEIGHT * self.stride + MARGIN
    }

    fn row_mut(&mut self, y: usize) -> &mut [f32] {
        let start = self.start(y);
        &mut self.values[start..][..self.stride - 2 * MARGIN]
    }

    /// A row of a padded tile, with zeros beyond the scale's edges.
    #[inline(always)]
    pub fn span(&self, tile: Tile, row: usize) -> &[f32] {
        match (tile.top + row).checked_sub(RADIUS) {
            Some(y) if y < self.height => {
                &self.values[self.start(y) + tile.left - RADIUS..][..SPAN]
            }
            _ => &[0.0; SPAN],
        }
    }
}
