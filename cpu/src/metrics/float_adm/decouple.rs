//! The part of the distorted picture's detail that comes from the reference.

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::float_adm::reciprocal_estimates;

use super::BandRows;

const INDEX_BITS: u32 = 12;
const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// libvmaf's division: one step of Newton's method from this CPU's estimate of the reciprocal.
pub(super) struct Divider {
    estimates: Box<[f32; 1 << INDEX_BITS]>,
}

impl Divider {
    pub fn new() -> Self {
        let estimates = reciprocal_estimates().try_into();
        Self {
            estimates: estimates.expect("there is an estimate for each index"),
        }
    }

    /// The table is for 1 to 2. Subtracting the sign and exponent carries it over to any normal divisor.
    fn estimate_reciprocal(&self, divisor: f32) -> f32 {
        let bits = divisor.to_bits();
        let index = (bits >> (FRACTION_BITS - INDEX_BITS)) as usize % self.estimates.len();
        let sign_and_exponent = bits >> FRACTION_BITS << FRACTION_BITS;
        let estimate = self.estimates[index].to_bits() + 1f32.to_bits();
        f32::from_bits(estimate.wrapping_sub(sign_and_exponent))
    }

    fn divide(&self, dividend: f32, divisor: f32) -> f32 {
        let guess = self.estimate_reciprocal(divisor);
        dividend * (guess + guess * (1.0 - divisor * guess))
    }
}

pub(super) fn restore(
    details: &PerSide<BandRows>,
    gain_limit: f64,
    divider: &Divider,
    restored: &mut BandRows,
) {
    const NEVER_ZERO: f32 = 1e-30;
    let length = restored[0].len();
    let reference = details.reference.each_ref().map(|band| &band[..length]);
    let distorted = details.distorted.each_ref().map(|band| &band[..length]);
    for (band, restored) in restored.iter_mut().enumerate() {
        let restored = &mut restored[..length];
        let original = &reference[band][..length];
        let changed = &distorted[band][..length];
        for x in 0..length {
            let gain = divider.divide(changed[x], original[x] + NEVER_ZERO);
            restored[x] = gain.clamp(0.0, 1.0) * original[x];
        }
        for x in 0..length {
            let is_aligned = is_aligned(PerSide {
                reference: [reference[0][x], reference[1][x]],
                distorted: [distorted[0][x], distorted[1][x]],
            });
            // Where anything is kept, it has the distorted detail's sign.
            let kept = restored[x];
            let limit = (f64::from(kept.abs()) * gain_limit) as f32;
            let enhanced = limit.min(changed[x].abs()).copysign(kept);
            restored[x] = if is_aligned { enhanced } else { kept };
        }
    }
}

/// Whether the horizontal and vertical detail have turned by less than one degree.
#[inline(always)]
fn is_aligned(details: PerSide<[f32; 2]>) -> bool {
    const COSINE_SQUARED: f32 = 0.999_695_4;
    let dot = |left: [f32; 2], right: [f32; 2]| left[0] * right[0] + left[1] * right[1];
    let product = dot(details.reference, details.distorted);
    let squares = details.map(|detail| dot(detail, detail));
    (product >= 0.0) & (product * product >= COSINE_SQUARED * squares.reference * squares.distorted)
}
