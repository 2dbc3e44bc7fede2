//! Products that are wider than their factors.

use fearless_simd::prelude::*;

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
    /// `(left * right) >> 16`.
    fn multiply_high_unsigned(left, right: u16s) -> u16s {
        Avx2 => _mm256_mulhi_epu16(left, right),
        Avx512 => _mm512_mulhi_epu16(left, right),
        Neon => vuzp2q_u16(
            vreinterpretq_u16_u32(vmull_u16(vget_low_u16(left), vget_low_u16(right))),
            vreinterpretq_u16_u32(vmull_high_u16(left, right)),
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

/// `(left * right + addend) >> 32`, with wrapping.
#[inline(always)]
pub(crate) fn multiply_add_high<S: Simd>(left: S::u32s, right: S::u32s, addend: u64) -> S::u32s {
    if cfg!(target_arch = "x86_64") {
        // It multiplies even lanes in one instruction, which the compiler finds.
        let low_half = u64::from(u32::MAX);
        let left: S::u64s = left.bitcast();
        let right: S::u64s = right.bitcast();
        let even = (left & low_half) * (right & low_half) + addend;
        let odd = (left >> u32::BITS) * (right >> u32::BITS) + addend;
        ((even >> u32::BITS) | (odd & !low_half)).bitcast()
    } else {
        let (first, second) = left.widening_mul(right);
        let first: S::u32s = (first + addend).bitcast();
        first.unzip_high((second + addend).bitcast::<S::u32s>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{InstructionSet, with_vectors};

    fn check<S: Simd>(simd: S) {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let left = S::i16s::from_fn(simd, |_| random.i16(..));
            let right = S::i16s::from_fn(simd, |_| random.i16(-i16::MAX..));
            let high = multiply_high(simd, left, right);
            let rounded = multiply_q15(simd, left, right);
            let unsigned = multiply_high_unsigned(simd, left.bitcast(), right.bitcast());
            for lane in 0..S::i16s::LEN {
                let product = u32::from(left[lane] as u16) * u32::from(right[lane] as u16);
                assert_eq!(u32::from(unsigned[lane]), product >> 16);
                let product = i32::from(left[lane]) * i32::from(right[lane]);
                assert_eq!(i32::from(high[lane]), product >> 16);
                assert_eq!(i32::from(rounded[lane]), (product + (1 << 14)) >> 15);
            }
            let left: S::u32s = left.bitcast();
            let right: S::u32s = right.bitcast();
            let addend = random.u64(..);
            let high = multiply_add_high::<S>(left, right, addend);
            for lane in 0..S::u32s::LEN {
                let product = u64::from(left[lane]) * u64::from(right[lane]);
                assert_eq!(u64::from(high[lane]), product.wrapping_add(addend) >> 32);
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
