//! Visual information fidelity at four scales, in libvmaf's fixed point.

pub(super) mod debug;
pub mod log2;

use super::sums::{SumRange, wide_sum};
use super::{
    DamageMap, Descriptor, Direction, Feature, Finalize, KeySpec, MapSums, MappedScale, Metric,
    Needs, OptionSpec, PlanBuilder, Sums, Unit, Values, position_or_push,
};
use crate::refusal::Checked;
use debug::DEBUG;

pub(super) const GAIN_LIMIT: OptionSpec =
    OptionSpec::number("vif_enhn_gain_limit", 100.0, 1.0, 100.0).suffixed("egl");
pub(super) const SKIP_SCALE0: OptionSpec =
    OptionSpec::flag("vif_skip_scale0", false).suffixed("ssclz");

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "vif",
    range: "0 to about 1",
    purpose: "Information that survives, at four scales; a part of the v0 models",
    options: &[DEBUG, GAIN_LIMIT, SKIP_SCALE0],
    min_side: 16,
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
    keys: &[
        KeySpec::new("integer_vif", Direction::Higher, Unit::Ratio),
        KeySpec::new("integer_vif_num", Direction::Neither, Unit::Score),
        KeySpec::new("integer_vif_den", Direction::Neither, Unit::Score),
    ],
    needs: |_| Needs::LUMA,
    plan,
};

pub const SCALES: usize = 4;
/// The most gain limits that share one run of the filters.
pub const LIMITS_PER_GROUP: usize = 2;

/// A scale's sums, of which the flat variance is a wide one. One numerator follows for each gain limit.
pub const FLAT_PIXELS: usize = 0;
pub const FLAT_VARIANCE: usize = 1;
pub const DENOMINATOR: usize = 3;
pub const NUMERATORS: usize = 4;

/// A cell's sums in a map: the flat variance, and the denominator less the first numerator.
pub const MAP_FLAT_VARIANCE: usize = 0;
pub const MAP_LOST: usize = 1;
/// Kernels score runs of four pixels together.
const MIN_MAP_SHIFT: u32 = 2;
/// Where the reference is flat, the distorted variance counts against 255² / 4, in 16 fractional bits.
const FLAT_VARIANCE_ONE: f64 = 16384.0;
const PEAK_SQUARED: f64 = 65025.0;

struct Instance {
    feature: Feature,
    scales: [SumRange; SCALES],
    numerator: usize,
}

pub struct Vif {
    pub groups: Vec<LimitGroup>,
    /// It is of the first group's first limit.
    pub map: MapSums,
    instances: Vec<Instance>,
}

/// Gain limits that are measured together, and each scale's sums for them.
#[derive(Clone)]
pub struct LimitGroup {
    pub gain_limits: Vec<f64>,
    pub scales: [SumRange; SCALES],
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let mut limits = Vec::new();
    let positions: Vec<_> = features
        .iter()
        .map(|feature| position_or_push(&mut limits, feature.number(&GAIN_LIMIT)))
        .collect();
    let groups: Vec<_> = limits
        .chunks(LIMITS_PER_GROUP)
        .map(|limits| LimitGroup {
            gain_limits: limits.to_vec(),
            scales: std::array::from_fn(|_| builder.sums(NUMERATORS + limits.len())),
        })
        .collect();
    let instances = features
        .iter()
        .zip(positions)
        .map(|(feature, position)| Instance {
            feature: feature.clone(),
            scales: groups[position / LIMITS_PER_GROUP].scales.clone(),
            numerator: NUMERATORS + position % LIMITS_PER_GROUP,
        });
    let picture = builder.format.size();
    let mapped = (0..SCALES).map(|scale| MappedScale {
        shifts: MIN_MAP_SHIFT..=u32::MAX,
        ..MappedScale::new(picture.map(|side| side >> scale), MAP_LOST + 1)
    });
    Ok(Metric::Vif(Vif {
        map: MapSums::new(builder, &features[0], mapped),
        instances: instances.collect(),
        groups,
    }))
}

impl Instance {
    /// The information that the distorted picture keeps at a scale, and that the reference has.
    fn information(&self, sums: &[u64], scale: usize) -> [f32; 2] {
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

impl Finalize for Vif {
    fn map(&self, sums: &[u64]) -> Option<DamageMap> {
        let instance = &self.instances[0];
        let first = usize::from(instance.feature.flag(&SKIP_SCALE0));
        self.map.draw(sums, |scale, _| {
            let [_, all] = instance.information(sums, scale);
            let weight = f64::from(scale >= first) / (SCALES - first) as f64 / f64::from(all);
            move |cell: &[u64]| {
                let flat_loss = cell[MAP_FLAT_VARIANCE] as f64 / FLAT_VARIANCE_ONE / PEAK_SQUARED;
                weight * (cell[MAP_LOST] as i64 as f64 / log2::LOG2_ONE + flat_loss)
            }
        })
    }

    fn score(&self, sums: &Sums, values: &mut Values) {
        for instance in &self.instances {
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
