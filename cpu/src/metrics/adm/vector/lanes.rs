//! Rows of vectors, and 64-bit arithmetic on 32-bit lanes.

use fearless_simd::prelude::*;

/// The positions that are worked on together: a vector of words, or two of 32-bit lanes.
#[inline(always)]
pub(super) fn group_length<S: Simd>() -> usize {
    S::i16s::LEN
}

/// Vector number `index` of a row.
#[inline(always)]
pub(super) fn load<S: Simd, V: SimdBase<S>>(simd: S, row: &[V::Element], index: usize) -> V {
    V::from_slice(simd, &row[index * V::LEN..][..V::LEN])
}

#[inline(always)]
pub(super) fn store<S: Simd, V: SimdBase<S>>(vector: V, row: &mut [V::Element], index: usize) {
    vector.store_slice(&mut row[index * V::LEN..][..V::LEN]);
}

/// The even and the odd lanes, each in the low halves of 64-bit ones.
#[inline(always)]
pub(super) fn spread<S: Simd>(values: S::i32s) -> [S::i64s; 2] {
    let even: S::u64s = values.bitcast();
    [even.bitcast(), (even >> u32::BITS).bitcast()]
}

/// Undoes [`spread`], keeping the 32 bits of each lane from bit `shift` up.
#[inline(always)]
pub(super) fn gather<S: Simd>(values: [S::i64s; 2], shift: u32) -> S::i32s {
    const LOW_HALF: u64 = u32::MAX as u64;
    let even: S::u64s = values[0].bitcast();
    let odd: S::u64s = values[1].bitcast();
    ((even >> shift) & LOW_HALF | (odd << (u32::BITS - shift)) & !LOW_HALF).bitcast()
}
