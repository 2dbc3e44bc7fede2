//! ADM in floating point. The kernels round and add as libvmaf does, since models magnify any error.

mod arithmetic;
mod passes;
mod sensitivity;

use anyhow::{Result, ensure};

use super::adm::geometry::{Geometry, SCALES};
use super::adm::norms::{Norms, Totals};
use super::adm::{
    self, CSF_DIAGONAL_SCALE, CSF_SCALE, DETAIL_WEIGHT, GAIN_LIMIT, MIN_VALUE, NOISE_WEIGHT,
    SKIP_SCALE0, VIEW_DISTANCE,
};
use super::sums::SumRange;
use super::{Extractor, Feature, Metric, OptionSpec, Planner, Sums, Values, position_or_push};
use crate::frame::FrameFormat;
use passes::{ADDED, BANDS, ENERGY, RESTORED, Settings};
use sensitivity::{CSF_MODE, given_weight};

const DEBUG: OptionSpec = adm::DEBUG.adding_bare_keys(&["adm"]);
const DISPLAY_HEIGHT: OptionSpec = adm::DISPLAY_HEIGHT.suffixed("rdf");
const BYPASS_MASKING: OptionSpec = OptionSpec::integer("adm_bypass_cm", 0, 0, 1).suffixed("bcm");
const HARMONIC_MEAN: OptionSpec = OptionSpec::flag("adm_adm3_apply_hm", false).suffixed("aah");
const POWER: OptionSpec = OptionSpec::number("adm_p_norm", 3.0, 1.0, 20.0).suffixed("apn");
const SKIP_AIM_SCALE: OptionSpec =
    OptionSpec::integer("adm_skip_aim_scale", -1, 0, 3).suffixed("sasc");

pub(super) static EXTRACTOR: Extractor = Extractor {
    name: "float_adm",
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
    smallest_side: 17,
    model_inputs: &[
        ("VMAF_feature_adm2_score", "adm2"),
        ("VMAF_feature_aim_score", "aim"),
        ("VMAF_feature_adm3_score", "adm3"),
        ("VMAF_feature_adm_scale0_score", "adm_scale0"),
        ("VMAF_feature_adm_scale1_score", "adm_scale1"),
        ("VMAF_feature_adm_scale2_score", "adm_scale2"),
        ("VMAF_feature_adm_scale3_score", "adm_scale3"),
    ],
    needs_chroma: |_| false,
    plan,
};

struct Instance {
    feature: Feature,
    /// A scale that is skipped has none.
    sums: [Option<SumRange>; SCALES],
}

struct FloatAdm {
    instances: Vec<Instance>,
    scales: [Geometry; SCALES],
    format: FrameFormat,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let debugged = features
        .iter()
        .filter(|feature| feature.flag(&DEBUG))
        .count();
    ensure!(
        debugged <= 1,
        "only one set of options can have {}, because its key adm takes no suffix",
        DEBUG.name
    );
    let (mut distinct, mut positions) = (Vec::new(), Vec::new());
    for feature in features {
        let weights = sensitivity::weights(feature);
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
    let scales = Geometry::at_each_scale(planner.format);
    let sums = passes::plan_scales(planner, &scales, &distinct)?;
    let instances = features
        .iter()
        .zip(positions)
        .map(|(feature, positions)| Instance {
            feature: feature.clone(),
            sums: positions.map(|position| Some(sums[position?].clone())),
        });
    Ok(Box::new(FloatAdm {
        instances: instances.collect(),
        scales,
        format: planner.format,
    }))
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

impl Metric for FloatAdm {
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
            let adm3 = match feature.flag(&HARMONIC_MEAN) {
                true => 2.0 * totals.adm2() * aim / (totals.adm2() + aim),
                false => totals.blend(feature, aim),
            };
            totals.put(feature, "", aim, adm3, values);
        }
    }
}
