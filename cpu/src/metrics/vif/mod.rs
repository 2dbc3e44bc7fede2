//! Not yet written for the CPU.

use vmafcompare_core::metrics::vif::Vif;

use crate::metrics::Planner;

pub(super) fn plan(planner: &mut Planner, _metric: &Vif) {
    planner.pair_pass("vif", |_, _, _| unimplemented!("Vif on the CPU"));
}
