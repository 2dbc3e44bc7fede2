//! CIEDE2000. Both kernels take their formulas from `lab` and `difference`.

mod difference;
mod lab;
mod plain;
mod vector;

use vmafcompare_core::metrics::ciede::{Ciede, DIFFERENCE_UNIT};
use vmafcompare_core::metrics::sums::set_limb_sum;

use crate::metrics::Planner;
use crate::metrics::pixels::Pixels;
use crate::simd::with_vectors;

/// Differences are below this.
const DIFFERENCE_LIMIT: f64 = 1024.0;
/// The bits that a difference has after the point when it is added up.
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1 - (DIFFERENCE_LIMIT as u64).ilog2();

pub(super) fn plan(planner: &mut Planner, ciede: &Ciede) {
    let vectors = planner.vectors;
    let range = ciede.difference.clone();
    let layout = ciede.chroma;
    planner.pair_pass("ciede", move |job, scratch, sums| {
        let pictures = job.frames.map(|frame| Pixels::new(frame, layout));
        let total = match vectors {
            Some(vectors) => {
                with_vectors!(vectors, simd => vector::total_difference(simd, &pictures, scratch))
            }
            None => plain::total_difference(&pictures),
        };
        set_limb_sum(
            range.of_mut(sums),
            total * (DIFFERENCE_UNIT as u128 >> FRACTION_BITS),
        );
    });
}

/// Rounds a difference to `FRACTION_BITS`, by an addition that leaves it in a double's mantissa.
#[inline(always)]
fn to_fixed_point(difference: f32) -> u64 {
    (f64::from(difference) + DIFFERENCE_LIMIT).to_bits() - DIFFERENCE_LIMIT.to_bits()
}
