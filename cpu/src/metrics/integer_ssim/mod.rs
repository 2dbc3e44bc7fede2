//! Not yet written for the CPU.

use vmafcompare_core::metrics::integer_ssim::IntegerSsim;

use crate::metrics::Planner;

pub(super) fn plan(planner: &mut Planner, _metric: &IntegerSsim) {
    planner.pair_pass("integer_ssim", |_, _, _| {
        unimplemented!("IntegerSsim on the CPU")
    });
}
