//! The metrics. Each has a folder with its descriptor, the layout of its raw sums, the tables and geometry that
//! back ends need to fill those, and the closing arithmetic that turns them into values.
//!
//! [`Feature`]s and a format make a [`Plan`]. A back end fills the plan's sums, and a [`FeatureCollector`] makes
//! a value for each [`Key`] of them.

pub mod adm;
pub mod aggregate;
mod average;
pub mod blockiness;
pub mod blur;
pub mod butteraugli;
pub mod cambi;
pub mod ciede;
mod collector;
pub mod cvvdp;
pub mod delta_e_itp;
pub mod depth;
mod descriptor;
mod error;
mod feature;
pub mod float_adm;
pub mod float_ansnr;
pub mod float_vif;
pub(crate) mod frame_rate;
pub mod gaussian;
pub mod integer_ssim;
mod key;
pub mod map;
pub mod motion;
mod options;
mod plan;
pub mod prescale;
pub mod psnr;
pub mod psnr_hvs;
pub mod pu21;
pub mod siti;
pub mod speed;
pub mod ssim;
pub mod ssimulacra2;
pub mod sums;
#[cfg(test)]
mod tests;
pub mod vif;
mod window;
pub mod xpsnr;

pub use average::Average;
pub use collector::FeatureCollector;
use descriptor::Descriptor;
pub use descriptor::Needs;
pub use error::MetricError;
pub use feature::{Feature, Overview};
pub(crate) use key::DEVIATION_SUFFIX;
use key::KeySpec;
pub use key::{Direction, Key, Pooling, Unit};
use map::{DamageMap, MapSums, MappedScale};
use options::OptionSpec;
use plan::PlanBuilder;
pub use plan::{Plan, PlannedMetric};
use sums::{Sums, Values};
pub use window::FrameWindow;

/// The registry: a new metric is a folder, a line here and a variant of [`Metric`].
static DESCRIPTORS: &[&Descriptor] = &[
    &adm::DESCRIPTOR,
    &float_adm::DESCRIPTOR,
    &motion::INTEGER,
    &motion::FLOAT,
    &vif::DESCRIPTOR,
    &psnr::DESCRIPTOR,
    &psnr::FLOAT,
    &psnr::MOMENT,
    &integer_ssim::DESCRIPTOR,
    &ssim::SINGLE_SCALE,
    &ssim::MULTI_SCALE,
    &cambi::DESCRIPTOR,
    &speed::CHROMA,
    &speed::TEMPORAL,
    &float_vif::DESCRIPTOR,
    &float_ansnr::DESCRIPTOR,
    &psnr_hvs::DESCRIPTOR,
    &ciede::DESCRIPTOR,
    &ssimulacra2::DESCRIPTOR,
    &siti::DESCRIPTOR,
    &blockiness::DESCRIPTOR,
    &blur::DESCRIPTOR,
    &xpsnr::DESCRIPTOR,
    &butteraugli::DESCRIPTOR,
    &cvvdp::DESCRIPTOR,
    &delta_e_itp::DESCRIPTOR,
    &pu21::DESCRIPTOR,
];

/// A metric fitted to a format and its options: what a back end must measure, and where the sums go.
pub enum Metric {
    Adm(Box<adm::Adm>),
    FloatAdm(Box<float_adm::FloatAdm>),
    Motion(motion::Motion),
    FloatMotion(motion::FloatMotion),
    Vif(vif::Vif),
    Psnr(psnr::Psnr),
    FloatPsnr(psnr::FloatPsnr),
    Moments(psnr::Moments),
    IntegerSsim(integer_ssim::IntegerSsim),
    Ssim(ssim::Ssim),
    MsSsim(ssim::MsSsim),
    Cambi(cambi::Cambi),
    Speed(speed::Speed),
    FloatVif(float_vif::FloatVif),
    Ansnr(float_ansnr::Ansnr),
    PsnrHvs(psnr_hvs::PsnrHvs),
    Ciede(ciede::Ciede),
    Ssimulacra2(ssimulacra2::Ssimulacra2),
    Siti(siti::Siti),
    Blockiness(blockiness::Blockiness),
    Blur(blur::Blur),
    Xpsnr(xpsnr::Xpsnr),
    Butteraugli(Vec<butteraugli::Butteraugli>),
    Cvvdp(Vec<cvvdp::Cvvdp>),
    DeltaEItp(delta_e_itp::DeltaEItp),
    Pu21Psnr(pu21::Pu21Psnr),
}

impl Metric {
    fn finalizer(&self) -> &(dyn Finalize + 'static) {
        match self {
            Self::Adm(metric) => metric.as_ref(),
            Self::FloatAdm(metric) => metric.as_ref(),
            Self::Motion(metric) => metric,
            Self::FloatMotion(metric) => metric,
            Self::Vif(metric) => metric,
            Self::Psnr(metric) => metric,
            Self::FloatPsnr(metric) => metric,
            Self::Moments(metric) => metric,
            Self::IntegerSsim(metric) => metric,
            Self::Ssim(metric) => metric,
            Self::MsSsim(metric) => metric,
            Self::Cambi(metric) => metric,
            Self::Speed(metric) => metric,
            Self::FloatVif(metric) => metric,
            Self::Ansnr(metric) => metric,
            Self::PsnrHvs(metric) => metric,
            Self::Ciede(metric) => metric,
            Self::Ssimulacra2(metric) => metric,
            Self::Siti(metric) => metric,
            Self::Blockiness(metric) => metric,
            Self::Blur(metric) => metric,
            Self::Xpsnr(metric) => metric,
            Self::Butteraugli(metric) => metric,
            Self::Cvvdp(metric) => metric,
            Self::DeltaEItp(metric) => metric,
            Self::Pu21Psnr(metric) => metric,
        }
    }
}

/// A metric's closing arithmetic.
trait Finalize {
    /// Puts a pair's values: always the same ones, in the same order.
    fn score(&self, sums: &Sums, values: &mut Values);

    /// Puts the values of a whole run, from the totals of its `pairs` pairs' sums.
    fn aggregate(&self, _totals: &[u128], _pairs: u64, _values: &mut Values) {}

    /// Where a pair's damage lies, if a map was asked for.
    fn map(&self, _sums: &[u64]) -> Option<DamageMap> {
        None
    }

    /// Says why the values may mislead at the planned format.
    fn caveat(&self) -> Option<&'static str> {
        None
    }
}

/// Sets of options that share no work.
impl<T: Finalize> Finalize for Vec<T> {
    fn score(&self, sums: &Sums, values: &mut Values) {
        for variant in self {
            variant.score(sums, values);
        }
    }

    fn map(&self, sums: &[u64]) -> Option<DamageMap> {
        self.iter().find_map(|variant| variant.map(sums))
    }
}

fn decibels(ratio: f64) -> f64 {
    10.0 * ratio.log10()
}

/// The position of `item` in `distinct`, which gains it if it is new.
fn position_or_push<T: PartialEq>(distinct: &mut Vec<T>, item: T) -> usize {
    distinct
        .iter()
        .position(|known| *known == item)
        .unwrap_or_else(|| {
            distinct.push(item);
            distinct.len() - 1
        })
}
