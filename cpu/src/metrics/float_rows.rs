//! Planes of floats, and the filters and sums over them that round as libvmaf's do.

use vmafcompare_core::metrics::depth::step;
use vmafcompare_core::metrics::prescale::Tap;

use super::border::mirror;
use crate::scratch::Scratch;
use crate::simd::{Vectors, vectorise_loops};

/// The columns that a filter sums at once: enough for several vectors, so that no addition waits for another.
const CHUNK: usize = 64;
const MID_GREY: f32 = 128.0;

/// Brings samples to the scale of 8 bits, with mid-grey at zero. That is exact.
#[inline(always)]
pub(super) fn centring(depth: u32) -> impl Fn(u16) -> f32 + Copy {
    let unit = 1.0 / step(depth) as f32;
    move |sample| f32::from(sample) * unit - MID_GREY
}

/// Adds a row of each of two kinds of terms to their totals: first along the row, and then down the rows.
pub(super) fn add_row_totals(totals: &mut [f32; 2], terms: [&[f32]; 2]) {
    let mut row = [0.0; 2];
    for (first, second) in terms[0].iter().zip(terms[1]) {
        row[0] += first;
        row[1] += second;
    }
    totals[0] += row[0];
    totals[1] += row[1];
}

#[inline(always)]
pub(super) fn add_scaled(totals: &mut [f32], factor: f32, terms: &[f32]) {
    for (total, term) in totals.iter_mut().zip(terms) {
        *total += factor * term;
    }
}

/// A plane, or a ring of its latest rows.
pub(super) struct FloatRows<'a> {
    pub width: usize,
    pub height: usize,
    kept_rows: usize,
    /// A whole number of chunks.
    stride: usize,
    samples: &'a mut [f32],
}

impl<'a> FloatRows<'a> {
    pub fn whole(scratch: &'a Scratch, size: [usize; 2]) -> Self {
        Self::ring(scratch, size, size[1])
    }

    /// Each row takes the place of the one that lies `kept_rows` above it.
    pub fn ring(scratch: &'a Scratch, [width, height]: [usize; 2], kept_rows: usize) -> Self {
        let stride = width.next_multiple_of(CHUNK);
        Self {
            width,
            height,
            kept_rows,
            stride,
            samples: scratch.zeroed(stride * kept_rows),
        }
    }

    #[inline(always)]
    fn start(&self, y: usize) -> usize {
        y % self.kept_rows * self.stride
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[f32] {
        &self.samples[self.start(y)..][..self.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> &mut [f32] {
        let start = self.start(y);
        &mut self.samples[start..][..self.width]
    }
}

/// Filters down and then across, with mirrored borders, a row at a time.
pub(super) struct SeparableFilter<'a> {
    vectors: Option<Vectors>,
    down: &'a mut [Tap],
    across: &'a [Tap],
    /// The row that was filtered down. It starts a chunk in, to leave room for its border.
    columns: &'a mut [f32],
    filtered: &'a mut [f32],
}

impl<'a> SeparableFilter<'a> {
    /// There is an odd number of `weights`, fewer than two chunks have. The filter takes rows of `width`.
    pub fn new(
        vectors: Option<Vectors>,
        scratch: &'a Scratch,
        weights: &[f32],
        width: usize,
    ) -> Self {
        let across = scratch.zeroed(weights.len());
        for (position, (tap, &weight)) in across.iter_mut().zip(weights).enumerate() {
            let index = (CHUNK - weights.len() / 2 + position) as u32;
            *tap = Tap { index, weight };
        }
        let down = scratch.zeroed(weights.len());
        down.copy_from_slice(across);
        let stride = width.next_multiple_of(CHUNK);
        Self {
            vectors,
            down,
            across,
            columns: scratch.zeroed(stride + 2 * CHUNK),
            filtered: scratch.zeroed(stride),
        }
    }

    /// Row `y` of the filtered plane. A ring must hold the rows that the filter covers.
    pub fn row(&mut self, source: &FloatRows, y: usize) -> &[f32] {
        let radius = self.down.len() / 2;
        for (tap, row) in self.down.iter_mut().zip(y as isize - radius as isize..) {
            tap.index = source.start(mirror(row, source.height)) as u32;
        }
        let columns = &mut self.columns[CHUNK..][..source.stride];
        weighted_sums(self.vectors, source.samples, self.down, columns);
        let last = CHUNK + source.width - 1;
        for distance in 1..=radius {
            self.columns[CHUNK - distance] = self.columns[CHUNK + distance];
            self.columns[last + distance] = self.columns[last - distance];
        }
        weighted_sums(self.vectors, self.columns, self.across, self.filtered);
        &self.filtered[..source.width]
    }
}

/// Each tap adds the run of `samples` that starts at its index.
fn weighted_sums(vectors: Option<Vectors>, samples: &[f32], taps: &[Tap], target: &mut [f32]) {
    vectorise_loops!(vectors, {
        for (chunk, target) in target.as_chunks_mut().0.iter_mut().enumerate() {
            let samples = &samples[chunk * CHUNK..];
            let mut sums = [0.0; CHUNK];
            for tap in taps {
                let start = tap.index as usize;
                add_scaled(&mut sums, tap.weight, &samples[start..start + CHUNK]);
            }
            *target = sums;
        }
    });
}
