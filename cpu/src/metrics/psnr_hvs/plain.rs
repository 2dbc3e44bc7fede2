//! One block after another.

use std::array::from_fn;

use vmafcompare_core::PerSide;

use super::dct::{Dct, FACTOR_BITS};
use super::masking::{
    BLOCK_SAMPLES, Frequencies, Frequency, MASK_SCALE, QUADRANT_SAMPLES, QUADRANT_SIDE, UNBIAS,
};
use super::{SIDE, block_starts, to_fixed_point};
use crate::frame::Plane;

type Block = [[i32; SIDE]; SIDE];

/// 32 bits hold every product at 12 bits.
#[derive(Clone, Copy)]
struct Scalar;

impl Dct for Scalar {
    type Value = i32;

    fn halve(self, value: i32) -> i32 {
        value / 2
    }

    fn scale(self, value: i32, factor: i16) -> i32 {
        (value * i32::from(factor) + (1 << (FACTOR_BITS - 1))) >> FACTOR_BITS
    }
}

pub(super) fn visible_error(planes: PerSide<Plane>, frequencies: &Frequencies) -> u128 {
    let mut total = 0;
    for top in block_starts(planes.reference.height) {
        for left in block_starts(planes.reference.width) {
            let blocks =
                planes.map(|plane| from_fn(|y| from_fn(|x| plane.at(left + x, top + y).into())));
            total += to_fixed_point(block_error(blocks, frequencies));
        }
    }
    total
}

fn block_error(blocks: PerSide<Block>, frequencies: &Frequencies) -> f32 {
    let spectra = blocks.map(|block| transform_columns(transform_columns(block)));
    let energies = PerSide::from_fn(|side| {
        masking_energy(&spectra[side], frequencies) * texture_share(&blocks[side])
    });
    let mask = energies.reference.max(energies.distorted).sqrt() * MASK_SCALE;
    weighted_sum(frequencies, |frequency, cells| {
        let squared_excess = |&(row, column): &(usize, usize)| {
            let error = spectra.reference[row][column] - spectra.distorted[row][column];
            let excess = (error.abs() as f32 - mask * frequency.maskable).max(0.0);
            excess * excess
        };
        cells.iter().map(squared_excess).sum::<f32>() * frequency.visibility
    })
}

/// The transform of each column becomes a row.
fn transform_columns(block: Block) -> Block {
    from_fn(|x| Scalar.transform(block.map(|row| row[x])))
}

fn masking_energy(spectrum: &Block, frequencies: &Frequencies) -> f32 {
    weighted_sum(frequencies, |frequency, cells| {
        let square = |&(row, column): &(usize, usize)| i64::from(spectrum[row][column]).pow(2);
        cells.iter().map(square).sum::<i64>() as f32 * frequency.masking
    })
}

/// Adds up a term for each frequency, which has two of a block's cells, or one on the diagonal.
fn weighted_sum(
    frequencies: &Frequencies,
    term: impl Fn(Frequency, &[(usize, usize)]) -> f32,
) -> f32 {
    let mut total = 0.0;
    for (row, frequencies) in frequencies.0.iter().enumerate() {
        for (column, &frequency) in frequencies[..row].iter().enumerate() {
            total += term(frequency, &[(row, column), (column, row)]);
        }
        total += term(frequencies[row], &[(row, row)]);
    }
    total
}

/// The share of a block's variance that lies within its quadrants: texture masks errors, an edge does not.
fn texture_share(block: &Block) -> f32 {
    let mut quadrants = [[0i64; 2]; 2];
    let mut squares = 0;
    for (y, row) in block.iter().enumerate() {
        for (x, &sample) in row.iter().enumerate() {
            quadrants[y / QUADRANT_SIDE][x / QUADRANT_SIDE] += i64::from(sample);
            squares += i64::from(sample).pow(2);
        }
    }
    let sums = quadrants.as_flattened().iter();
    let within = QUADRANT_SAMPLES as i64 * squares - sums.clone().map(|sum| sum * sum).sum::<i64>();
    let overall = BLOCK_SAMPLES as i64 * squares - sums.sum::<i64>().pow(2);
    // A flat block has no variance of either kind.
    within as f32 * UNBIAS / overall.max(1) as f32
}
