//! Not yet written for the CPU.

use vmafcompare_core::metrics::speed::Speed;

use crate::metrics::Planner;

pub(super) fn plan(planner: &mut Planner, _metric: &Speed) {
    planner.pair_pass("speed", |_, _, _| unimplemented!("Speed on the CPU"));
}
