//! SSIM and MS-SSIM.

mod exact;
mod filters;
mod plain;
mod terms;

use vmafcompare_core::metrics::ssim::{MsSsim, Ssim, TermSums};

use crate::metrics::Planner;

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

/// The first of the `levels` is luma shrunk by `factor`, and each of the others halves the one before it.
fn plan(planner: &mut Planner, name: &str, factor: usize, levels: Vec<TermSums>) {
    planner.pair_pass(name, move |job, scratch, sums| {
        plain::measure(job.luma(), factor, &levels, scratch, sums);
    });
}
