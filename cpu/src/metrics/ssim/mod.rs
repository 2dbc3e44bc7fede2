//! Not yet written for the CPU.

use vmafcompare_core::metrics::ssim::{MsSsim, Ssim};

use crate::metrics::Planner;

pub(super) fn plan_single_scale(planner: &mut Planner, _metric: &Ssim) {
    planner.pair_pass("ssim", |_, _, _| unimplemented!("Ssim on the CPU"));
}

pub(super) fn plan_multi_scale(planner: &mut Planner, _metric: &MsSsim) {
    planner.pair_pass("ssim", |_, _, _| unimplemented!("MsSsim on the CPU"));
}
