//! The squared error, by 16-bit multiply-adds.

use fearless_simd::prelude::*;
use vmafcompare_core::PerSide;

use crate::frame::Plane;

#[inline(always)]
pub(super) fn squared_error<S: Simd>(simd: S, planes: PerSide<Plane>) -> u64 {
    let mut total = 0;
    for y in 0..planes.reference.height {
        total += if planes.reference.is_deep() {
            row_of_words(simd, planes.map(|plane| plane.row(y)))
        } else {
            row_of_bytes(simd, planes.map(|plane| plane.row(y)))
        };
    }
    total
}

/// The widest row's error fits 31 bits.
#[inline(always)]
fn row_of_bytes<S: Simd>(simd: S, rows: PerSide<&[u8]>) -> u64 {
    let reference = rows.reference.chunks_exact(S::u8s::LEN);
    let distorted = rows.distorted.chunks_exact(S::u8s::LEN);
    let rest = remainder(reference.remainder(), distorted.remainder());
    let mut sums = S::i32s::splat(simd, 0);
    for (reference, distorted) in reference.zip(distorted) {
        let reference = S::u8s::from_slice(simd, reference);
        let distorted = S::u8s::from_slice(simd, distorted);
        let errors: S::u16s = (reference.max(distorted) - reference.min(distorted)).bitcast();
        let even: S::i16s = (errors & 0xff).bitcast();
        let odd: S::i16s = (errors >> 8).bitcast();
        sums += even.pairwise_dot_product(even) + odd.pairwise_dot_product(odd);
    }
    sums.reduce_sum() as u64 + rest
}

/// An error is split into its two bytes, so that its square's three terms each fit 31 bits over the widest row.
#[inline(always)]
fn row_of_words<S: Simd>(simd: S, rows: PerSide<&[u16]>) -> u64 {
    let reference = rows.reference.chunks_exact(S::u16s::LEN);
    let distorted = rows.distorted.chunks_exact(S::u16s::LEN);
    let rest = remainder(reference.remainder(), distorted.remainder());
    let mut low_squares = S::i32s::splat(simd, 0);
    let mut products = low_squares;
    let mut high_squares = low_squares;
    for (reference, distorted) in reference.zip(distorted) {
        let reference = S::u16s::from_slice(simd, reference);
        let distorted = S::u16s::from_slice(simd, distorted);
        let errors = reference.max(distorted) - reference.min(distorted);
        let low: S::i16s = (errors & 0xff).bitcast();
        let high: S::i16s = (errors >> 8).bitcast();
        low_squares += low.pairwise_dot_product(low);
        products += low.pairwise_dot_product(high);
        high_squares += high.pairwise_dot_product(high);
    }
    low_squares.reduce_sum() as u64
        + ((products.reduce_sum() as u64) << 9)
        + ((high_squares.reduce_sum() as u64) << 16)
        + rest
}

#[inline(always)]
fn remainder<T: Copy + Into<u64>>(reference: &[T], distorted: &[T]) -> u64 {
    let pairs = reference.iter().zip(distorted);
    pairs
        .map(|(&reference, &distorted)| reference.into().abs_diff(distorted.into()).pow(2))
        .sum()
}
