//! Not yet written for the CPU.

use vmafcompare_core::metrics::float_vif::FloatVif;

use crate::metrics::Planner;

pub(super) fn plan(planner: &mut Planner, _metric: &FloatVif) {
    planner.pair_pass("float_vif", |_, _, _| unimplemented!("FloatVif on the CPU"));
}
