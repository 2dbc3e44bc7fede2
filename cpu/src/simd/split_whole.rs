//! Splitting floats at the nearest whole number.

use fearless_simd::prelude::*;

/// The nearest whole number, with ties to even, and what is left of the value. Both are exact.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn split_whole<S: Simd>(simd: S, values: S::f32s) -> (S::f32s, S::f32s) {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx512(avx512) = simd.level() {
        use std::arch::x86_64::{_MM_FROUND_NO_EXC, _mm512_reduce_ps};

        use fearless_simd::{f32x16, kernel};

        // This takes a third of the work of rounding and subtracting.
        kernel!(
            #[inline(always)]
            fn reduce(avx512: Avx512, values: &[f32]) -> [f32; 16] {
                let values = f32x16::from_slice(avx512, values).into();
                f32x16::simd_from(avx512, _mm512_reduce_ps::<_MM_FROUND_NO_EXC>(values)).into()
            }
        );
        let rest = S::f32s::from_slice(simd, &reduce(avx512, values.as_slice()));
        return (values - rest, rest);
    }
    let whole = values.round_ties_even();
    (whole, values - whole)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{InstructionSet, with_vectors};

    fn check<S: Simd>(simd: S) {
        for first in [-3.5, 0.0, 1e-9, 0.3, 1e6] {
            let values = S::f32s::from_fn(simd, |lane| first + lane as f32 / 2.0);
            let (whole, rest) = split_whole(simd, values);
            for lane in 0..S::f32s::LEN {
                assert_eq!(whole[lane], values[lane].round_ties_even());
                assert_eq!(rest[lane], values[lane] - whole[lane]);
            }
        }
    }

    #[test]
    fn ties_go_to_even() {
        for set in InstructionSet::available() {
            with_vectors!(set.0.unwrap(), simd => check(simd));
        }
    }
}
