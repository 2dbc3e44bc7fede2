//! Not yet written for the CPU.

use vmafcompare_core::metrics::ciede::Ciede;

use crate::metrics::Planner;

pub(super) fn plan(planner: &mut Planner, _metric: &Ciede) {
    planner.pair_pass("ciede", |_, _, _| unimplemented!("Ciede on the CPU"));
}
