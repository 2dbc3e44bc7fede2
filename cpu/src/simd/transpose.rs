//! Exchanging lanes for vectors.

use fearless_simd::i16x8;
use fearless_simd::prelude::*;

use super::zip_words;

/// The words in a block of 128 bits.
pub(crate) const RUN_WORDS: usize = 8;
/// The widest vector has this many floats.
const MAX_FLOATS: usize = 16;

/// Transposes a square of floats with a vector's lanes to a side. Rows start their slice's `stride` apart.
#[inline(always)]
pub(crate) fn transpose_floats<S: Simd>(
    simd: S,
    (source, source_stride): (&[f32], usize),
    (target, target_stride): (&mut [f32], usize),
) {
    let lanes = S::f32s::LEN;
    let mut rows = [S::f32s::splat(simd, 0.0); MAX_FLOATS];
    for (index, row) in rows[..lanes].iter_mut().enumerate() {
        *row = S::f32s::from_slice(simd, &source[index * source_stride..][..lanes]);
    }
    // Each perfect shuffle swaps one bit of a float's lane for one of its vector's number.
    for _ in 0..lanes.ilog2() {
        let old = rows;
        for (index, pair) in rows[..lanes].as_chunks_mut().0.iter_mut().enumerate() {
            *pair = old[index].interleave(old[index + lanes / 2]).into();
        }
    }
    for (index, row) in rows[..lanes].iter().enumerate() {
        row.store_slice(&mut target[index * target_stride..][..lanes]);
    }
}

/// Loads a run of words for each lane, `step` apart: lane `n` of vector `i` gets `words[n * step + i]`.
#[inline(always)]
pub(crate) fn load_runs_transposed<S: Simd>(
    simd: S,
    words: &[i16],
    step: usize,
) -> [S::i16s; RUN_WORDS] {
    let words = &words[..(S::i16s::LEN - 1) * step + RUN_WORDS];
    let mut vectors = [S::i16s::splat(simd, 0); RUN_WORDS];
    for (lane, vector) in vectors.iter_mut().enumerate() {
        *vector = load_blocks(simd, &words[lane * step..], RUN_WORDS * step);
    }
    // These are perfect shuffles within each block.
    for _ in 0..RUN_WORDS.ilog2() {
        let old = vectors;
        for (index, pair) in vectors.as_chunks_mut().0.iter_mut().enumerate() {
            *pair = zip_words(simd, old[index], old[index + RUN_WORDS / 2]);
        }
    }
    vectors
}

/// A vector whose blocks lie `step` apart.
#[inline(always)]
fn load_blocks<S: Simd>(simd: S, words: &[i16], step: usize) -> S::i16s {
    let block = |index: usize| i16x8::from_slice(simd, &words[index * step..][..RUN_WORDS]);
    match S::i16s::LEN / RUN_WORDS {
        1 => S::i16s::from_slice(simd, block(0).as_slice()),
        2 => S::i16s::from_slice(simd, block(0).combine(block(1)).as_slice()),
        _ => {
            let high = block(2).combine(block(3));
            S::i16s::from_slice(simd, block(0).combine(block(1)).combine(high).as_slice())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{InstructionSet, with_vectors};

    fn check<S: Simd>(simd: S, step: usize) {
        let words = Vec::from_iter(0..((S::i16s::LEN - 1) * step + RUN_WORDS) as i16);
        let vectors = load_runs_transposed(simd, &words, step);
        for (index, vector) in vectors.iter().enumerate() {
            for lane in 0..S::i16s::LEN {
                assert_eq!(vector[lane], words[lane * step + index]);
            }
        }
    }

    #[test]
    fn each_lane_gets_its_run() {
        for set in InstructionSet::available() {
            for step in [7, 40] {
                with_vectors!(set.0.unwrap(), simd => check(simd, step));
            }
        }
    }
}
