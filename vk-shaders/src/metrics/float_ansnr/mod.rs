//! The passes that sum the energies of ANSNR's signal and noise.

use vmafcompare_core::metrics::float_ansnr::Ansnr;

use super::Planner;
use super::band::plan_totals;
use super::level::Level;
use crate::error::Result;
use crate::gpu::spirv;

pub(super) fn plan(planner: &mut Planner, ansnr: &Ansnr) -> Result<()> {
    let level = Level::full_size(planner);
    plan_totals(
        planner,
        level,
        "float_ansnr",
        spirv!("metrics/float_ansnr/energy"),
        &[],
        level.ready,
        &ansnr.energies,
    )
}
