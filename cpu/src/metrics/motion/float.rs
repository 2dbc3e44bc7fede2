//! Not yet written for the CPU.

use vmafcompare_core::metrics::motion::FloatMotion;

use crate::metrics::Planner;

pub(in crate::metrics) fn plan(planner: &mut Planner, _metric: &FloatMotion) {
    planner.pair_pass("motion", |_, _, _| unimplemented!("FloatMotion on the CPU"));
}
