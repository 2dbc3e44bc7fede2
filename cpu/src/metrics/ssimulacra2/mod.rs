//! Not yet written for the CPU.

use vmafcompare_core::metrics::ssimulacra2::Ssimulacra2;

use crate::metrics::Planner;

pub(super) fn plan(planner: &mut Planner, _metric: &Ssimulacra2) {
    planner.pair_pass("ssimulacra2", |_, _, _| {
        unimplemented!("Ssimulacra2 on the CPU")
    });
}
