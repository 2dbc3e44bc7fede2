//! The metrics' kernels. Each folder has the passes and GLSL that fill the sums of its namesake in the core crate.

mod adm;
mod band;
mod blockiness;
mod blur;
mod butteraugli;
mod cambi;
mod ciede;
mod colour_planes;
mod cvvdp;
mod float_adm;
mod float_ansnr;
mod float_float;
mod float_vif;
mod gain_limit;
mod integer_ssim;
mod level;
mod light_difference;
mod map;
mod motion;
#[cfg(test)]
mod patches;
mod planner;
mod probe;
mod psnr;
mod psnr_hvs;
mod siti;
mod speed;
mod ssim;
mod ssimulacra2;
mod vif;
mod xpsnr;

use std::sync::Arc;

use vmafcompare_core::metrics::{Metric, Plan};

use crate::error::Result;
use crate::gpu::Device;
#[cfg(test)]
pub(crate) use patches::patches;
use planner::Planner;
pub(crate) use planner::{Schedule, Scope};

/// Compiles the passes that fill the sums of `plan`.
pub(crate) fn compile(device: &Arc<Device>, plan: &Plan) -> Result<Schedule> {
    let mut planner = Planner::new(device, plan);
    for planned in &plan.metrics {
        planner.metric = planned.name;
        add_passes(&mut planner, &planned.metric).map_err(|cause| cause.in_metric(planned.name))?;
    }
    planner.finish()
}

fn add_passes(planner: &mut Planner, metric: &Metric) -> Result<()> {
    match metric {
        Metric::Adm(metric) => adm::plan(planner, metric),
        Metric::FloatAdm(metric) => float_adm::plan(planner, metric),
        Metric::Motion(metric) => motion::plan_integer(planner, metric),
        Metric::FloatMotion(metric) => motion::plan_float(planner, metric),
        Metric::Vif(metric) => vif::plan(planner, metric),
        Metric::Psnr(metric) => psnr::plan(planner, metric),
        Metric::FloatPsnr(metric) => psnr::plan_float(planner, metric),
        Metric::Moments(metric) => psnr::plan_moments(planner, metric),
        Metric::IntegerSsim(metric) => integer_ssim::plan(planner, metric),
        Metric::Ssim(metric) => ssim::plan_single_scale(planner, metric),
        Metric::MsSsim(metric) => ssim::plan_multi_scale(planner, metric),
        Metric::Cambi(metric) => cambi::plan(planner, metric),
        Metric::Speed(metric) => speed::plan(planner, metric),
        Metric::FloatVif(metric) => float_vif::plan(planner, metric),
        Metric::Ansnr(metric) => float_ansnr::plan(planner, metric),
        Metric::PsnrHvs(metric) => psnr_hvs::plan(planner, metric),
        Metric::Ciede(metric) => ciede::plan(planner, metric),
        Metric::Ssimulacra2(metric) => ssimulacra2::plan(planner, metric),
        Metric::Siti(metric) => siti::plan(planner, metric),
        Metric::Blockiness(metric) => blockiness::plan(planner, metric),
        Metric::Blur(metric) => blur::plan(planner, metric),
        Metric::Xpsnr(metric) => xpsnr::plan(planner, metric),
        Metric::Butteraugli(variants) => variants
            .iter()
            .try_for_each(|metric| butteraugli::plan(planner, metric)),
        Metric::Cvvdp(variants) => variants
            .iter()
            .try_for_each(|metric| cvvdp::plan(planner, metric)),
        Metric::DeltaEItp(metric) => light_difference::plan_delta_e_itp(planner, metric),
        Metric::Pu21Psnr(metric) => light_difference::plan_pu21(planner, metric),
    }
}
