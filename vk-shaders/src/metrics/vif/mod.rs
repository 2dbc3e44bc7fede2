//! Visual information fidelity at four scales, in libvmaf's fixed point.

pub(super) mod debug;
mod log2;
mod passes;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod twins;

use anyhow::Result;

use super::gain_limit::GainLimit;
use super::sums::{SumRange, wide_sum};
use super::{Extractor, Feature, Metric, OptionSpec, Planner, Sums, Values, position_or_push};
use crate::gpu::spirv;
use debug::DEBUG;
use passes::{LIMITS_PER_PASS, SCALES};

pub(super) const GAIN_LIMIT: OptionSpec =
    OptionSpec::number("vif_enhn_gain_limit", 100.0, 1.0, 100.0).suffixed("egl");
pub(super) const SKIP_SCALE0: OptionSpec =
    OptionSpec::flag("vif_skip_scale0", false).suffixed("ssclz");

pub(super) static EXTRACTOR: Extractor = Extractor {
    name: "vif",
    options: &[DEBUG, GAIN_LIMIT, SKIP_SCALE0],
    smallest_side: 16,
    model_inputs: &[
        (
            "VMAF_integer_feature_vif_scale0_score",
            "integer_vif_scale0",
        ),
        (
            "VMAF_integer_feature_vif_scale1_score",
            "integer_vif_scale1",
        ),
        (
            "VMAF_integer_feature_vif_scale2_score",
            "integer_vif_scale2",
        ),
        (
            "VMAF_integer_feature_vif_scale3_score",
            "integer_vif_scale3",
        ),
    ],
    needs_chroma: |_| false,
    plan,
};

/// A scale's sums, as in score.glsl. One numerator follows for each gain limit.
const FLAT_PIXELS: usize = 0;
const FLAT_VARIANCE: usize = 1;
const DENOMINATOR: usize = 3;
const NUMERATORS: usize = 4;

struct Instance {
    feature: Feature,
    scales: Vec<SumRange>,
    numerator: usize,
}

struct Vif(Vec<Instance>);

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let mut limits = Vec::new();
    let positions: Vec<_> = features
        .iter()
        .map(|feature| position_or_push(&mut limits, GainLimit::new(feature.number(&GAIN_LIMIT))))
        .collect();
    let table = planner.constants(&log2::table())?;
    let matrix_kernel = planner
        .device
        .multiplies_byte_matrices()
        .then_some(spirv!("metrics/vif/matrix"));
    let chains = limits
        .chunks(LIMITS_PER_PASS)
        .map(|limits| passes::plan_scales(planner, matrix_kernel, table, limits));
    let chains = chains.collect::<Result<Vec<_>>>()?;
    let instances = features
        .iter()
        .zip(positions)
        .map(|(feature, position)| Instance {
            feature: feature.clone(),
            scales: chains[position / LIMITS_PER_PASS].clone(),
            numerator: NUMERATORS + position % LIMITS_PER_PASS,
        });
    Ok(Box::new(Vif(instances.collect())))
}

impl Instance {
    /// The information that the distorted picture keeps at a scale, and that the reference has.
    fn information(&self, sums: &[u64], scale: usize) -> [f32; 2] {
        /// Where the reference is flat, the distorted variance counts against 255² / 4, in 16 fractional bits.
        const FLAT_VARIANCE_ONE: f64 = 16384.0;
        const PEAK_SQUARED: f64 = 65025.0;
        let sums = self.scales[scale].of(sums);
        let flat_pixels = sums[FLAT_PIXELS] as f64;
        let flat_loss = wide_sum(&sums[FLAT_VARIANCE..]) / FLAT_VARIANCE_ONE / PEAK_SQUARED;
        let kept = sums[self.numerator] as f64 / log2::LOG2_ONE + (flat_pixels - flat_loss);
        [
            kept as f32,
            (sums[DENOMINATOR] as f64 / log2::LOG2_ONE + flat_pixels) as f32,
        ]
    }
}

impl Metric for Vif {
    fn score(&self, sums: &Sums, values: &mut Values) {
        for instance in &self.0 {
            let feature = &instance.feature;
            let first = usize::from(feature.flag(&SKIP_SCALE0));
            let scales: [_; SCALES] = std::array::from_fn(|scale| {
                (scale >= first).then(|| instance.information(sums.pair, scale))
            });
            for (scale, information) in scales.iter().enumerate() {
                values.put(
                    feature,
                    format_args!("integer_vif_scale{scale}"),
                    information.map_or(0.0, |[kept, all]| kept / all),
                );
            }
            if feature.flag(&DEBUG) {
                debug::put_terms(
                    feature,
                    "integer_",
                    &scales.map(|terms| Some(terms?.map(f64::from))),
                    values,
                );
            }
        }
    }
}
