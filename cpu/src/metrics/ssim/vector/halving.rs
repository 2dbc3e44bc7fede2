//! The low-pass filter that makes each level of MS-SSIM from the one before it.

use std::array::from_fn;

use fearless_simd::prelude::*;
use vmafcompare_core::{PerSide, Side};

use super::super::exact::{Grid, Split};
use super::super::filters::{LOW_PASS, LOW_PASS_RADIUS};
use super::split::{self, PARTS, Weights};
use super::stripes::Band;
use crate::metrics::border::reflect;
use crate::scratch::Scratch;

/// A filter that takes two inputs a step gives its first output after this many steps.
const LEAD: usize = LOW_PASS_RADIUS;
/// The target rows that one source row counts for.
const OPEN_ROWS: usize = LEAD + 1;

pub(super) struct Halver<'a> {
    /// The source rows that have been added, from the top of the border above the picture.
    added_rows: usize,
    /// A ring of the target rows' sums, and a row that takes what is not wanted. Each starts with a lead.
    sums: PerSide<[&'a mut [f32]; OPEN_ROWS + 1]>,
}

impl<'a> Halver<'a> {
    pub fn new<S: Simd>(target: &Band<S>, scratch: &'a Scratch) -> Self {
        let length = (LEAD + target.stripe) * PARTS * S::f32s::LEN;
        Self {
            added_rows: 0,
            sums: PerSide::from_fn(|_| from_fn(|_| scratch.zeroed(length))),
        }
    }

    /// Writes the next rows of `target`, unless it has all, or `source` has yet to get the rows that they need.
    pub fn make_row<S: Simd>(&mut self, source: &Band<S>, target: &mut Band<S>) -> bool {
        source.simd.vectorize(
            #[inline(always)]
            || {
                while target.finished_rows < target.height {
                    let row = self.added_rows;
                    let y = reflect(row as isize - LOW_PASS_RADIUS as isize, source.height);
                    if y >= source.finished_rows {
                        break;
                    }
                    self.add_row(source, y);
                    if row.is_multiple_of(2) {
                        self.close_row(row / 2 % OPEN_ROWS, target);
                        if row / 2 >= LEAD {
                            return true;
                        }
                    }
                }
                false
            },
        )
    }

    /// The filter is symmetric, so a row's weighted sum serves a target row above it and one below.
    #[inline(always)]
    fn add_row<S: Simd>(&mut self, source: &Band<S>, y: usize) {
        let row = self.added_rows + LOW_PASS_RADIUS;
        for side in Side::BOTH {
            for away in (row % 2..LOW_PASS.len()).step_by(2) {
                let above = (row - away) / 2 % OPEN_ROWS;
                let below = if away == 0 {
                    OPEN_ROWS
                } else {
                    (row + away) / 2 % OPEN_ROWS
                };
                let [above, below] = self.sums[side]
                    .get_disjoint_mut([above, below])
                    .expect("the ring has all the open rows");
                add_weighted(
                    source.simd,
                    source.row(side, y),
                    LOW_PASS[away],
                    above,
                    below,
                );
            }
        }
        self.added_rows += 1;
    }

    /// Moves a complete row out of the ring.
    #[inline(always)]
    fn close_row<S: Simd>(&mut self, slot: usize, target: &mut Band<S>) {
        let simd = target.simd;
        let lanes = S::f32s::LEN;
        let weights = Weights::new(simd, [], Grid::SAMPLES);
        let mut rows = target.next_rows();
        for side in Side::BOTH {
            let sums = &mut *self.sums[side][slot];
            let complete = sums.chunks_exact(PARTS * lanes).skip(LEAD);
            for (samples, sum) in rows[side].chunks_exact_mut(lanes).zip(complete) {
                weights.round(split::load(simd, sum)).store_slice(samples);
            }
            sums.fill(0.0);
        }
    }
}

/// Filters a row with its margins across, and adds every other result to two rows of sums.
#[inline(always)]
fn add_weighted<S: Simd>(
    simd: S,
    row: &[f32],
    weights: [f32; LOW_PASS_RADIUS + 1],
    above: &mut [f32],
    below: &mut [f32],
) {
    let lanes = S::f32s::LEN;
    let filter = Weights::new(simd, weights, Grid::SAMPLES);
    let zero = S::f32s::splat(simd, 0.0);
    let mut pending = [Split {
        on_grid: zero,
        remainder: zero,
    }; LEAD];
    let targets = above
        .chunks_exact_mut(PARTS * lanes)
        .zip(below.chunks_exact_mut(PARTS * lanes));
    for (columns, (above, below)) in row.chunks_exact(2 * lanes).zip(targets) {
        let odd = S::f32s::from_slice(simd, &columns[..lanes]);
        let even = S::f32s::from_slice(simd, &columns[lanes..]);
        let near = filter.weigh(odd, 1);
        let far = filter.weigh(odd, 3);
        let with_odd = [
            filter.add(pending[0], far),
            filter.add(pending[1], near),
            filter.add(pending[2], near),
            filter.add(pending[3], far),
        ];
        let near = filter.weigh(even, 2);
        let far = filter.weigh(even, 4);
        let complete = filter.add(with_odd[0], far);
        pending = [
            filter.add(with_odd[1], near),
            filter.add(with_odd[2], filter.weigh(even, 0)),
            filter.add(with_odd[3], near),
            filter.start(far),
        ];
        for stored in [above, below] {
            let mut sum = split::load(simd, stored);
            sum.on_grid += complete.on_grid;
            sum.remainder += complete.remainder;
            split::store::<S>(sum, stored);
        }
    }
}
