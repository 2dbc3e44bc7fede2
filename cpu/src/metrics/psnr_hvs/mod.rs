//! PSNR-HVS.

mod dct;
mod masking;
mod plain;

use vmafcompare_core::metrics::psnr_hvs::{self, ERROR_UNIT, PsnrHvs};
use vmafcompare_core::metrics::sums::set_limb_sum;

use crate::metrics::Planner;
use masking::Frequencies;

const SIDE: usize = psnr_hvs::SIDE as usize;
const STEP: usize = psnr_hvs::STEP as usize;

pub(super) fn plan(planner: &mut Planner, hvs: &PsnrHvs) {
    for (component, plane) in hvs.planes.iter().enumerate() {
        let frequencies = Frequencies::new(component);
        let range = plane.error.clone();
        planner.pair_pass(plane.key.replace('_', "-"), move |job, _, sums| {
            let error = plain::visible_error(job.planes(component), &frequencies);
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
