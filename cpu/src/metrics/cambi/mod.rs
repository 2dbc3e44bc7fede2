//! CAMBI.

mod plain;
mod vector;

use vmafcompare_core::metrics::cambi::{Cambi, FIXED_POINT_ONE, LEVEL_BITS, reciprocals};

use crate::metrics::Planner;

/// A pixel's texture is judged from the flat pixels within this distance.
const MASK_RADIUS: usize = 3;

pub(super) fn plan(planner: &mut Planner, cambi: &Cambi) {
    for measurement in cambi.measurements.iter().cloned() {
        let reciprocals = reciprocals(measurement.analysis.window.pow(2));
        let vector = (planner.vectors_unless(&measurement.map))
            .filter(|_| measurement.heatmaps.is_none())
            .map(|vectors| vector::Kernel::new(vectors, &measurement, &reciprocals));
        planner.pair_pass("cambi", move |job, scratch, sums| {
            let luma = job.luma()[measurement.analysis.side];
            let scales = match &vector {
                Some(kernel) => kernel.measure(&measurement, luma, scratch),
                None => plain::measure(&measurement, &reciprocals, luma, scratch, sums),
            };
            for (scale, pooled) in scales.into_iter().enumerate() {
                measurement.pool.set(sums, scale, pooled);
            }
        });
    }
}

/// The result is exact up to `LEVEL_BITS` and rounded above that, so the brightest samples can reach 1024.
#[inline(always)]
fn to_level(sample: u16, depth: u32) -> u16 {
    if depth <= LEVEL_BITS {
        sample << (LEVEL_BITS - depth)
    } else {
        ((sample >> (depth - LEVEL_BITS - 1)) + 1) >> 1
    }
}

/// The commonest of three levels, or the smallest if they all differ.
#[inline(always)]
fn mode(first: u16, second: u16, third: u16) -> u16 {
    let low = first.min(second);
    let high = first.max(second);
    // That is so if the first two are equal and the third is no larger, or if the third equals the higher one.
    if low.max(third) == high {
        high
    } else {
        low.min(third)
    }
}

fn to_fixed_point(banding: f64) -> u128 {
    u128::from((banding * FIXED_POINT_ONE) as u64)
}
