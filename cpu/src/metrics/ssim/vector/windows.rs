//! The Gaussian windows of a band of rows, a tile at a time so that their moments stay in the cache.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::prelude::*;
use vmafcompare_core::metrics::ssim::{Needed, TERMS};

use super::super::filters::WINDOW_OVERLAP;
use super::super::terms::{MOMENTS, Moment, summed, window_terms};
use super::blur::{Blur, STATE_VECTORS};
use super::stripes::{BAND_ROWS, Band, LEFT_MARGIN};
use crate::scratch::Scratch;
use crate::simd::real::{Floats, Packed};

/// The vectors in a row of a tile.
const TILE_COLUMNS: usize = 30;

/// The working memory that all levels share.
pub(super) struct Tiles<'a> {
    /// One moment, blurred across.
    halfway: &'a mut [f32],
    /// Each moment, blurred both ways. These lie column by column.
    moments: [&'a mut [f32]; MOMENTS],
    /// For each moment, the state of the blur along each row.
    across: [&'a mut [f32]; MOMENTS],
}

impl<'a> Tiles<'a> {
    pub fn new<S: Simd>(scratch: &'a Scratch) -> Self {
        let rows = |vectors: usize| scratch.zeroed(BAND_ROWS * vectors * S::f32s::LEN);
        Self {
            halfway: rows(TILE_COLUMNS),
            moments: from_fn(|_| rows(TILE_COLUMNS)),
            across: from_fn(|_| rows(STATE_VECTORS)),
        }
    }
}

/// The moments of some windows, and where those lie in the band.
struct Tile<'a> {
    moments: &'a [&'a mut [f32]; MOMENTS],
    rows: Range<usize>,
    columns: Range<usize>,
}

pub(super) struct Windows<'a> {
    needed: Needed,
    /// For each moment, the state of the blur down each column.
    down: [&'a mut [f32]; MOMENTS],
    /// Each term's total down each column.
    totals: [&'a mut [f64]; TERMS],
}

impl<'a> Windows<'a> {
    pub fn new<S: Simd>(band: &Band<S>, needed: Needed, scratch: &'a Scratch) -> Self {
        Self {
            needed,
            down: from_fn(|_| scratch.zeroed(band.columns() * STATE_VECTORS)),
            totals: from_fn(|_| scratch.zeroed(band.columns())),
        }
    }

    /// Adds the windows that end in the band's rows.
    pub fn add_band<S: Simd>(&mut self, band: &Band<S>, tiles: &mut Tiles) {
        let lanes = S::f32s::LEN;
        let rows = band.latest_rows();
        // A row's first columns complete no window.
        for (moment, states) in Moment::ALL.into_iter().zip(&mut tiles.across) {
            blur_across(band, moment, 0..WINDOW_OVERLAP, states, tiles.halfway);
        }
        for left in (0..band.stripe).step_by(TILE_COLUMNS) {
            let right = band.stripe.min(left + TILE_COLUMNS);
            let columns = left * lanes..right * lanes;
            for (index, moment) in Moment::ALL.into_iter().enumerate() {
                let halfway = &mut tiles.halfway[..rows.len() * TILE_COLUMNS * lanes];
                let inputs = left + WINDOW_OVERLAP..right + WINDOW_OVERLAP;
                blur_across(band, moment, inputs, tiles.across[index], halfway);
                let states = &mut self.down[index]
                    [columns.start * STATE_VECTORS..columns.end * STATE_VECTORS];
                blur_down(band.simd, moment, states, halfway, tiles.moments[index]);
            }
            let complete = WINDOW_OVERLAP.saturating_sub(rows.start)..rows.len();
            let tile = Tile {
                moments: &tiles.moments,
                rows: complete,
                columns,
            };
            band.simd.vectorize(
                #[inline(always)]
                || match self.needed {
                    // Each arm is compiled without the terms that it leaves out.
                    Needed::Ssim => self.add_tile(band.simd, Needed::Ssim, tile),
                    Needed::ContrastAndStructure => {
                        self.add_tile(band.simd, Needed::ContrastAndStructure, tile)
                    }
                    Needed::All => self.add_tile(band.simd, Needed::All, tile),
                },
            );
        }
    }

    #[inline(always)]
    fn add_tile<S: Simd>(&mut self, simd: S, needed: Needed, tile: Tile) {
        let lanes = S::f32s::LEN;
        for (x, place) in tile.columns.step_by(lanes).enumerate() {
            let column = tile
                .moments
                .each_ref()
                .map(|moment| &moment[x * BAND_ROWS * lanes..][..BAND_ROWS * lanes]);
            let totals = self.totals.each_mut().map(|row| &mut row[place..][..lanes]);
            for y in tile.rows.start..tile.rows.end.min(BAND_ROWS) {
                let mut moments = [Floats::load(simd, column[0]); MOMENTS];
                for (moment, column) in moments.iter_mut().zip(column) {
                    *moment = Floats::load(simd, &column[y * lanes..]);
                }
                let terms = window_terms(moments);
                for (term, is_summed) in summed(needed).into_iter().enumerate() {
                    if is_summed {
                        Floats::<S>::add_to(terms[term], totals[term]);
                    }
                }
            }
        }
    }

    /// Each term's total over the windows that fit in the picture.
    pub fn totals<S: Simd>(&self, band: &Band<S>) -> [f64; TERMS] {
        let mut totals = [0.0; TERMS];
        for column in 0..band.width - WINDOW_OVERLAP {
            let place = band.place(column);
            for (total, columns) in totals.iter_mut().zip(&self.totals) {
                *total += columns[place];
            }
        }
        totals
    }
}

/// Carries on each row's blur over the `vectors`, and writes the results to the rows of `tile`.
fn blur_across<S: Simd>(
    band: &Band<S>,
    moment: Moment,
    vectors: Range<usize>,
    states: &mut [f32],
    tile: &mut [f32],
) {
    let simd = band.simd;
    simd.vectorize(
        #[inline(always)]
        || {
            let lanes = S::f32s::LEN;
            let blur = Blur::new(simd, moment.grid());
            let range = (LEFT_MARGIN + vectors.start) * lanes..(LEFT_MARGIN + vectors.end) * lanes;
            let rows = tile.chunks_exact_mut(TILE_COLUMNS * lanes);
            for ((y, state), row) in band
                .latest_rows()
                .zip(states.chunks_exact_mut(STATE_VECTORS * lanes))
                .zip(rows)
            {
                let samples = |side| {
                    let vectors = band.row(side, y)[range.clone()].chunks_exact(lanes);
                    vectors.map(
                        #[inline(always)]
                        |vector| S::f32s::from_slice(simd, vector),
                    )
                };
                match moment {
                    Moment::Sample(side) => blur.run(state, samples(side), row),
                    Moment::Product(one, other) => {
                        let products = samples(one).zip(samples(other)).map(
                            #[inline(always)]
                            |(one, other)| one * other,
                        );
                        blur.run(state, products, row);
                    }
                }
            }
        },
    );
}

/// Carries on each column's blur through `source`, and writes the results to `target` column by column.
fn blur_down<S: Simd>(
    simd: S,
    moment: Moment,
    states: &mut [f32],
    source: &[f32],
    target: &mut [f32],
) {
    simd.vectorize(
        #[inline(always)]
        || {
            let lanes = S::f32s::LEN;
            let blur = Blur::new(simd, moment.grid());
            let columns = states
                .chunks_exact_mut(STATE_VECTORS * lanes)
                .zip(target.chunks_exact_mut(BAND_ROWS * lanes));
            for (x, (state, column)) in (0..TILE_COLUMNS).zip(columns) {
                let rows = source.chunks_exact(TILE_COLUMNS * lanes);
                let inputs = rows.map(
                    #[inline(always)]
                    |row| S::f32s::from_slice(simd, &row[x * lanes..][..lanes]),
                );
                blur.run(state, inputs, column);
            }
        },
    );
}
