//! A block in each 16-bit lane.

use std::array::from_fn;

use fearless_simd::prelude::*;
use vmafcompare_core::{PerSide, Side};

use super::dct::Dct;
use super::masking::{
    BLOCK_SAMPLES, Frequencies, Frequency, MASK_SCALE, QUADRANT_SAMPLES, QUADRANT_SIDE, UNBIAS,
};
use super::{SIDE, STEP, block_starts, to_fixed_point};
use crate::frame::Plane;
use crate::scratch::Scratch;
use crate::simd::{load_runs_transposed, multiply_q15, zip_words};

/// The transform's steps reach 16 times the peak, which must fit a lane.
pub(super) const MAX_DEPTH: u32 = 10;

type Blocks<S> = [[<S as Simd>::i16s; SIDE]; SIDE];
/// A 32-bit value for each block takes two vectors, in the order that interleaving leaves them in.
const HALVES: usize = 2;

#[derive(Clone, Copy)]
struct Words<S>(S);

impl<S: Simd> Dct for Words<S> {
    type Value = S::i16s;

    #[inline(always)]
    fn halve(self, value: S::i16s) -> S::i16s {
        (value - (value >> 15)) >> 1
    }

    #[inline(always)]
    fn scale(self, value: S::i16s, factor: i16) -> S::i16s {
        multiply_q15(self.0, value, S::i16s::splat(self.0, factor))
    }
}

#[inline(always)]
pub(super) fn visible_error<S: Simd>(
    simd: S,
    planes: PerSide<Plane>,
    frequencies: &Frequencies,
    scratch: &Scratch,
) -> u128 {
    let Plane { width, height, .. } = planes.reference;
    let lanes = S::i16s::LEN;
    let columns = block_starts(width).len();
    let length = width + lanes * STEP;
    let mut rows: PerSide<[&mut [i16]; SIDE]> =
        PerSide::from_fn(|_| from_fn(|_| scratch.zeroed(length)));
    let mut spectra = PerSide::from_fn(|_| [[S::i16s::splat(simd, 0); SIDE]; SIDE]);
    let mut errors = [0.0; 32];
    let mut total = 0;
    for top in block_starts(height) {
        for side in Side::BOTH {
            for (y, row) in (top..).zip(&mut rows[side]) {
                planes[side].convert_row(y, row, u16::cast_signed);
            }
        }
        for first in (0..columns).step_by(lanes) {
            let mut energy = [S::f32s::splat(simd, 0.0); HALVES];
            for side in Side::BOTH {
                let blocks = &mut spectra[side];
                for (target, row) in blocks.iter_mut().zip(&rows[side]) {
                    *target = load_runs_transposed(simd, &row[first * STEP..], STEP);
                }
                let shares = texture_shares(simd, blocks);
                transform(simd, blocks);
                let energies = masking_energies(simd, blocks, frequencies);
                for half in 0..HALVES {
                    energy[half] = energy[half].max(energies[half] * shares[half]);
                }
            }
            let masks = [energy[0].sqrt() * MASK_SCALE, energy[1].sqrt() * MASK_SCALE];
            let halves = block_errors(simd, &spectra, masks, frequencies);
            halves[0].store_slice(&mut errors[..lanes / 2]);
            halves[1].store_slice(&mut errors[lanes / 2..lanes]);
            for block in 0..lanes.min(columns - first) {
                total +=
                    to_fixed_point(errors[block / 4 % 2 * (lanes / 2) + block / 8 * 4 + block % 4]);
            }
        }
    }
    total
}

#[inline(always)]
fn transform<S: Simd>(simd: S, blocks: &mut Blocks<S>) {
    for x in 0..SIDE {
        let column = Words(simd).transform(from_fn(|y| blocks[y][x]));
        for (row, value) in blocks.iter_mut().zip(column) {
            row[x] = value;
        }
    }
    for row in blocks {
        *row = Words(simd).transform(*row);
    }
}

/// The sum of two squares, for each block.
#[inline(always)]
fn squares<S: Simd>(simd: S, one: S::i16s, other: S::i16s) -> [S::i32s; HALVES] {
    let [low, high] = zip_words(simd, one, other);
    [
        low.pairwise_dot_product(low),
        high.pairwise_dot_product(high),
    ]
}

/// Both spreads fit 31 bits, though the terms that they are the differences of may wrap.
#[inline(always)]
fn texture_shares<S: Simd>(simd: S, blocks: &Blocks<S>) -> [S::f32s; HALVES] {
    let zero = S::i16s::splat(simd, 0);
    let mut quadrants = [[zero; 2]; 2];
    let mut total_squares = [S::i32s::splat(simd, 0); HALVES];
    for (sums, rows) in quadrants.iter_mut().zip(blocks.chunks_exact(QUADRANT_SIDE)) {
        for row in rows {
            for x in 0..QUADRANT_SIDE {
                let left = row[x];
                let right = row[QUADRANT_SIDE + x];
                sums[0] += left;
                sums[1] += right;
                let squares = squares(simd, left, right);
                total_squares[0] += squares[0];
                total_squares[1] += squares[1];
            }
        }
    }
    let [top, bottom] = quadrants;
    let top_squares = squares(simd, top[0], top[1]);
    let bottom_squares = squares(simd, bottom[0], bottom[1]);
    let totals = zip_words(simd, top[0] + top[1] + bottom[0] + bottom[1], zero);
    let mut shares = [S::f32s::splat(simd, 0.0); HALVES];
    for (half, share) in shares.iter_mut().enumerate() {
        let total: S::i32s = totals[half].bitcast();
        let within = total_squares[half] * QUADRANT_SAMPLES as i32
            - top_squares[half]
            - bottom_squares[half];
        let overall = total_squares[half] * BLOCK_SAMPLES as i32 - total * total;
        *share = within.to_float::<S::f32s>() * UNBIAS / overall.max(1).to_float::<S::f32s>();
    }
    shares
}

#[inline(always)]
fn masking_energies<S: Simd>(
    simd: S,
    spectra: &Blocks<S>,
    frequencies: &Frequencies,
) -> [S::f32s; HALVES] {
    let mut totals = [S::f32s::splat(simd, 0.0); HALVES];
    for_each_frequency(
        frequencies,
        #[inline(always)]
        |frequency, row, column| {
            let mirrored = if row == column {
                S::i16s::splat(simd, 0)
            } else {
                spectra[column][row]
            };
            for (total, squares) in
                totals
                    .iter_mut()
                    .zip(squares(simd, spectra[row][column], mirrored))
            {
                *total += squares.to_float::<S::f32s>() * frequency.masking;
            }
        },
    );
    totals
}

#[inline(always)]
fn block_errors<S: Simd>(
    simd: S,
    spectra: &PerSide<Blocks<S>>,
    masks: [S::f32s; HALVES],
    frequencies: &Frequencies,
) -> [S::f32s; HALVES] {
    let mut totals = [S::f32s::splat(simd, 0.0); HALVES];
    for_each_frequency(
        frequencies,
        #[inline(always)]
        |frequency, row, column| {
            let hidden = [masks[0] * frequency.maskable, masks[1] * frequency.maskable];
            let mut squares = squared_excess(simd, spectra, [row, column], hidden);
            if row != column {
                let mirrored = squared_excess(simd, spectra, [column, row], hidden);
                squares = [squares[0] + mirrored[0], squares[1] + mirrored[1]];
            }
            for (total, squares) in totals.iter_mut().zip(squares) {
                *total += squares * frequency.visibility;
            }
        },
    );
    totals
}

/// The square of the part of one coefficient's error that is not `hidden`.
#[inline(always)]
fn squared_excess<S: Simd>(
    simd: S,
    spectra: &PerSide<Blocks<S>>,
    [row, column]: [usize; 2],
    hidden: [S::f32s; HALVES],
) -> [S::f32s; HALVES] {
    let errors = (spectra.reference[row][column] - spectra.distorted[row][column]).abs();
    let errors = zip_words(simd, errors, S::i16s::splat(simd, 0));
    let mut squares = hidden;
    for (half, square) in squares.iter_mut().enumerate() {
        let error: S::f32s = errors[half].bitcast::<S::i32s>().to_float();
        let excess = (error - hidden[half]).max(0.0);
        *square = excess * excess;
    }
    squares
}

/// Visits the diagonal and what is left of it, with each frequency's row and column.
#[inline(always)]
fn for_each_frequency(frequencies: &Frequencies, mut visit: impl FnMut(Frequency, usize, usize)) {
    for (row, frequencies) in frequencies.0.iter().enumerate() {
        for (column, &frequency) in frequencies[..row].iter().enumerate() {
            visit(frequency, row, column);
        }
        visit(frequencies[row], row, row);
    }
}
