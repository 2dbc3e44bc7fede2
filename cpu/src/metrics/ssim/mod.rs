//! SSIM and MS-SSIM.

mod exact;
mod filters;
mod plain;
mod terms;
mod vector;

use vmafcompare_core::metrics::map::MapSums;
use vmafcompare_core::metrics::ssim::{MsSsim, Ssim, TermSums};

use crate::metrics::Planner;
use crate::simd::with_vectors;

/// The first of the `levels` is luma shrunk by `factor`, and each of the others halves the one before it.
struct Pyramid {
    factor: usize,
    levels: Vec<TermSums>,
    map: MapSums,
}

pub(super) fn plan_single_scale(planner: &mut Planner, ssim: &Ssim) {
    let pyramid = Pyramid {
        factor: ssim.factor as usize,
        levels: vec![ssim.sums.clone()],
        map: ssim.map.clone(),
    };
    plan(planner, "ssim", pyramid);
}

pub(super) fn plan_multi_scale(planner: &mut Planner, ssim: &MsSsim) {
    let pyramid = Pyramid {
        factor: 1,
        levels: ssim.scales.to_vec(),
        map: MapSums::default(),
    };
    plan(planner, "ms-ssim", pyramid);
}

fn plan(planner: &mut Planner, name: &str, pyramid: Pyramid) {
    let vectors = planner.vectors_unless(&pyramid.map);
    planner.pair_pass(name, move |job, scratch, sums| match vectors {
        Some(vectors) => with_vectors!(vectors, simd => vector::measure(simd, &pyramid, job.luma(), scratch, sums)),
        None => plain::measure(&pyramid, job.luma(), scratch, sums),
    });
}
