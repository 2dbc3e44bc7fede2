//! CAMBI.

mod plain;

use vmafcompare_core::metrics::cambi::{Cambi, FIXED_POINT_ONE, LEVEL_BITS, reciprocals};

use crate::metrics::Planner;

/// A pixel's texture is judged from the flat pixels within this distance.
const MASK_RADIUS: usize = 3;

pub(super) fn plan(planner: &mut Planner, cambi: &Cambi) {
    for measurement in cambi.measurements.iter().cloned() {
        let reciprocals = reciprocals(measurement.analysis.window.pow(2));
        planner.pair_pass("cambi", move |job, scratch, sums| {
            let luma = job.luma()[measurement.analysis.side];
            let scales = plain::measure(&measurement, &reciprocals, luma, scratch);
            for (scale, pooled) in scales.into_iter().enumerate() {
                measurement.pool.set(sums, scale, pooled);
            }
        });
    }
}

/// The result is exact up to `LEVEL_BITS` and rounded above that, so the brightest samples can reach 1024.
#[inline(always)]
fn to_level(sample: u16, depth: u32) -> u16 {
    (((u32::from(sample) << LEVEL_BITS) + (1 << (depth - 1))) >> depth) as u16
}

/// The commonest of three levels, or the smallest if they all differ.
#[inline(always)]
fn mode(first: u16, second: u16, third: u16) -> u16 {
    if first == second || first == third {
        first
    } else if second == third {
        second
    } else {
        first.min(second).min(third)
    }
}

fn to_fixed_point(banding: f64) -> u128 {
    u128::from((banding * FIXED_POINT_ONE) as u64)
}
