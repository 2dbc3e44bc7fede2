//! Not yet written for the CPU.

use vmafcompare_core::metrics::float_adm::FloatAdm;

use crate::metrics::Planner;

pub(super) fn plan(planner: &mut Planner, _metric: &FloatAdm) {
    planner.pair_pass("float_adm", |_, _, _| unimplemented!("FloatAdm on the CPU"));
}
