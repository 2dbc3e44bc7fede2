//! Not yet written for the CPU.

use vmafcompare_core::metrics::float_ansnr::Ansnr;

use crate::metrics::Planner;

pub(super) fn plan(planner: &mut Planner, _metric: &Ansnr) {
    planner.pair_pass("float_ansnr", |_, _, _| unimplemented!("Ansnr on the CPU"));
}
