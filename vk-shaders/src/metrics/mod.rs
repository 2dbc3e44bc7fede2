//! The metrics. Each has a folder with its options, passes, closing arithmetic and GLSL.

mod adm;
mod band;
mod cambi;
mod ciede;
mod depth;
mod feature;
mod float_adm;
mod float_ansnr;
mod float_vif;
mod gain_limit;
mod gaussian;
mod integer_ssim;
mod level;
mod motion;
mod options;
mod planner;
mod prescale;
mod probe;
mod psnr;
mod psnr_hvs;
mod speed;
mod ssim;
mod ssimulacra2;
mod sums;
mod vif;
mod wide;

use anyhow::{Context, Result};

pub use feature::Feature;
use options::OptionSpec;
pub(crate) use planner::{Planner, Schedule, Scope};
pub use psnr::apsnr;
pub(crate) use sums::{Sums, Values};

/// The registry: a new metric is a folder and a line here.
static EXTRACTORS: &[&Extractor] = &[
    &adm::EXTRACTOR,
    &float_adm::EXTRACTOR,
    &motion::INTEGER,
    &motion::FLOAT,
    &vif::EXTRACTOR,
    &psnr::EXTRACTOR,
    &psnr::FLOAT,
    &psnr::MOMENT,
    &integer_ssim::EXTRACTOR,
    &ssim::SINGLE_SCALE,
    &ssim::MULTI_SCALE,
    &cambi::EXTRACTOR,
    &speed::CHROMA,
    &speed::TEMPORAL,
    &float_vif::EXTRACTOR,
    &float_ansnr::EXTRACTOR,
    &psnr_hvs::EXTRACTOR,
    &ciede::EXTRACTOR,
    &ssimulacra2::EXTRACTOR,
];

type PlanPasses = fn(&mut Planner, &[Feature]) -> Result<Box<dyn Metric>>;

/// What libvmaf calls a feature extractor.
struct Extractor {
    name: &'static str,
    options: &'static [OptionSpec],
    /// The smallest width and height at which libvmaf's result is defined.
    smallest_side: u32,
    /// Values that a model may use: its name for each, and the key before any option suffix.
    model_inputs: &'static [(&'static str, &'static str)],
    needs_chroma: fn(&Feature) -> bool,
    /// Gets all the option sets that were asked for at once, so that they share their work.
    plan: PlanPasses,
}

/// The host's part of a planned extractor.
pub(crate) trait Metric: Send + Sync {
    /// Puts a pair's values: always the same ones, in the same order.
    fn score(&self, sums: &Sums, values: &mut Values);

    /// The last reference frame whose sums `score` reads for reference frame `index`.
    fn last_reference_needed(&self, index: u64) -> u64 {
        index
    }

    /// Puts the values of a whole run, from the totals of its `pairs` pairs' sums.
    fn aggregate(&self, _totals: &[u128], _pairs: u64, _values: &mut Values) {}
}

pub(crate) fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Vec<Box<dyn Metric>>> {
    let mut metrics = Vec::new();
    for extractor in EXTRACTORS {
        let asked: Vec<_> = features
            .iter()
            .filter(|feature| feature.name() == extractor.name)
            .cloned()
            .collect();
        if !asked.is_empty() {
            metrics.push((extractor.plan)(planner, &asked).context(extractor.name)?);
        }
    }
    Ok(metrics)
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
