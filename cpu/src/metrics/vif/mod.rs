//! Visual information fidelity at four scales, in libvmaf's fixed point.
//!
//! Samples of any depth are shifted up to 16 bits, which makes them 8-bit levels with 8 fractional bits. Variances
//! then have 16 fractional bits.

mod information;
mod plain;
mod vector;

use vmafcompare_core::metrics::sums::{WIDE_SUM_PARTS, set_limb_sum};
use vmafcompare_core::metrics::vif::{
    DENOMINATOR, FLAT_PIXELS, FLAT_VARIANCE, LimitGroup, NUMERATORS, SCALES, Vif,
};

use crate::metrics::Planner;
use crate::simd::with_vectors;
use information::Totals;

/// Each scale's Gaussian, which sums to one. It also blurs the scale before, ahead of decimation.
const TAPS: [&[u16]; SCALES] = [
    &[
        489, 935, 1640, 2640, 3896, 5274, 6547, 7455, 7784, 7455, 6547, 5274, 3896, 2640, 1640,
        935, 489,
    ],
    &[1244, 3663, 7925, 12590, 14692, 12590, 7925, 3663, 1244],
    &[3571, 16004, 26386, 16004, 3571],
    &[10904, 43728, 10904],
];
const TAP_BITS: u32 = 16;

/// One pass serves all gain limits, so they share the filters.
pub(super) fn plan(planner: &mut Planner, vif: &Vif) {
    let vectors = planner.vectors_unless(&vif.map);
    let map = vif.map.clone();
    let groups = vif.groups.clone();
    let limits: Vec<_> = groups
        .iter()
        .flat_map(|group| group.gain_limits.clone())
        .collect();
    planner.pair_pass("vif", move |job, scratch, sums| {
        let mut scales = std::array::from_fn(|_| Totals::new(&limits));
        let luma = job.luma();
        match vectors {
            Some(vectors) => {
                with_vectors!(vectors, simd => vector::measure(simd, luma, scratch, &mut scales))
            }
            None => plain::measure(luma, scratch, &mut scales, &map, sums),
        }
        for (scale, totals) in scales.iter().enumerate() {
            publish(totals, scale, &groups, sums);
        }
    });
}

fn publish(totals: &Totals, scale: usize, groups: &[LimitGroup], sums: &mut [u64]) {
    let mut numerators = totals.numerators.iter();
    for group in groups {
        let sums = group.scales[scale].of_mut(sums);
        sums[FLAT_PIXELS] = totals.flat_pixels;
        set_limb_sum(
            &mut sums[FLAT_VARIANCE..][..WIDE_SUM_PARTS],
            totals.flat_variance.into(),
        );
        sums[DENOMINATOR] = totals.denominator;
        for (sum, numerator) in sums[NUMERATORS..].iter_mut().zip(&mut numerators) {
            *sum = numerator.sum;
        }
    }
}
