//! Not yet written for the CPU.

use vmafcompare_core::metrics::adm::Adm;

use crate::metrics::Planner;

pub(super) fn plan(planner: &mut Planner, _metric: &Adm) {
    planner.pair_pass("adm", |_, _, _| unimplemented!("Adm on the CPU"));
}
