//! From one channel of two pictures to its error maps.

use vmafcompare_core::metrics::ssimulacra2::{ERROR_MAPS, NORMS};

use crate::simd::real::Real;

pub(super) const RADIUS: usize = 4;
pub(super) const BLUR_WIDTH: usize = 2 * RADIUS + 1;
/// From the centre outwards, the impulse response of the original's recursive Gaussian (sigma 1.5), which is finite.
const TAPS: [f64; RADIUS + 1] = [
    0.264621109,
    0.212928593,
    0.10933537,
    0.0360111147,
    0.00941436738,
];
const STABILISER: f64 = 0.0009;

/// A channel has a sum for each norm of each error map.
pub(super) const SUMS: usize = NORMS * ERROR_MAPS;

#[inline(always)]
pub(super) fn blur<R: Real>(line: [R; BLUR_WIDTH]) -> R {
    let mut total = line[RADIUS] * TAPS[0];
    for distance in 1..RADIUS + 1 {
        total = (line[RADIUS - distance] + line[RADIUS + distance]).mul_add(TAPS[distance], total);
    }
    total
}

/// The pictures' sum or their difference around a pixel, less a pivot. Variances keep their digits in smooth areas
/// when they are taken about a value from nearby.
#[derive(Clone, Copy)]
pub(super) struct Neighbourhood<R> {
    pub centre: R,
    pub mean: R,
}

impl<R: Real> Neighbourhood<R> {
    #[inline(always)]
    pub fn variance(self, mean_square: R) -> R {
        self.mean.mul_add(-self.mean, mean_square)
    }
}

/// One minus SSIM, whose luminance term here is one minus the square of the mean difference.
#[inline(always)]
pub(super) fn dissimilarity<R: Real>(
    mean_difference: R,
    sum_variance: R,
    difference_variance: R,
) -> R {
    let spread = (sum_variance + difference_variance).mul_add(0.5, STABILISER);
    let square = mean_difference * mean_difference;
    (square.mul_add(spread - difference_variance, difference_variance) / spread).max(0.0)
}

/// Added edges and lost edges.
#[inline(always)]
pub(super) fn edge_errors<R: Real>(sum: Neighbourhood<R>, difference: Neighbourhood<R>) -> [R; 2] {
    let sum_detail = sum.centre - sum.mean;
    let difference_detail = difference.centre - difference.mean;
    // These are twice each picture's own detail.
    let reference = (sum_detail + difference_detail).abs();
    let distorted = (sum_detail - difference_detail).abs();
    let gained = (distorted - reference) / (reference + 2.0);
    let added = gained.max(0.0);
    [added, added - gained]
}

/// Adds an error to the sums of its map's first and fourth powers.
#[inline(always)]
pub(super) fn accumulate<R: Real>(sums: &mut [R; SUMS], map: usize, error: R) {
    let square = error * error;
    sums[map] = sums[map] + error;
    sums[ERROR_MAPS + map] = square.mul_add(square, sums[ERROR_MAPS + map]);
}
