//! A thumbnail of luma: the exact mean of each cell of a grid, whose lines may cut through pixels.

use std::ops::Range;

use vmafcompare_core::format::Fingerprint;

use super::plane::{Plane, Sample};
use crate::scratch::Scratch;
use crate::simd::{InstructionSet, with_vectors};

const CELL_BITS: u32 = u16::BITS;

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
    // The compiler makes vector code of the plain loops.
    match set.0 {
        Some(vectors) => with_vectors!(vectors, _simd => cell_means(luma, scratch)),
        None => cell_means(luma, scratch),
    }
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
        for y in down.pixels_in(row) {
            let weight = down.overlap(y, row) as u16;
            if luma.is_deep() {
                add_row(luma.row::<u16>(y), weight, columns);
            } else {
                add_row(luma.row::<u8>(y), weight, columns);
            }
        }
        for sum in columns.iter_mut() {
            // Doubles hold these whole numbers exactly, and unlike integers they divide in vectors.
            let scaled = f64::from(*sum << (CELL_BITS - luma.depth));
            *sum = (scaled / luma.height as f64) as u32;
        }
        for (column, cell) in cells.iter_mut().enumerate() {
            let parts = across.pixels_in(column);
            let sum: u32 = parts.map(|x| columns[x] * across.overlap(x, column)).sum();
            *cell = (sum / luma.width as u32) as u16;
        }
    }
    Fingerprint(cells)
}

#[inline(always)]
fn add_row<T: Sample>(row: &[T], weight: u16, columns: &mut [u32]) {
    for (sum, &sample) in columns.iter_mut().zip(row) {
        *sum += u32::from(weight) * Into::<u32>::into(sample);
    }
}
