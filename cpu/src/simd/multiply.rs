//! Products that are wider than their factors.

use super::intrinsic::intrinsic;

intrinsic! {
    /// `(left * right) >> 16`.
    fn multiply_high(left, right: i16s) -> i16s {
        Avx2 => _mm256_mulhi_epi16(left, right),
        Avx512 => _mm512_mulhi_epi16(left, right),
        Neon => vuzp2q_s16(
            vreinterpretq_s16_s32(vmull_s16(vget_low_s16(left), vget_low_s16(right))),
            vreinterpretq_s16_s32(vmull_high_s16(left, right)),
        ),
    }
}

intrinsic! {
    /// `(left * right + (1 << 14)) >> 15`. The two must not both be `i16::MIN`.
    fn multiply_q15(left, right: i16s) -> i16s {
        Avx2 => _mm256_mulhrs_epi16(left, right),
        Avx512 => _mm512_mulhrs_epi16(left, right),
        Neon => vqrdmulhq_s16(left, right),
    }
}

intrinsic! {
    /// The whole product of the lanes' low halves, which are signed. Their high halves are ignored.
    fn multiply_low_halves(left, right: i64s) -> i64s {
        Avx2 => _mm256_mul_epi32(left, right),
        Avx512 => _mm512_mul_epi32(left, right),
        Neon => vmull_s32(vmovn_s64(left), vmovn_s64(right)),
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::prelude::*;

    use super::*;
    use crate::simd::{InstructionSet, with_vectors};

    fn check<S: Simd>(simd: S) {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let left = S::i16s::from_fn(simd, |_| random.i16(..));
            let right = S::i16s::from_fn(simd, |_| random.i16(-i16::MAX..));
            let high = multiply_high(simd, left, right);
            let rounded = multiply_q15(simd, left, right);
            for lane in 0..S::i16s::LEN {
                let product = i32::from(left[lane]) * i32::from(right[lane]);
                assert_eq!(i32::from(high[lane]), product >> 16);
                assert_eq!(i32::from(rounded[lane]), (product + (1 << 14)) >> 15);
            }
            let left: S::i64s = left.bitcast();
            let right: S::i64s = right.bitcast();
            let whole = multiply_low_halves(simd, left, right);
            for lane in 0..S::i64s::LEN {
                let product = i64::from(left[lane] as i32) * i64::from(right[lane] as i32);
                assert_eq!(whole[lane], product);
            }
        }
    }

    #[test]
    fn products_are_those_of_scalars() {
        for vectors in InstructionSet::available().iter().flat_map(|set| set.0) {
            with_vectors!(vectors, simd => check(simd));
        }
    }
}
