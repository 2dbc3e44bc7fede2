//! Motion in fixed point, which blurs the difference of two frames and sums its magnitudes.

mod plain;
mod vector;

use vmafcompare_core::metrics::motion::{Difference, Motion};

use crate::metrics::Planner;
use crate::simd::with_vectors;

/// A Gaussian that sums to one.
const TAPS: [i32; 5] = [3571, 16004, 26386, 16004, 3571];
const TAP_BITS: u32 = 16;
const RADIUS: usize = TAPS.len() / 2;

pub(in crate::metrics) fn plan(planner: &mut Planner, motion: &Motion) {
    let vectors = planner.vectors;
    for Difference { frames_back, sum } in &motion.differences {
        let position = *frames_back as usize - 1;
        let range = sum.clone();
        planner.reference_pass("motion", move |job, scratch, sums| {
            let earlier = job.earlier[position].luma();
            let current = job.frame.luma();
            range.of_mut(sums)[0] = match vectors {
                Some(vectors) => {
                    with_vectors!(vectors, simd => vector::blurred_difference(simd, earlier, current, scratch))
                }
                None => plain::blurred_difference(earlier, current, scratch),
            };
        });
    }
}
