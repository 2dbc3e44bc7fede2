//! Rows that are cut into a stripe for each lane: lane `n` of vector `i` holds column `n * stripe + i`.

use std::ops::Range;

use fearless_simd::prelude::*;
use vmafcompare_core::metrics::depth::step;
use vmafcompare_core::{PerSide, Side};

use super::super::filters::{LOW_PASS_RADIUS, WINDOW_OVERLAP};
use crate::frame::Plane;
use crate::metrics::border::reflect;
use crate::scratch::Scratch;
use crate::simd::{RUN_WORDS, load_runs_transposed};

/// The rows that are measured together.
pub(super) const BAND_ROWS: usize = 30;
/// A stripe that samples are loaded into is a multiple of this.
pub(super) const LOAD_COLUMNS: usize = RUN_WORDS;
/// The vectors before and after a row, which repeat the neighbouring stripes' columns for the filters.
pub(super) const LEFT_MARGIN: usize = LOW_PASS_RADIUS + 1;
const RIGHT_MARGIN: usize = WINDOW_OVERLAP;

/// The latest rows of both pictures at one size, on an 8-bit scale.
pub(super) struct Band<'a, S: Simd> {
    pub simd: S,
    pub width: usize,
    pub height: usize,
    pub stripe: usize,
    pub finished_rows: usize,
    rows: PerSide<&'a mut [f32]>,
    /// The target and the source of each sample that mirrors another beyond the picture's right edge.
    reflections: Vec<[usize; 2]>,
}

impl<'a, S: Simd> Band<'a, S> {
    const LANES: usize = S::f32s::LEN;

    pub fn new(simd: S, scratch: &'a Scratch, [width, height]: [usize; 2], stripe: usize) -> Self {
        let row_length = (LEFT_MARGIN + stripe + RIGHT_MARGIN) * Self::LANES;
        let mut band = Self {
            simd,
            width,
            height,
            stripe,
            finished_rows: 0,
            rows: PerSide::from_fn(|_| scratch.zeroed(BAND_ROWS * row_length)),
            reflections: Vec::new(),
        };
        for column in width..width + LOW_PASS_RADIUS {
            let source = reflect(column as isize, width);
            let places =
                [column, source].map(|column| LEFT_MARGIN * Self::LANES + band.place(column));
            band.reflections.push(places);
        }
        band
    }

    /// The columns that the stripes have room for.
    pub fn columns(&self) -> usize {
        self.stripe * Self::LANES
    }

    /// Where a column lies in a row without its left margin. The last stripe goes on into the right margin.
    pub fn place(&self, column: usize) -> usize {
        let lane = (column / self.stripe).min(Self::LANES - 1);
        (column - lane * self.stripe) * Self::LANES + lane
    }

    #[inline(always)]
    fn row_length(&self) -> usize {
        (LEFT_MARGIN + self.stripe + RIGHT_MARGIN) * Self::LANES
    }

    /// One of the latest rows, with its margins.
    #[inline(always)]
    pub fn row(&self, side: Side, y: usize) -> &[f32] {
        let length = self.row_length();
        &self.rows[side][y % BAND_ROWS * length..][..length]
    }

    /// The rows to be written next, without their margins.
    #[inline(always)]
    pub fn next_rows(&mut self) -> PerSide<&mut [f32]> {
        let start = self.finished_rows % BAND_ROWS * self.row_length() + LEFT_MARGIN * Self::LANES;
        let inside = start..start + self.columns();
        PerSide {
            reference: &mut self.rows.reference[inside.clone()],
            distorted: &mut self.rows.distorted[inside],
        }
    }

    /// Writes the next rows from those of `planes`. `words` has room for both.
    #[inline(always)]
    pub fn load_samples(&mut self, planes: PerSide<Plane>, words: &mut [i16]) {
        let (reference, distorted) = words.split_at_mut(self.columns());
        planes
            .reference
            .convert_row(self.finished_rows, reference, u16::cast_signed);
        planes
            .distorted
            .convert_row(self.finished_rows, distorted, u16::cast_signed);
        let unit = 1.0 / step(planes.reference.depth) as f32;
        let Self { simd, stripe, .. } = *self;
        let rows = self
            .next_rows()
            .map(|row| row.chunks_exact_mut(LOAD_COLUMNS * Self::LANES));
        for (chunk, (reference, distorted)) in rows.reference.zip(rows.distorted).enumerate() {
            // Words have twice the lanes of floats, so one half has each picture's stripes.
            let columns = load_runs_transposed(simd, &words[chunk * LOAD_COLUMNS..], stripe);
            for (column, samples) in columns.into_iter().enumerate() {
                let (low, high) = samples.bitcast::<S::u16s>().widen();
                for (samples, row) in [(low, &mut *reference), (high, &mut *distorted)] {
                    let floats = samples.bitcast::<S::i32s>().to_float::<S::f32s>() * unit;
                    floats.store_slice(&mut row[column * Self::LANES..][..Self::LANES]);
                }
            }
        }
    }

    /// Writes one picture's next row.
    #[inline(always)]
    pub fn load_floats(&mut self, side: Side, samples: &[f32]) {
        let stripes = samples.chunks(self.stripe);
        let row = &mut self.next_rows()[side];
        for (lane, stripe) in (0..Self::LANES).zip(stripes) {
            for (vector, &sample) in row.chunks_exact_mut(Self::LANES).zip(stripe) {
                vector[lane] = sample;
            }
        }
    }

    /// Fills the margins of the rows that have been written.
    pub fn finish_row(&mut self) {
        let length = self.row_length();
        let lanes = Self::LANES;
        let span = self.columns();
        for side in Side::BOTH {
            let row = &mut self.rows[side][self.finished_rows % BAND_ROWS * length..][..length];
            for &[target, source] in &self.reflections {
                row[target] = row[source];
            }
            // A margin may be longer than a stripe, so it is filled from the inside out.
            for start in (LEFT_MARGIN * lanes + span..length).step_by(lanes) {
                let next_stripes = start - span + 1;
                row.copy_within(next_stripes..next_stripes + lanes - 1, start);
            }
            for (distance, vector) in (0..LEFT_MARGIN).rev().enumerate() {
                let start = vector * lanes;
                row.copy_within(start + span..start + span + lanes - 1, start + 1);
                row[start] = row[(LEFT_MARGIN + distance) * lanes];
            }
        }
        self.finished_rows += 1;
    }

    /// The rows that have been finished since the band was last due.
    #[inline(always)]
    pub fn latest_rows(&self) -> Range<usize> {
        (self.finished_rows - 1) / BAND_ROWS * BAND_ROWS..self.finished_rows
    }

    /// Whether the rows must be measured, as the next would replace one of them or there is no next.
    pub fn is_due(&self) -> bool {
        self.finished_rows.is_multiple_of(BAND_ROWS) || self.finished_rows == self.height
    }
}
