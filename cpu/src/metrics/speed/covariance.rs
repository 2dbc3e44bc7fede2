//! The covariance between the samples of a block, as the block slides over the plane.
//!
//! libvmaf sums in doubles and rounds to a float, so another order of summing gives the same float. Entries whose
//! two samples lie the same way apart sum the same products, over windows that are shifted by a few samples.
//! What those windows share is summed once.

use std::ops::Range;

use super::{BLOCK_SIDE, Matrix, ORDER, ZEROS};
use crate::metrics::float_rows::FloatRows;
use crate::scratch::Scratch;

/// The columns that are summed at once.
const CHUNK: usize = 32;
/// A row is summed in this many interleaved parts, whatever the vectors' width.
const PARTS: usize = 8;

/// A plane of doubles from some sample on.
#[derive(Clone, Copy)]
struct View<'a> {
    samples: &'a [f64],
    stride: usize,
}

impl<'a> View<'a> {
    #[inline(always)]
    fn from(self, x: usize, y: usize) -> Self {
        let samples = &self.samples[y * self.stride + x..];
        Self { samples, ..self }
    }

    #[inline(always)]
    fn chunk(self, x: usize, y: usize) -> &'a [f64] {
        let start = y * self.stride + x;
        &self.samples[start..start + CHUNK]
    }
}

#[inline(always)]
pub(super) fn of_blocks(detail: &FloatRows, scratch: &Scratch) -> Matrix {
    // The block slides over the whole blocks alone.
    let places =
        [detail.width, detail.height].map(|side| side - side % BLOCK_SIDE - (BLOCK_SIDE - 1));
    let stride = detail.width.next_multiple_of(CHUNK);
    let samples = scratch.zeroed::<f64>(stride * detail.height + BLOCK_SIDE);
    for (y, row) in samples.chunks_exact_mut(stride).enumerate() {
        for (wide, &sample) in row.iter_mut().zip(detail.row(y)) {
            *wide = sample.into();
        }
    }
    let plane = View { samples, stride };
    let ones = scratch.zeroed(stride);
    ones.fill(1.0);
    let ones = View {
        samples: ones,
        stride: 0,
    };
    let mut windows = Windows {
        size: places,
        columns: std::array::from_fn(|_| scratch.zeroed(stride)),
    };

    let share = 1.0 / (places[0] * places[1]) as f64;
    let totals = windows.sum_products([plane, ones], [BLOCK_SIDE; 2]);
    let totals = totals.as_flattened();
    let mut covariance = [ZEROS; ORDER];
    // Each pair of samples is a shift of one that touches the block's top and left edges.
    for upper_x in 0..BLOCK_SIDE {
        for lower in upper_x..ORDER {
            let lower_x = lower % BLOCK_SIDE;
            let lower_y = lower / BLOCK_SIDE;
            if upper_x.min(lower_x) > 0 {
                continue;
            }
            let factors = [plane.from(upper_x, 0), plane.from(lower_x, lower_y)];
            let shifts = [BLOCK_SIDE - upper_x.max(lower_x), BLOCK_SIDE - lower_y];
            let products = windows.sum_products(factors, shifts);
            for (y, products) in products[..shifts[1]].iter().enumerate() {
                for (x, product) in products[..shifts[0]].iter().enumerate() {
                    let first = upper_x + y * BLOCK_SIDE + x;
                    let second = lower + y * BLOCK_SIDE + x;
                    let entry = (product - totals[first] * totals[second] * share) * share;
                    covariance[first][second] = entry as f32;
                    covariance[second][first] = entry as f32;
                }
            }
        }
    }
    covariance
}

struct Windows<'a> {
    size: [usize; 2],
    /// For each shift down, the sums of the window's columns.
    columns: [&'a mut [f64]; BLOCK_SIDE],
}

impl Windows<'_> {
    /// Sums the product of two planes over the window, at `shifts` places across and down. They come by rows.
    #[inline(always)]
    fn sum_products(
        &mut self,
        factors: [View; 2],
        shifts: [usize; 2],
    ) -> [[f64; BLOCK_SIDE]; BLOCK_SIDE] {
        let across = Overlap::new(self.size[0], shifts[0]);
        let down = Overlap::new(self.size[1], shifts[1]);
        for x in (0..across.length + across.last_shift).step_by(CHUNK) {
            let mut shared = [0.0; CHUNK];
            add_products(&mut shared, factors, x, down.shared());
            for (shift, columns) in self.columns[..shifts[1]].iter_mut().enumerate() {
                let mut sums = shared;
                for rows in down.own(shift) {
                    add_products(&mut sums, factors, x, rows);
                }
                columns[x..x + CHUNK].copy_from_slice(&sums);
            }
        }
        let mut sums = [[0.0; BLOCK_SIDE]; BLOCK_SIDE];
        for (sums, columns) in sums.iter_mut().zip(&self.columns[..shifts[1]]) {
            let shared = sum_in_parts(&columns[across.shared()]);
            for (shift, sum) in sums[..shifts[0]].iter_mut().enumerate() {
                *sum = shared;
                for own in across.own(shift) {
                    *sum += columns[own].iter().sum::<f64>();
                }
            }
        }
        sums
    }
}

/// How a window's places overlap along one axis.
#[derive(Clone, Copy)]
struct Overlap {
    length: usize,
    last_shift: usize,
}

impl Overlap {
    #[inline(always)]
    fn new(length: usize, shifts: usize) -> Self {
        Self {
            length,
            last_shift: shifts - 1,
        }
    }

    /// What the window covers at every shift. That is nothing if it is short.
    #[inline(always)]
    fn shared(self) -> Range<usize> {
        self.last_shift..self.length.max(self.last_shift)
    }

    /// What else it covers at one shift, before that and after it.
    #[inline(always)]
    fn own(self, shift: usize) -> [Range<usize>; 2] {
        let shared = self.shared();
        let end = shift + self.length;
        [
            shift..shared.start.min(end),
            shared.end..end.max(shared.end),
        ]
    }
}

#[inline(always)]
fn add_products(sums: &mut [f64; CHUNK], factors: [View; 2], x: usize, rows: Range<usize>) {
    for y in rows {
        let pairs = factors[0].chunk(x, y).iter().zip(factors[1].chunk(x, y));
        for (sum, (first, second)) in sums.iter_mut().zip(pairs) {
            *sum += first * second;
        }
    }
}

#[inline(always)]
fn sum_in_parts(terms: &[f64]) -> f64 {
    let (chunks, rest) = terms.as_chunks::<PARTS>();
    let mut parts = [0.0; PARTS];
    for chunk in chunks {
        for (part, term) in parts.iter_mut().zip(chunk) {
            *part += term;
        }
    }
    parts.iter().sum::<f64>() + rest.iter().sum::<f64>()
}
