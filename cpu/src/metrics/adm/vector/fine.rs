//! Decoupling and masks at scale 0, in 16-bit lanes.

use fearless_simd::prelude::*;

use super::angle::Angle;
use super::lanes::{group_length, load, store};
use super::split::{Part, Split};
use crate::metrics::adm::decouple::RATIO_BITS;
use crate::metrics::adm::masking::{FINE_SHARE_SHIFT, FINE_SHARES};
use crate::metrics::adm::scale::Variant;
use crate::metrics::adm::{BANDS, DIAGONAL};
use crate::simd::{multiply_high, multiply_q15, unzip_words, zip_words};

type Detail<S> = [<S as Simd>::i16s; BANDS];

/// Up to this reference, the errors of libvmaf's table and ratio come to less than a half. The restored detail is
/// then the distorted one, held between zero and the reference.
const MAX_EXACT_REFERENCE: u32 = (1 << 14) - 1;
/// Above this weighted magnitude, a position's own mask wraps. The diagonal band's cannot reach it.
const MAX_MASKING_MAGNITUDE: u32 = 15359;

/// A variant's options, in every lane.
struct Options<S: Simd> {
    /// Larger detail takes a step of more than half the range within a pixel or two, and is left in doubt.
    max_detail: S::i16s,
    /// The whole part of the gain limit, and the largest value that it can multiply.
    gain: S::i16s,
    max_amplified: S::i16s,
    /// The straight bands' weights less 2^15, and the diagonal's as it wraps.
    weights: Detail<S>,
    /// All ones if the diagonal's weight did wrap.
    diagonal_wrap: S::i16s,
}

impl<S: Simd> Options<S> {
    #[inline(always)]
    fn new(simd: S, variant: &Variant) -> Self {
        let [horizontal, vertical, diagonal] = variant.weights;
        let max_unwrapped = (MAX_MASKING_MAGNITUDE << RATIO_BITS) / horizontal.max(vertical).max(1);
        let gain = variant.gain_limit as i16;
        Self {
            max_detail: (max_unwrapped.min(MAX_EXACT_REFERENCE) as i16).simd_into(simd),
            gain: gain.simd_into(simd),
            max_amplified: (i16::MAX / gain).simd_into(simd),
            weights: [
                (horizontal as i16 ^ i16::MIN).simd_into(simd),
                (vertical as i16 ^ i16::MIN).simd_into(simd),
                (diagonal as i16).simd_into(simd),
            ],
            diagonal_wrap: (diagonal as i16 >> (i16::BITS - 1)).simd_into(simd),
        }
    }
}

#[inline(always)]
pub(super) fn split_row<S: Simd>(simd: S, split: &mut Split) {
    let options = Options::new(simd, split.variant);
    let gain_limit = split.variant.gain_limit;
    let is_fractional = gain_limit.fract() != 0.0;
    let group = group_length::<S>();
    let details = split
        .details
        .map(|side| bytemuck::cast_slice::<i32, i16>(side).chunks_exact(BANDS * group));
    let [restored, added] = split
        .parts
        .each_mut()
        .map(|part| part.chunks(S::i32s::LEN, group));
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
        let mut largest = reference[DIAGONAL].abs();
        for band in 0..DIAGONAL {
            largest = largest
                .max(reference[band].abs())
                .max(distorted[band].abs());
        }
        // Both of these hold their answer in the sign.
        let mut in_doubt = options.max_detail - largest;
        let mut is_turned = S::i16s::splat(simd, -1);
        let mut bounds = reference;
        if gain_limit > 1.0 {
            let [inner, outer] = compare_directions(simd, reference, distorted);
            is_turned = inner;
            in_doubt |= inner & !outer;
            for bound in &mut bounds {
                let capped = bound.min(options.max_amplified).max(-options.max_amplified);
                *bound = is_turned.simd_lt(0).select(*bound, capped * options.gain);
            }
        }
        let mut restored = distorted;
        let mut added = distorted;
        for band in 0..BANDS {
            restored[band] = distorted[band]
                .max(bounds[band].min(0))
                .min(bounds[band].max(0));
            added[band] -= restored[band];
        }
        if is_fractional {
            // The limit's fraction counts only where its whole part held something back.
            let is_limited = (added[0] | added[1] | added[2]).simd_ne(0);
            in_doubt |= is_limited.to_vector() & !is_turned;
        }
        *doubts = in_doubt.simd_lt(0).to_bitmask() as u32;
        store_part(simd, &options, restored, restored_part);
        store_part(simd, &options, added, added_part);
    }
}

/// Words with the signs of the [`Angle`]'s `inner` and `outer`. The products are exact, and their zeros positive.
#[inline(always)]
fn compare_directions<S: Simd>(
    simd: S,
    reference: Detail<S>,
    distorted: Detail<S>,
) -> [S::i16s; 2] {
    let along = zip_words(simd, reference[0], reference[1]);
    let across = zip_words(simd, reference[1], -reference[0]);
    let distorted = zip_words(simd, distorted[0], distorted[1]);
    let mut inner = [S::i32s::splat(simd, 0); 2];
    let mut outer = inner;
    for half in 0..2 {
        let dot = distorted[half].pairwise_dot_product(along[half]);
        let cross = distorted[half].pairwise_dot_product(across[half]);
        let angle = Angle::<S>::new(dot.to_float(), cross.to_float());
        inner[half] = angle.inner.bitcast();
        outer[half] = angle.outer.bitcast();
    }
    [unzip_words(simd, inner)[1], unzip_words(simd, outer)[1]]
}

/// What a share adds beyond its whole multiple of a magnitude.
#[inline(always)]
fn fraction_of<S: Simd>(simd: S, magnitude: S::i16s, share: i32) -> S::i16s {
    let fraction = (share % (1 << FINE_SHARE_SHIFT)) << (RATIO_BITS - FINE_SHARE_SHIFT);
    multiply_q15(simd, magnitude, S::i16s::splat(simd, fraction as i16))
}

/// The three bands' masks add up to less than 2^16.
#[inline(always)]
fn store_part<S: Simd>(simd: S, options: &Options<S>, detail: Detail<S>, part: Part) {
    let zero = S::i16s::splat(simd, 0);
    let mut whole = zero;
    let mut neighbour_fractions = zero;
    let mut centre_fractions = zero;
    for (band, detail) in detail.into_iter().enumerate() {
        store(
            detail.abs(),
            bytemuck::cast_slice_mut(part.magnitudes),
            band,
        );
        let weighted = if band == DIAGONAL {
            // This band's halves round down, which is to round those of the opposite value up.
            let opposite = multiply_high(simd, -detail, options.weights[band])
                - (detail & options.diagonal_wrap);
            (opposite + 1) >> 1
        } else {
            multiply_q15(simd, detail, options.weights[band]) + detail
        };
        let magnitude = weighted.abs();
        whole += magnitude;
        neighbour_fractions += fraction_of(simd, magnitude, FINE_SHARES.neighbour);
        centre_fractions += fraction_of(simd, magnitude, FINE_SHARES.centre);
    }
    let masks = zip_words(simd, whole + neighbour_fractions, zero);
    let own_masks = zip_words(simd, whole + centre_fractions - neighbour_fractions, zero);
    for half in 0..2 {
        store(masks[half].bitcast::<S::i32s>(), part.masks, half);
        store(own_masks[half].bitcast::<S::i32s>(), part.own_masks, half);
    }
}
