//! Blurs a band's tiles and totals their errors.

use fearless_simd::Simd;
use vmafcompare_core::metrics::ssimulacra2::CHANNELS;

use super::band::{Band, Ring, SPAN};
use crate::metrics::ssimulacra2::errors::{
    BLUR_WIDTH, Neighbourhood, RADIUS, SUMS, accumulate, blur, dissimilarity, edge_errors,
};
use crate::metrics::ssimulacra2::tile::{self, ColumnSums, Tile, Totals};
use crate::simd::real::{Floats, Packed, Real};

type Padded = [[f32; SPAN]; tile::PADDED_HEIGHT];
type BlurredDown = [[f32; SPAN]; tile::HEIGHT];

/// The pictures' sum or their difference in a tile, about its pivot.
#[repr(C, align(64))]
struct Moments {
    centred: Padded,
    means: BlurredDown,
    mean_squares: BlurredDown,
    pivot: f32,
}

/// One channel of one tile.
#[repr(C)]
pub(super) struct Workspace {
    sum: Moments,
    difference: Moments,
    columns: ColumnSums<f32>,
}

impl Workspace {
    pub fn new() -> Self {
        Self {
            sum: Moments::ZERO,
            difference: Moments::ZERO,
            columns: [[0.0; tile::WIDTH]; SUMS],
        }
    }

    #[inline(never)]
    pub fn measure_band<S: Simd>(
        &mut self,
        simd: S,
        band: &Band,
        top: usize,
        totals: &mut [Totals; CHANNELS],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                for (channel, totals) in totals.iter_mut().enumerate() {
                    let with_variances = band.scale.weighs_dissimilarity[channel];
                    for tile in Tile::band(band.scale, top) {
                        self.sum
                            .fill(simd, &band.sums[channel], tile, with_variances);
                        self.difference.fill(
                            simd,
                            &band.differences[channel],
                            tile,
                            with_variances,
                        );
                        if with_variances {
                            self.sum_errors::<S, true>(simd, tile);
                        } else {
                            self.sum_errors::<S, false>(simd, tile);
                        }
                        totals.add(tile, &self.columns);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn sum_errors<S: Simd, const WITH_VARIANCES: bool>(&mut self, simd: S, tile: Tile) {
        let zero = Floats::load(simd, &[0.0; SPAN]);
        let pivot = zero.constant(self.difference.pivot.into());
        for vector in 0..tile::WIDTH / Floats::<S>::LANES {
            let x = vector * Floats::<S>::LANES;
            let mut sums = [zero; SUMS];
            for y in 0..tile.height.min(tile::HEIGHT) {
                let sum = self.sum.around(simd, x, y);
                let difference = self.difference.around(simd, x, y);
                let [added, lost] = edge_errors(sum, difference);
                accumulate(&mut sums, 1, added);
                accumulate(&mut sums, 2, lost);
                if WITH_VARIANCES {
                    let sum_square = blur_across(simd, &self.sum.mean_squares[y][x..]);
                    let difference_square =
                        blur_across(simd, &self.difference.mean_squares[y][x..]);
                    let error = dissimilarity(
                        difference.mean + pivot,
                        sum.variance(sum_square),
                        difference.variance(difference_square),
                    );
                    accumulate(&mut sums, 0, error);
                }
            }
            for (sum, columns) in sums.iter().zip(&mut self.columns) {
                sum.store(&mut columns[x..]);
            }
        }
    }
}

impl Moments {
    const ZERO: Self = Self {
        centred: [[0.0; SPAN]; tile::PADDED_HEIGHT],
        means: [[0.0; SPAN]; tile::HEIGHT],
        mean_squares: [[0.0; SPAN]; tile::HEIGHT],
        pivot: 0.0,
    };

    #[inline(never)]
    fn fill<S: Simd>(&mut self, simd: S, ring: &Ring, tile: Tile, with_squares: bool) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let lanes = Floats::<S>::LANES;
                let vectors = tile::PADDED_WIDTH.div_ceil(lanes);
                let [x, y] = tile.middle();
                let pivot = ring.span(tile, y)[x];
                self.pivot = pivot;
                for (row, centred) in self.centred.iter_mut().enumerate() {
                    let span = ring.span(tile, row);
                    for vector in 0..vectors {
                        let x = vector * lanes;
                        (Floats::load(simd, &span[x..]) - f64::from(pivot))
                            .store(&mut centred[x..]);
                    }
                }
                for vector in 0..vectors {
                    blur_down::<S, false>(simd, &self.centred, vector * lanes, &mut self.means);
                }
                if with_squares {
                    for vector in 0..vectors {
                        blur_down::<S, true>(
                            simd,
                            &self.centred,
                            vector * lanes,
                            &mut self.mean_squares,
                        );
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn around<S: Simd>(&self, simd: S, x: usize, y: usize) -> Neighbourhood<Floats<S>> {
        Neighbourhood {
            centre: Floats::load(simd, &self.centred[y + RADIUS][x + RADIUS..]),
            mean: blur_across(simd, &self.means[y][x..]),
        }
    }
}

/// The rows under the filter stay in registers, so each is read once.
#[inline(always)]
fn blur_down<S: Simd, const SQUARED: bool>(
    simd: S,
    values: &Padded,
    x: usize,
    blurred: &mut BlurredDown,
) {
    let mut line = [Floats::load(simd, &[0.0; SPAN]); BLUR_WIDTH];
    let (above, below) = values.split_at(BLUR_WIDTH - 1);
    for (value, row) in line[1..].iter_mut().zip(above) {
        *value = load::<S, SQUARED>(simd, &row[x..]);
    }
    for (blurred, row) in blurred.iter_mut().zip(below) {
        for tap in 1..BLUR_WIDTH {
            line[tap - 1] = line[tap];
        }
        line[BLUR_WIDTH - 1] = load::<S, SQUARED>(simd, &row[x..]);
        blur(line).store(&mut blurred[x..]);
    }
}

#[inline(always)]
fn load<S: Simd, const SQUARED: bool>(simd: S, values: &[f32]) -> Floats<S> {
    let value = Floats::load(simd, values);
    if SQUARED { value * value } else { value }
}

/// Shuffles cost less than loads that straddle cache lines.
#[inline(always)]
fn blur_across<S: Simd>(simd: S, row: &[f32]) -> Floats<S> {
    let left = Floats::load(simd, row);
    let middle = Floats::load(simd, &row[RADIUS..]);
    let right = Floats::load(simd, &row[2 * RADIUS..]);
    blur([
        left,
        left.slide::<1>(middle),
        left.slide::<2>(middle),
        left.slide::<3>(middle),
        middle,
        middle.slide::<1>(right),
        middle.slide::<2>(right),
        middle.slide::<3>(right),
        right,
    ])
}
