//! The metrics' kernels. Each folder fills the sums of its namesake in the core crate.

mod adm;
mod blockiness;
mod blur;
mod border;
mod butteraugli;
mod cambi;
mod ciede;
mod cvvdp;
mod elementary;
mod float_adm;
mod float_ansnr;
mod float_rows;
mod float_vif;
mod integer_ssim;
mod light;
mod light_difference;
mod motion;
mod padded_plane;
mod pixels;
mod planner;
mod prescale;
mod psnr;
mod psnr_hvs;
mod siti;
mod sobel;
mod speed;
mod ssim;
mod ssimulacra2;
mod vif;
mod xpsnr;

use vmafcompare_core::metrics::{Metric, Plan};

use crate::simd::InstructionSet;
use planner::Planner;
pub(crate) use planner::{EarlierPair, Kernel, PairJob, Pass, ReferenceJob};

/// The passes that fill the sums of `plan`.
pub(crate) fn passes(set: InstructionSet, plan: &Plan) -> Vec<Pass> {
    let mut planner = Planner::new(set, plan.format);
    for planned in &plan.metrics {
        add_passes(&mut planner, &planned.metric);
    }
    planner.passes
}

fn add_passes(planner: &mut Planner, metric: &Metric) {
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
            .for_each(|metric| butteraugli::plan(planner, metric)),
        Metric::Cvvdp(variants) => variants
            .iter()
            .for_each(|metric| cvvdp::plan(planner, metric)),
        Metric::DeltaEItp(metric) => light_difference::plan_delta_e_itp(planner, metric),
        Metric::Pu21Psnr(metric) => light_difference::plan_pu21(planner, metric),
    }
}
