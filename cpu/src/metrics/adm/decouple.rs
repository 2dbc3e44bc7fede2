//! Splits distorted detail into what restores the reference's and what was added to it.

use vmafcompare_core::PerSide;

use super::Detail;
use super::masking::{PARTS, round_shift};

/// A ratio has this many fractional bits, and a divisor is rounded to as many significant ones.
pub(super) const RATIO_BITS: u32 = 15;
pub(super) const RATIO_ONE: i32 = 1 << RATIO_BITS;
/// libvmaf divides by multiplying with this over the divisor, rounded down.
pub(super) const RECIPROCAL_ONE: i32 = 1 << (2 * RATIO_BITS);
/// The square of the cosine of one degree.
pub(super) const ALIGNED_COSINE_SQUARED: f32 = 0.999_695_4;

/// The restored and the added detail.
#[inline]
pub(super) fn decouple(detail: PerSide<Detail>, gain_limit: f64) -> [Detail; PARTS] {
    let is_aligned = is_aligned(detail);
    let restored: Detail = std::array::from_fn(|band| {
        let distorted = detail.distorted[band];
        let restored = restore(detail.reference[band], distorted);
        if !is_aligned {
            return restored;
        }
        // Detail that has kept its direction counts as contrast enhancement, up to the limit.
        let enhanced = (f64::from(restored) * gain_limit) as i32;
        enhanced.clamp(-distorted.abs(), distorted.abs())
    });
    let added = std::array::from_fn(|band| detail.distorted[band] - restored[band]);
    [restored, added]
}

/// Whether the two sides' horizontal and vertical detail point the same way, to within one degree.
#[inline]
fn is_aligned(detail: PerSide<Detail>) -> bool {
    let dot = |left: Detail, right: Detail| {
        let product = |band: usize| i64::from(left[band]) * i64::from(right[band]);
        f64::from((product(0) + product(1)) as f32)
    };
    let product = dot(detail.reference, detail.distorted);
    let squares = detail.map(|side| dot(side, side));
    let bound = f64::from(ALIGNED_COSINE_SQUARED) * squares.reference * squares.distorted;
    product >= 0.0 && product * product >= bound
}

/// The reference times the ratio of the two, which is held between 0 and 1.
#[inline]
pub(super) fn restore(reference: i32, distorted: i32) -> i32 {
    if reference == 0 {
        return 0;
    }
    let magnitude = reference.abs();
    let excess_bits = (magnitude.ilog2() + 1).saturating_sub(RATIO_BITS);
    let divisor = round_shift(magnitude.into(), excess_bits) as i32;
    let reciprocal = reference.signum() * (RECIPROCAL_ONE / divisor);
    let quotient = i64::from(reciprocal) * i64::from(distorted);
    let ratio = round_shift(quotient, RATIO_BITS + excess_bits).clamp(0, RATIO_ONE.into());
    round_shift(ratio * i64::from(reference), RATIO_BITS) as i32
}
