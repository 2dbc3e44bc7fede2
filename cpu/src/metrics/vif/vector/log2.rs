//! libvmaf's table of logarithms as a polynomial, which is faster than gathering from it.

use fearless_simd::prelude::*;
use vmafcompare_core::metrics::vif::log2::LOG2_ONE;

use crate::simd::in_order;

/// This many polynomials are under way together, since each step of one waits for the last.
pub(super) const LOG2_VECTORS: usize = 4;

/// The upper word of a double has this many bits of the mantissa.
const MANTISSA_BITS: u32 = 20;
const EXPONENT_BIAS: u64 = 1023;
/// It keeps the 15 bits that the table has, and turns any exponent from 17 to 32 into that of the float 8.
const AS_EIGHT_PLUS_MANTISSA: u32 = 0x410f_ffe0;

/// The polynomial is a least-squares fit about this point, reweighted until it rounded to each of the table's
/// entries. Its error is no smaller than the entries' margins, so only the test below vouches for it.
const CENTRE: f32 = 8.357_008;
const LOG2_OF_CENTRE: u64 = 902;
/// From the eighth power down to the first.
const COEFFICIENTS: [f32; 8] = [
    -17.850_252,
    50.266_056,
    -82.640_53,
    129.119_87,
    -217.546_68,
    394.063_48,
    -802.256_4,
    2_177.320_3,
];
/// Within 2^22 of this, floats round to whole numbers.
const WHOLE: f32 = (3 << 22) as f32;

/// The upper words of the doubles, which are all that a logarithm depends on. Their order is lost.
#[inline(always)]
pub(super) fn leading_bits<S: Simd>([even, odd]: [S::f64s; 2]) -> S::u32s {
    ((even.to_bits() >> u32::BITS) | (odd.to_bits() & !u64::from(u32::MAX))).bitcast()
}

/// `values` are the [`leading_bits`] of numbers from 2^17 to 2^32. They fill groups of [`LOG2_VECTORS`], and
/// at most 3,000 of those.
#[inline(always)]
pub(super) fn sum_of_logarithms<S: Simd>(simd: S, values: &[u32]) -> u64 {
    let lanes = S::u32s::LEN;
    let mut exponents = S::u32s::splat(simd, 0);
    let mut fractions = [S::f32s::splat(simd, WHOLE); LOG2_VECTORS];
    for group in values.chunks_exact(LOG2_VECTORS * lanes) {
        let mut offsets = fractions;
        for (offset, values) in offsets.iter_mut().zip(group.chunks_exact(lanes)) {
            let bits = S::u32s::from_slice(simd, values);
            exponents = in_order(exponents + (bits >> MANTISSA_BITS));
            *offset = S::f32s::from_bits(bits & AS_EIGHT_PLUS_MANTISSA) - CENTRE;
        }
        let mut slopes = [S::f32s::splat(simd, COEFFICIENTS[0]); LOG2_VECTORS];
        for &coefficient in &COEFFICIENTS[1..] {
            for (slope, offset) in slopes.iter_mut().zip(offsets) {
                *slope = in_order(slope.mul_add_precise(offset, coefficient));
            }
        }
        // This one operation finishes a logarithm, rounds it and adds it.
        for (index, fraction) in fractions.iter_mut().enumerate() {
            *fraction = slopes[index].mul_add_precise(offsets[index], *fraction);
        }
    }
    let mut fraction = S::u32s::splat(simd, 0);
    for sum in fractions {
        fraction += sum.to_bits() - WHOLE.to_bits();
    }
    let count = values.len() as u64;
    let exponent = u64::from(exponents.reduce_sum()) - count * EXPONENT_BIAS;
    (exponent * LOG2_ONE as u64 + count * LOG2_OF_CENTRE)
        .wrapping_add_signed((fraction.reduce_sum() as i32).into())
}

#[cfg(test)]
mod tests {
    use vmafcompare_core::metrics::vif::log2::INPUTS;

    use super::*;
    use crate::metrics::vif::information::log2;
    use crate::simd::{InstructionSet, with_vectors};

    fn check<S: Simd>(simd: S) {
        let count = LOG2_VECTORS * S::u32s::LEN;
        for exponent in [17, 24, 32] {
            for mantissa in INPUTS..2 * INPUTS {
                // The bits below the table's are set, and must not count.
                let value = (u64::from(mantissa + 1) << (exponent - INPUTS.ilog2())) - 1;
                let bits = leading_bits::<S>([S::f64s::splat(simd, value as f64); 2]);
                let sum = sum_of_logarithms(simd, &bits.as_slice().repeat(LOG2_VECTORS));
                assert_eq!(sum, count as u64 * log2(value), "of {value}");
            }
        }
    }

    #[test]
    fn the_polynomial_gives_every_entry_of_the_table() {
        for vectors in InstructionSet::available().iter().flat_map(|set| set.0) {
            with_vectors!(vectors, simd => check(simd));
        }
    }
}
