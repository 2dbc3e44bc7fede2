//! ADM in floating point. Back ends round and add as libvmaf does, since models magnify any error.

mod csf;
mod reciprocal;

use super::adm::geometry::{Geometry, SCALES};
use super::adm::norms::{Norms, Totals};
use super::adm::{
    self, CSF_DIAGONAL_SCALE, CSF_SCALE, DETAIL_WEIGHT, GAIN_LIMIT, MIN_VALUE, NOISE_WEIGHT,
    SKIP_SCALE0, VIEW_DISTANCE,
};
use super::sums::SumRange;
use super::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, OptionSpec, PlanBuilder,
    Sums, Unit, Values, position_or_push,
};
use crate::format::FrameFormat;
use crate::refusal::{Checked, require};
use csf::{CSF_MODE, given_weight};
pub use reciprocal::reciprocal_estimates;

const DEBUG: OptionSpec = adm::DEBUG.adding_bare_keys(&["adm"]);
const DISPLAY_HEIGHT: OptionSpec = adm::DISPLAY_HEIGHT.suffixed("rdf");
const BYPASS_MASKING: OptionSpec = OptionSpec::integer("adm_bypass_cm", 0, 0, 1).suffixed("bcm");
const HARMONIC_MEAN: OptionSpec = OptionSpec::flag("adm_adm3_apply_hm", false).suffixed("aah");
const POWER: OptionSpec = OptionSpec::number("adm_p_norm", 3.0, 1.0, 20.0).suffixed("apn");
const SKIP_AIM_SCALE: OptionSpec =
    OptionSpec::integer("adm_skip_aim_scale", -1, 0, 3).suffixed("sasc");

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "float_adm",
    range: "0 to about 1",
    purpose: "adm in floating point, for the vmaf_float models",
    options: &[
        DEBUG,
        GAIN_LIMIT,
        VIEW_DISTANCE,
        DISPLAY_HEIGHT,
        CSF_MODE,
        CSF_SCALE,
        CSF_DIAGONAL_SCALE,
        NOISE_WEIGHT,
        BYPASS_MASKING,
        POWER,
        HARMONIC_MEAN,
        DETAIL_WEIGHT,
        MIN_VALUE,
        SKIP_AIM_SCALE,
        SKIP_SCALE0,
        given_weight(0, 0),
        given_weight(0, 1),
        given_weight(0, 2),
        given_weight(0, 3),
        given_weight(1, 0),
        given_weight(1, 1),
        given_weight(1, 2),
        given_weight(1, 3),
    ],
    // Any smaller, and libvmaf's masking reads outside the last scale's bands.
    min_side: 17,
    model_inputs: &[
        ("VMAF_feature_adm2_score", "adm2"),
        ("VMAF_feature_aim_score", "aim"),
        ("VMAF_feature_adm3_score", "adm3"),
        ("VMAF_feature_adm_scale0_score", "adm_scale0"),
        ("VMAF_feature_adm_scale1_score", "adm_scale1"),
        ("VMAF_feature_adm_scale2_score", "adm_scale2"),
        ("VMAF_feature_adm_scale3_score", "adm_scale3"),
    ],
    keys: &[
        KeySpec::new("adm", Direction::Higher, Unit::Ratio),
        KeySpec::new("aim", Direction::Lower, Unit::Ratio),
        KeySpec::new("adm_num", Direction::Neither, Unit::Score),
        KeySpec::new("adm_den", Direction::Neither, Unit::Score),
    ],
    needs: |_| Needs::LUMA,
    plan,
};

pub const BANDS: usize = 3;
/// A scale's sums, one for each band of each kind. Each is the bits of an f32.
pub const ENERGY: usize = 0;
pub const RESTORED: usize = BANDS;
pub const ADDED: usize = 2 * BANDS;
pub const SUM_COUNT: usize = 3 * BANDS;
/// What a neighbour and the position itself add to a threshold: 1/30 and 1/15, in libvmaf's digits.
pub const MASK_SHARES: [f64; 2] = [0.0333333351, 0.0666666701];

/// What one scale's sums depend on.
#[derive(Clone, PartialEq)]
pub struct Settings {
    pub scale: usize,
    pub weights: [f32; BANDS],
    pub gain_limit: f64,
    pub masked: bool,
    pub power: f32,
}

struct Instance {
    feature: Feature,
    /// A scale that is skipped has none.
    sums: [Option<SumRange>; SCALES],
}

pub struct FloatAdm {
    pub scales: [Geometry; SCALES],
    /// Each distinct measurement of a scale, with its sums.
    pub measurements: Vec<(Settings, SumRange)>,
    instances: Vec<Instance>,
    format: FrameFormat,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let debugged = features
        .iter()
        .filter(|feature| feature.flag(&DEBUG))
        .count();
    require!(
        debugged <= 1,
        "only one set of options can have {}, because its key adm takes no suffix",
        DEBUG.name
    );
    let mut distinct = Vec::new();
    let mut positions = Vec::new();
    for feature in features {
        let weights = csf::weights(feature);
        positions.push(std::array::from_fn(|scale| {
            let settings = Settings {
                scale,
                weights: weights[scale],
                gain_limit: feature.number(&GAIN_LIMIT),
                masked: !feature.flag(&BYPASS_MASKING),
                power: feature.number(&POWER) as f32,
            };
            (scale > 0 || !feature.flag(&SKIP_SCALE0))
                .then(|| position_or_push(&mut distinct, settings))
        }));
    }
    let scales = Geometry::at_each_scale(builder.format);
    let measurements: Vec<_> = distinct
        .into_iter()
        .map(|settings| (settings, builder.sums(SUM_COUNT)))
        .collect();
    let instances = features
        .iter()
        .zip(positions)
        .map(|(feature, positions)| Instance {
            feature: feature.clone(),
            sums: positions.map(|position| Some(measurements[position?].1.clone())),
        });
    Ok(Metric::FloatAdm(Box::new(FloatAdm {
        instances: instances.collect(),
        scales,
        measurements,
        format: builder.format,
    })))
}

fn norms(feature: &Feature, geometry: &Geometry, sums: &[u64]) -> Norms {
    let root = |value: f32| value.powf(feature.number(&POWER).recip() as f32);
    let noise = root((f64::from(geometry.scored_area()) * feature.number(&NOISE_WEIGHT)) as f32);
    let norm = |kind: usize, floor: f32| {
        sums[kind..kind + BANDS]
            .iter()
            .map(|&bits| root(f32::from_bits(bits as u32)) + floor)
            .sum()
    };
    Norms {
        reference: norm(ENERGY, noise),
        restored: norm(RESTORED, noise),
        added: norm(ADDED, 0.0),
    }
}

impl Finalize for FloatAdm {
    fn score(&self, all_sums: &Sums, values: &mut Values) {
        for Instance { feature, sums } in &self.instances {
            let scales = std::array::from_fn(|scale| match &sums[scale] {
                Some(sums) => norms(feature, &self.scales[scale], sums.of(all_sums.pair)),
                None => Norms::SKIPPED,
            });
            let totals = Totals::new(scales, self.format);
            let aim = totals
                .aim(|scale| scale as f64 != feature.number(&SKIP_AIM_SCALE))
                .min(1.0);
            let adm3 = if feature.flag(&HARMONIC_MEAN) {
                2.0 * totals.adm2() * aim / (totals.adm2() + aim)
            } else {
                totals.blend(feature, aim)
            };
            totals.put(feature, "", aim, adm3, values);
        }
    }
}
