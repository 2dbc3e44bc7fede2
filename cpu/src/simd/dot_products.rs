//! Long sums of 16-bit products.

use fearless_simd::prelude::*;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Level, i32x16, kernel};

/// Each 32-bit lane sums the products of two 16-bit lanes, with wrapping.
///
/// On x86 the additions stay as they are written. The compiler would reorder a dozen such sums until they spill,
/// and would split AVX-512's fused instruction in two.
#[derive(Clone, Copy)]
pub(crate) struct DotProducts<S: Simd> {
    simd: S,
    sums: S::i32s,
    /// NEON has no instruction for pairs, so it sums each product on its own until the end.
    unpaired: [S::i32s; 2],
}

impl<S: Simd> DotProducts<S> {
    #[inline(always)]
    pub fn starting_at(simd: S, start: i32) -> Self {
        Self {
            simd,
            sums: S::i32s::splat(simd, start),
            unpaired: [S::i32s::splat(simd, 0); 2],
        }
    }

    #[inline(always)]
    pub fn add(&mut self, left: S::i16s, right: S::i16s) {
        match self.simd.level() {
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => {
                self.sums = super::in_order(self.sums + left.pairwise_dot_product(right));
            }
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(avx512) => {
                let left: S::i32s = left.bitcast();
                let right: S::i32s = right.bitcast();
                let sums = fused(
                    avx512,
                    self.sums.as_slice(),
                    left.as_slice(),
                    right.as_slice(),
                );
                self.sums = S::i32s::from_slice(self.simd, &sums);
            }
            _ => {
                let (first, second) = left.widening_mul(right);
                self.unpaired[0] += first;
                self.unpaired[1] += second;
            }
        }
    }

    #[inline(always)]
    pub fn total(self) -> S::i32s {
        let [first, second] = self.unpaired;
        self.sums + (first.unzip_low(second) + first.unzip_high(second))
    }
}

#[cfg(target_arch = "x86_64")]
kernel!(
    #[inline(always)]
    fn fused(avx512: Avx512, sums: &[i32], left: &[i32], right: &[i32]) -> [i32; 16] {
        use std::arch::x86_64::__m512i;
        let mut sums: __m512i = i32x16::from_slice(avx512, sums).into();
        let left: __m512i = i32x16::from_slice(avx512, left).into();
        let right: __m512i = i32x16::from_slice(avx512, right).into();
        // SAFETY: the token proves that the CPU has VNNI, and the instruction touches only these registers.
        unsafe {
            std::arch::asm!(
                "vpdpwssd {}, {}, {}",
                inout(zmm_reg) sums,
                in(zmm_reg) left,
                in(zmm_reg) right,
                options(nomem, nostack, preserves_flags),
            );
        }
        i32x16::simd_from(avx512, sums).into()
    }
);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{InstructionSet, with_vectors};

    fn check<S: Simd>(simd: S) {
        let mut random = fastrand::Rng::with_seed(1);
        let start = random.i32(..);
        let mut sums = DotProducts::starting_at(simd, start);
        let mut expected = vec![start; S::i32s::LEN];
        for _ in 0..100 {
            let left = S::i16s::from_fn(simd, |_| random.i16(..));
            let right = S::i16s::from_fn(simd, |_| random.i16(..));
            sums.add(left, right);
            for lane in 0..S::i16s::LEN {
                let product = i32::from(left[lane]) * i32::from(right[lane]);
                expected[lane / 2] = expected[lane / 2].wrapping_add(product);
            }
            assert_eq!(sums.total().as_slice(), expected);
        }
    }

    #[test]
    fn each_lane_sums_its_pairs_of_products() {
        for vectors in InstructionSet::available().iter().flat_map(|set| set.0) {
            with_vectors!(vectors, simd => check(simd));
        }
    }
}
