//! SSIM and MS-SSIM.

mod exact;
mod filters;
mod plain;
mod terms;
mod vector;

use vmafcompare_core::metrics::ssim::{MsSsim, Ssim, TermSums};

use crate::metrics::Planner;
use crate::simd::with_vectors;

/// The first of the `levels` is luma shrunk by `factor`, and each of the others halves the one before it.
struct Pyramid {
    factor: usize,
    levels: Vec<TermSums>,
}

pub(super) fn plan_single_scale(planner: &mut Planner, ssim: &Ssim) {
    plan(
        planner,
        "ssim",
        ssim.factor as usize,
        vec![ssim.sums.clone()],
    );
}

pub(super) fn plan_multi_scale(planner: &mut Planner, ssim: &MsSsim) {
    plan(planner, "ms-ssim", 1, ssim.scales.to_vec());
}

fn plan(planner: &mut Planner, name: &str, factor: usize, levels: Vec<TermSums>) {
    let vectors = planner.vectors;
    let pyramid = Pyramid { factor, levels };
    planner.pair_pass(name, move |job, scratch, sums| match vectors {
        Some(vectors) => with_vectors!(vectors, simd => vector::measure(simd, &pyramid, job.luma(), scratch, sums)),
        None => plain::measure(&pyramid, job.luma(), scratch, sums),
    });
}
