//! Not yet written for the CPU.

use vmafcompare_core::metrics::cambi::Cambi;

use crate::metrics::Planner;

pub(super) fn plan(planner: &mut Planner, _metric: &Cambi) {
    planner.pair_pass("cambi", |_, _, _| unimplemented!("Cambi on the CPU"));
}
