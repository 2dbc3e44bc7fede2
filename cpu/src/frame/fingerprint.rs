//! A thumbnail of luma: the exact mean of each cell of a grid, whose lines may cut through pixels.

use std::ops::Range;

use vmafcompare_core::format::Fingerprint;

use super::plane::{Plane, Sample};
use crate::scratch::Scratch;
use crate::simd::{InstructionSet, vectorise_loops};

const CELL_BITS: u32 = u16::BITS;
/// This many rows share a multiplication, and are fetched from memory side by side.
const ROWS_AT_ONCE: usize = 6;

/// One side of the picture and its cells. Lengths are in units of which the side has `pixels * cells`.
#[derive(Clone, Copy)]
struct Division {
    pixels: usize,
    cells: usize,
}

impl Division {
    /// The pixels that lie in a cell, wholly or in part.
    fn pixels_in(self, cell: usize) -> Range<usize> {
        cell * self.pixels / self.cells..((cell + 1) * self.pixels).div_ceil(self.cells)
    }

    #[inline(always)]
    fn overlap(self, pixel: usize, cell: usize) -> u32 {
        let start = (pixel * self.cells).max(cell * self.pixels);
        let end = ((pixel + 1) * self.cells).min((cell + 1) * self.pixels);
        (end - start) as u32
    }
}

pub(crate) fn fingerprint(set: InstructionSet, luma: Plane, scratch: &Scratch) -> Fingerprint {
    vectorise_loops!(set.0, cell_means(luma, scratch))
}

#[inline(always)]
fn cell_means(luma: Plane, scratch: &Scratch) -> Fingerprint {
    let across = Division {
        pixels: luma.width,
        cells: Fingerprint::COLUMNS,
    };
    let down = Division {
        pixels: luma.height,
        cells: Fingerprint::ROWS,
    };
    let columns = scratch.zeroed::<u32>(luma.width);
    let mut cells = [0; Fingerprint::CELLS];
    for (row, cells) in cells.chunks_mut(Fingerprint::COLUMNS).enumerate() {
        columns.fill(0);
        if luma.is_deep() {
            add_rows::<u16>(luma, down, row, columns);
        } else {
            add_rows::<u8>(luma, down, row, columns);
        }
        for sum in columns.iter_mut() {
            // Doubles hold these whole numbers exactly, and unlike integers they divide in vectors.
            let scaled = f64::from(*sum << (CELL_BITS - luma.depth));
            *sum = (scaled / luma.height as f64) as u32;
        }
        for (column, cell) in cells.iter_mut().enumerate() {
            let parts = across.pixels_in(column);
            let weighed = |x: usize| columns[x] * across.overlap(x, column);
            let mut sum = weighed(parts.start);
            if let [_, whole @ .., _] = &columns[parts.clone()] {
                sum += whole.iter().sum::<u32>() * across.cells as u32 + weighed(parts.end - 1);
            }
            *cell = (sum / luma.width as u32) as u16;
        }
    }
    Fingerprint(cells)
}

/// Adds the rows that lie in a row of cells, each weighed by how much of it does.
#[inline(always)]
fn add_rows<T: Sample>(luma: Plane, down: Division, cell: usize, columns: &mut [u32]) {
    let Range { start: mut y, end } = down.pixels_in(cell);
    while y < end {
        let weight = down.overlap(y, cell);
        // Only the first and the last row can have a weight of their own.
        if weight == down.cells as u32 && y + ROWS_AT_ONCE < end {
            add_alike::<T, ROWS_AT_ONCE>(luma, y, weight, columns);
            y += ROWS_AT_ONCE;
        } else {
            add_alike::<T, 1>(luma, y, weight, columns);
            y += 1;
        }
    }
}

#[inline(always)]
fn add_alike<T: Sample, const ROWS: usize>(
    luma: Plane,
    top: usize,
    weight: u32,
    columns: &mut [u32],
) {
    let rows: [&[T]; ROWS] = std::array::from_fn(|row| &luma.row(top + row)[..columns.len()]);
    for (x, total) in columns.iter_mut().enumerate() {
        let mut sum = 0;
        for row in rows {
            sum += Into::<u32>::into(row[x]);
        }
        *total += weight * sum;
    }
}
