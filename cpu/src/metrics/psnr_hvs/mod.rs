//! PSNR-HVS.

mod dct;
mod masking;
mod plain;
mod vector;

use vmafcompare_core::metrics::psnr_hvs::{self, ERROR_UNIT, PsnrHvs};
use vmafcompare_core::metrics::sums::set_limb_sum;

use crate::metrics::Planner;
use crate::simd::with_vectors;
use masking::Frequencies;

const SIDE: usize = psnr_hvs::SIDE as usize;
const STEP: usize = psnr_hvs::STEP as usize;

pub(super) fn plan(planner: &mut Planner, hvs: &PsnrHvs) {
    let vectors = planner
        .vectors
        .filter(|_| planner.format.depth <= vector::MAX_DEPTH);
    for (component, plane) in hvs.planes.iter().enumerate() {
        let frequencies = Frequencies::new(component);
        let range = plane.error.clone();
        planner.pair_pass(plane.key.replace('_', "-"), move |job, scratch, sums| {
            let planes = job.planes(component);
            let error = match vectors {
                Some(vectors) => with_vectors!(vectors, simd => vector::visible_error(simd, planes, &frequencies, scratch)),
                None => plain::visible_error(planes, &frequencies),
            };
            set_limb_sum(range.of_mut(sums), error);
        });
    }
}

/// Where the blocks start along a side.
fn block_starts(length: usize) -> impl ExactSizeIterator<Item = usize> {
    (0..length - SIDE + 1).step_by(STEP)
}

/// A block's error is below 2^36, so in fixed point it fits 63 bits.
#[inline(always)]
fn to_fixed_point(error: f32) -> u128 {
    (error * ERROR_UNIT as f32) as i64 as u128
}
