//! From luma to the first scale's pixels.

use fearless_simd::prelude::*;
use vmafcompare_core::metrics::cambi::Measurement;

use super::TEXTURED;
use super::runs::GROUP;
use crate::frame::Plane;
use crate::metrics::cambi::{MASK_RADIUS, to_level};
use crate::scratch::Scratch;
use crate::simd::{Vectors, with_vectors};

const MASK_SIDE: usize = 2 * MASK_RADIUS + 1;
/// These run from the row that is being made to the one below the last that its mask covers.
const LEVEL_ROWS: usize = MASK_RADIUS + 2;
/// This is at least `MASK_RADIUS`, and keeps vectors aligned.
const MARGIN: usize = 64;

/// Rows of samples and of levels end with a copy of their last column.
pub(super) struct Preparation<'a> {
    vectors: Vectors,
    measurement: &'a Measurement,
    luma: Plane<'a>,
    width: usize,
    height: usize,
    flat_threshold: u8,
    /// How many rows of levels have been made. The last row is repeated for as long as more are asked for.
    made: usize,
    /// The last row that was read to smooth dither, and the sums of each of its samples and the next.
    samples: &'a mut [u16],
    pair_sums: &'a mut [u16],
    /// The last rows, as a ring.
    levels: [&'a mut [u16]; LEVEL_ROWS],
    /// For each column, a bit for each of the last rows that says whether it was flat. The newest is the lowest.
    flat_rows: &'a mut [u8],
    /// How many of the last `MASK_SIDE` were, after a `MARGIN`. Zeros lie on both sides of the picture.
    flat_in_column: &'a mut [u8],
}

impl<'a> Preparation<'a> {
    pub fn new(
        vectors: Vectors,
        measurement: &'a Measurement,
        luma: Plane<'a>,
        scratch: &'a Scratch,
    ) -> Self {
        let [width, height] = measurement.analysis.size.map(|side| side as usize);
        let padded = width.next_multiple_of(GROUP);
        Self {
            vectors,
            measurement,
            luma,
            width,
            height,
            flat_threshold: measurement.analysis.flat_threshold() as u8,
            made: 0,
            samples: scratch.zeroed(padded + 1),
            pair_sums: scratch.zeroed(padded),
            levels: std::array::from_fn(|_| scratch.zeroed(padded + 1)),
            flat_rows: scratch.zeroed(padded),
            flat_in_column: scratch.zeroed(MARGIN + padded + MASK_RADIUS),
        }
    }

    /// Rows must be asked for from the top down. `pixels` has room for whole groups.
    #[inline(never)]
    pub fn make_row(&mut self, y: usize, pixels: &mut [u16]) {
        let is_halved = self.measurement.analysis.starts_halved;
        let y = y << usize::from(is_halved);
        with_vectors!(self.vectors, simd => {
            while self.made < y + LEVEL_ROWS {
                self.make_levels(simd, self.made);
                if let Some(above) = self.made.checked_sub(1) {
                    self.count_flat_pixels(simd, above);
                }
                self.made += 1;
            }
            self.flag_texture(simd, y, is_halved, pixels);
        });
    }

    #[inline(always)]
    fn make_levels<S: Simd>(&mut self, simd: S, y: usize) {
        let width = self.width;
        let levels = &mut *self.levels[y % LEVEL_ROWS];
        if !self.measurement.analysis.smooths_dither {
            return resample(self.measurement, self.luma, y, levels);
        }
        let first_unread = if y == 0 { 0 } else { y + 1 };
        for row in first_unread..y + 2 {
            resample(self.measurement, self.luma, row, self.samples);
            let lanes = S::u16s::LEN;
            let pairs = self
                .samples
                .chunks_exact(lanes)
                .zip(self.samples[1..].chunks_exact(lanes));
            let targets = self
                .pair_sums
                .chunks_exact_mut(lanes)
                .zip(levels.chunks_exact_mut(lanes));
            for ((left, right), (above, levels)) in pairs.zip(targets) {
                let sums = S::u16s::from_slice(simd, left) + S::u16s::from_slice(simd, right);
                ((S::u16s::from_slice(simd, above) + sums) >> 2).store_slice(levels);
                sums.store_slice(above);
            }
        }
        levels[width] = levels[width - 1];
    }

    /// Row `y` takes the place of the one `MASK_SIDE` above it.
    #[inline(always)]
    fn count_flat_pixels<S: Simd>(&mut self, simd: S, y: usize) {
        let lanes = S::u8s::LEN;
        let levels = &self.levels[y % LEVEL_ROWS];
        let below = &self.levels[(y + 1) % LEVEL_ROWS];
        let levels = (levels.chunks_exact(lanes))
            .zip(levels[1..].chunks_exact(lanes))
            .zip(below.chunks_exact(lanes));
        let counts = self.flat_in_column[MARGIN..].chunks_exact_mut(lanes);
        let flat_rows = self.flat_rows.chunks_exact_mut(lanes);
        let one = S::u8s::splat(simd, (y < self.height).into());
        for (((levels, right), below), (counts, flat_rows)) in levels.zip(counts.zip(flat_rows)) {
            let levels = load_halves(simd, levels);
            let right = load_halves(simd, right);
            let below = load_halves(simd, below);
            let low = levels[0].simd_eq(right[0]) & levels[0].simd_eq(below[0]);
            let high = levels[1].simd_eq(right[1]) & levels[1].simd_eq(below[1]);
            let is_flat = low.narrow(high).to_vector().cast_unsigned() & one;
            let earlier = S::u8s::from_slice(simd, flat_rows);
            let rows = earlier + earlier + is_flat;
            // The row that leaves has reached the sign bit, and a mask is minus one.
            let leaving = rows.cast_signed().simd_lt(0).to_vector().cast_unsigned();
            (S::u8s::from_slice(simd, counts) + is_flat + leaving).store_slice(counts);
            rows.store_slice(flat_rows);
        }
        self.flat_in_column[MARGIN + self.width..][..MASK_RADIUS].fill(0);
    }

    #[inline(always)]
    fn flag_texture<S: Simd>(&self, simd: S, y: usize, is_halved: bool, pixels: &mut [u16]) {
        let lanes = S::u8s::LEN;
        let levels = self.levels[y % LEVEL_ROWS].chunks_exact(lanes);
        let columns = &self.flat_in_column[MARGIN - MASK_RADIUS..];
        let squares = levels.zip(columns.windows(lanes + MASK_SIDE - 1).step_by(lanes));
        let least_smooth = S::u8s::splat(simd, self.flat_threshold + 1);
        if is_halved {
            for ((levels, columns), pixels) in squares.zip(pixels.chunks_exact_mut(lanes / 2)) {
                let [low, high] = load_halves(simd, levels);
                let even: S::u16s = surplus(simd, columns, least_smooth).bitcast();
                (low.unzip_low(high) | even << u8::BITS & TEXTURED).store_slice(pixels);
            }
        } else {
            for ((levels, columns), pixels) in squares.zip(pixels.chunks_exact_mut(lanes)) {
                let [low, high] = load_halves(simd, levels);
                let surpluses = surplus(simd, columns, least_smooth).cast_signed().widen();
                (low | surpluses.0.cast_unsigned() & TEXTURED)
                    .store_slice(&mut pixels[..lanes / 2]);
                (high | surpluses.1.cast_unsigned() & TEXTURED)
                    .store_slice(&mut pixels[lanes / 2..]);
            }
        }
    }
}

/// Loads as many words as a vector has bytes.
#[inline(always)]
fn load_halves<S: Simd>(simd: S, words: &[u16]) -> [S::u16s; 2] {
    let (low, high) = words.split_at(S::u16s::LEN);
    [
        S::u16s::from_slice(simd, low),
        S::u16s::from_slice(simd, high),
    ]
}

/// How many more flat pixels each square has than it needs to be smooth. Its sign bit is thus the pixel's flag.
#[inline(always)]
fn surplus<S: Simd>(simd: S, flat_in_column: &[u8], least_smooth: S::u8s) -> S::u8s {
    let mut count = S::u8s::splat(simd, 0);
    for column in 0..MASK_SIDE {
        count += S::u8s::from_slice(simd, &flat_in_column[column..][..S::u8s::LEN]);
    }
    count - least_smooth
}

#[inline(always)]
fn resample(measurement: &Measurement, luma: Plane, y: usize, levels: &mut [u16]) {
    let rows = &measurement.source_rows;
    let columns = &measurement.source_columns;
    let [y, next] = [y, y + 1].map(|y| rows[y.min(rows.len() - 1)] as usize);
    luma.prefetch_row(next);
    if columns.len() == luma.width {
        luma.convert_row(
            y,
            levels,
            #[inline(always)]
            |sample| to_level(sample, luma.depth),
        );
    } else {
        for (level, &x) in levels.iter_mut().zip(columns) {
            *level = to_level(luma.at(x as usize, y), luma.depth);
        }
    }
    levels[columns.len()] = levels[columns.len() - 1];
}
