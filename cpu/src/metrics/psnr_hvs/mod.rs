//! Not yet written for the CPU.

use vmafcompare_core::metrics::psnr_hvs::PsnrHvs;

use crate::metrics::Planner;

pub(super) fn plan(planner: &mut Planner, _metric: &PsnrHvs) {
    planner.pair_pass("psnr_hvs", |_, _, _| unimplemented!("PsnrHvs on the CPU"));
}
