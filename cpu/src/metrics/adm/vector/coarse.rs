//! Decoupling and masks at scales 1 to 3, in 32-bit lanes.

use fearless_simd::prelude::*;

use super::angle::Angle;
use super::lanes::{gather, load, spread, store};
use super::split::{Part, Split};
use crate::metrics::adm::BANDS;
use crate::metrics::adm::decouple::{RATIO_BITS, RATIO_ONE, RECIPROCAL_ONE};
use crate::metrics::adm::masking::{
    COARSE_SHARE_ROUNDING, COARSE_SHARES, COARSE_WEIGHT_SHIFT, half,
};
use crate::simd::multiply_low_halves;

type Detail<S> = [<S as Simd>::i32s; BANDS];

const SIGN_SHIFT: u32 = i32::BITS - 1;

#[inline(always)]
pub(super) fn split_row<S: Simd>(simd: S, split: &mut Split) {
    let gain = split.variant.gain_limit as i32;
    // Times the gain, this is still more than any detail.
    let max_amplified = i32::MAX / gain;
    let is_fractional = split.variant.gain_limit.fract() != 0.0;
    let weights = split.variant.weights;
    let lanes = S::i32s::LEN;
    let details = split.details.map(|side| side.chunks_exact(BANDS * lanes));
    let [restored, added] = split.parts.each_mut().map(|part| part.chunks(lanes, lanes));
    let sources = details.reference.zip(details.distorted);
    let targets = restored.zip(added).zip(split.doubts.iter_mut());
    for ((reference, distorted), ((restored_part, added_part), doubts)) in sources.zip(targets) {
        let reference: Detail<S> = [
            load(simd, reference, 0),
            load(simd, reference, 1),
            load(simd, reference, 2),
        ];
        let distorted: Detail<S> = [
            load(simd, distorted, 0),
            load(simd, distorted, 1),
            load(simd, distorted, 2),
        ];
        let angle = compare_directions::<S>(reference, distorted);
        let is_aligned = angle.inner.simd_ge(0.0);
        let mut in_doubt = angle.outer.simd_ge(0.0) & !is_aligned;
        let mut restored = distorted;
        let mut added = distorted;
        for band in 0..BANDS {
            let plain = restore(simd, reference[band], distorted[band]);
            let amplified = plain.min(max_amplified).max(-max_amplified) * gain;
            let bound = distorted[band].abs();
            restored[band] = is_aligned.select(amplified.min(bound).max(-bound), plain);
            added[band] -= restored[band];
        }
        if is_fractional {
            // The limit's fraction counts only where its whole part held something back.
            in_doubt |= is_aligned & (added[0] | added[1] | added[2]).simd_ne(0);
        }
        *doubts = in_doubt.to_bitmask() as u32;
        store_part(simd, weights, restored, restored_part);
        store_part(simd, weights, added, added_part);
    }
}

#[inline(always)]
fn compare_directions<S: Simd>(reference: Detail<S>, distorted: Detail<S>) -> Angle<S> {
    let reference: [S::f32s; 2] = [reference[0].to_float(), reference[1].to_float()];
    let distorted: [S::f32s; 2] = [distorted[0].to_float(), distorted[1].to_float()];
    let dot = reference[0].mul_add(distorted[0], reference[1] * distorted[1]);
    let cross = reference[0].mul_sub(distorted[1], reference[1] * distorted[0]);
    Angle::new(dot, cross)
}

/// The plain `restore`, with each long product taken in two parts that fit 32 bits.
#[inline(always)]
fn restore<S: Simd>(simd: S, reference: S::i32s, distorted: S::i32s) -> S::i32s {
    const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    const LAST_UNSHIFTED_EXPONENT: i32 = f32::MAX_EXP - 1 + RATIO_BITS as i32 - 1;

    let magnitude = reference.abs();
    let doubled: S::u32s = (magnitude + magnitude).bitcast();
    // Where the float rounds up to a power of two, so does the divisor, and the ratio is the same.
    let exponent = magnitude.to_float::<S::f32s>().bitcast::<S::i32s>() >> FRACTION_BITS;
    let excess_bits: S::u32s = (exponent - LAST_UNSHIFTED_EXPONENT).max(0).bitcast();
    let divisor: S::i32s = (((doubled >> excess_bits) + 1) >> 1).bitcast();
    // The float may round up to a whole number, which the remainder shows. For divisors under 64 it is off by more,
    // but by too little to change what is restored.
    let quotient = S::f32s::splat(simd, RECIPROCAL_ONE as f32) / divisor.to_float::<S::f32s>();
    let estimate: S::i32s = quotient.to_int();
    let remainder = S::i32s::splat(simd, RECIPROCAL_ONE) - estimate * divisor;
    let reciprocal: S::u32s = (estimate + (remainder >> SIGN_SHIFT)).bitcast();

    // From twice the reference on, the ratio is held at one anyway.
    let sign = reference >> SIGN_SHIFT;
    let dividend = ((distorted ^ sign) - sign)
        .max(0)
        .bitcast::<S::u32s>()
        .min(doubled);
    let leading = dividend >> excess_bits;
    let trailing = dividend - (leading << excess_bits);
    let product = reciprocal * leading + ((reciprocal * trailing) >> excess_bits);
    let ratio: S::i32s = ((product + half(RATIO_BITS) as u32) >> RATIO_BITS).bitcast();
    let ratio = ratio.min(RATIO_ONE);

    let fraction = ratio * (reference & (RATIO_ONE - 1)) + half(RATIO_BITS) as i32;
    ratio * (reference >> RATIO_BITS) + (fraction >> RATIO_BITS)
}

/// Each lane's product with `factor`, plus `rounding`.
#[inline(always)]
fn multiply_add<S: Simd>(simd: S, values: S::i32s, factor: i32, rounding: i64) -> [S::i64s; 2] {
    let factor: S::i64s = S::i32s::splat(simd, factor).bitcast();
    let [even, odd] = spread::<S>(values);
    [
        multiply_low_halves(simd, even, factor) + rounding,
        multiply_low_halves(simd, odd, factor) + rounding,
    ]
}

#[inline(always)]
fn mask<S: Simd>(simd: S, magnitudes: Detail<S>, share: i32) -> S::i32s {
    // Sums of 32-bit lanes carry nothing from the products' low halves into their high ones.
    let mut even = S::i32s::splat(simd, 0);
    let mut odd = even;
    for magnitude in magnitudes {
        let products = multiply_add(simd, magnitude, share, COARSE_SHARE_ROUNDING);
        even += products[0].bitcast::<S::i32s>();
        odd += products[1].bitcast::<S::i32s>();
    }
    gather::<S>([even.bitcast(), odd.bitcast()], i32::BITS)
}

#[inline(always)]
fn store_part<S: Simd>(simd: S, weights: [u32; BANDS], detail: Detail<S>, part: Part) {
    let mut magnitudes = detail;
    for band in 0..BANDS {
        // Less 2^31, a weight fits a signed lane. That much of the product is a shift.
        let weight = weights[band] as i32 ^ i32::MIN;
        let products = multiply_add(simd, detail[band], weight, half(COARSE_WEIGHT_SHIFT));
        let rest = detail[band] << (SIGN_SHIFT - COARSE_WEIGHT_SHIFT);
        magnitudes[band] = (gather::<S>(products, COARSE_WEIGHT_SHIFT) + rest).abs();
        store(magnitudes[band], part.magnitudes, band);
    }
    let neighbour = mask(simd, magnitudes, COARSE_SHARES.neighbour);
    let centre = mask(simd, magnitudes, COARSE_SHARES.centre);
    neighbour.store_slice(part.masks);
    (centre - neighbour).store_slice(part.own_masks);
}
