//! Not yet written for the CPU.

use vmafcompare_core::metrics::motion::{FloatMotion, Motion};

use crate::metrics::Planner;

pub(super) fn plan_integer(planner: &mut Planner, _metric: &Motion) {
    planner.pair_pass("motion", |_, _, _| unimplemented!("Motion on the CPU"));
}

pub(super) fn plan_float(planner: &mut Planner, _metric: &FloatMotion) {
    planner.pair_pass("motion", |_, _, _| unimplemented!("FloatMotion on the CPU"));
}
