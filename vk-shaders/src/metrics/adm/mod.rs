//! ADM: the loss of detail (`adm2`), additive impairments (`aim`), and their blend (`adm3`).

mod geometry;
mod passes;
mod sensitivity;
#[cfg(test)]
mod tests;

use anyhow::Result;

use super::real::GainLimit;
use super::sums::SumRange;
use super::{Extractor, Feature, Metric, OptionSpec, Planner, Sums, Values, position_or_push};
use geometry::{Geometry, SCALES};
use passes::{ADDED, ENERGY, RESTORED, Settings, VARIANT_SUMS};
use sensitivity::Sensitivity;

const DEBUG: OptionSpec = OptionSpec::flag("debug", false);
const CSF_SCALE: OptionSpec = OptionSpec::number("adm_csf_scale", 1.0, 0.0, 50.0).suffixed("scf");
const CSF_DIAGONAL_SCALE: OptionSpec = OptionSpec::number("adm_csf_diag_scale", 1.0, 0.0, 50.0).suffixed("scfd");
const DETAIL_WEIGHT: OptionSpec = OptionSpec::number("adm_dlm_weight", 0.5, 0.0, 1.0).suffixed("dlmw");
const GAIN_LIMIT: OptionSpec = OptionSpec::number("adm_enhn_gain_limit", 100.0, 1.0, 100.0).suffixed("egl");
const VIEW_DISTANCE: OptionSpec = OptionSpec::number("adm_norm_view_dist", 3.0, 0.75, 24.0).suffixed("nvd");
const DISPLAY_HEIGHT: OptionSpec = OptionSpec::integer("adm_ref_display_height", 1080, 1, 4320).suffixed("rdh");
const CSF_MODE: OptionSpec = OptionSpec::integer("adm_csf_mode", 0, 0, 3).suffixed("csf");
const NOISE_WEIGHT: OptionSpec = OptionSpec::number("adm_noise_weight", 0.03125, 0.0, 1500.0).suffixed("nw");
const SKIP_AIM: OptionSpec = OptionSpec::flag("adm_skip_aim", false);
const SKIP_SCALE0: OptionSpec = OptionSpec::flag("adm_skip_scale0", false).suffixed("ssz");
const MIN_VALUE: OptionSpec = OptionSpec::number("adm_min_val", 0.0, 0.0, 1.0).suffixed("min");

pub(super) static EXTRACTOR: Extractor = Extractor {
    name: "adm",
    options: &[
        DEBUG,
        CSF_SCALE,
        CSF_DIAGONAL_SCALE,
        DETAIL_WEIGHT,
        GAIN_LIMIT,
        VIEW_DISTANCE,
        DISPLAY_HEIGHT,
        CSF_MODE,
        NOISE_WEIGHT,
        SKIP_AIM,
        SKIP_SCALE0,
        MIN_VALUE,
    ],
    // Any smaller, and libvmaf's last transform reads outside its picture.
    smallest_side: 33,
    model_inputs: &[
        ("VMAF_integer_feature_adm2_score", "integer_adm2"),
        ("VMAF_integer_feature_aim_score", "integer_aim"),
        ("VMAF_integer_feature_adm3_score", "integer_adm3"),
        ("integer_adm_scale0", "integer_adm_scale0"),
        ("integer_adm_scale1", "integer_adm_scale1"),
        ("integer_adm_scale2", "integer_adm_scale2"),
        ("integer_adm_scale3", "integer_adm_scale3"),
    ],
    needs_chroma: |_| false,
    plan,
};

/// Totals below this, for a 1080p picture, count as zero.
const NEGLIGIBLE: f64 = 1e-10;

struct Instance {
    feature: Feature,
    weights: [[f32; 3]; SCALES],
    variant: usize,
}

struct Adm {
    instances: Vec<Instance>,
    scales: [Geometry; SCALES],
    sums: Vec<SumRange>,
    negligible: f64,
}

/// The cube norms of one scale, added over its bands.
#[derive(Clone, Copy)]
struct Norms {
    reference: f32,
    restored: f32,
    added: f32,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let (mut instances, mut variants) = (Vec::new(), Vec::new());
    for feature in features {
        let Sensitivity { weights, fixed } = Sensitivity::new(feature)?;
        let settings = Settings { limit: GainLimit::new(feature.number(&GAIN_LIMIT)), weights: fixed };
        instances.push(Instance {
            feature: feature.clone(),
            weights,
            variant: position_or_push(&mut variants, settings),
        });
    }
    let scales = Geometry::at_each_scale(planner.shape);
    let sums = passes::plan_scales(planner, &scales, &variants)?;
    let negligible = NEGLIGIBLE * planner.shape.pixels() as f64 / (1920.0 * 1080.0);
    Ok(Box::new(Adm { instances, scales, sums, negligible }))
}

impl Instance {
    fn norms(&self, geometry: &Geometry, sums: &[u64]) -> Norms {
        if geometry.scale == 0 && self.feature.flag(&SKIP_SCALE0) {
            return Norms { reference: NEGLIGIBLE as f32, restored: 0.0, added: 0.0 };
        }
        // `cbrt` would round differently.
        let cube_root = |value: f64| (value as f32).powf(1.0 / 3.0);
        let noise = cube_root(f64::from(geometry.scored_area()) * self.feature.number(&NOISE_WEIGHT));
        let norm = |cubes: &dyn Fn(usize) -> f64, floor: f32| (0..3).map(|band| cube_root(cubes(band)) + floor).sum();
        let energy = |band: usize| {
            sums[ENERGY + band] as f64
                * geometry.energy_unit()
                * f64::from(self.weights[geometry.scale][band]).powf(3.0)
        };
        let masked = |kind: usize, band: usize| {
            let sum = sums[kind + self.variant * VARIANT_SUMS + band] as i64;
            // Coarse scales reach f32 in one rounding, scale 0 in two.
            (if geometry.scale == 0 { sum as f64 } else { f64::from(sum as f32) }) * geometry.masked_unit(band)
        };
        Norms {
            reference: norm(&energy, noise),
            restored: norm(&|band| masked(RESTORED, band), noise),
            added: if self.feature.flag(&SKIP_AIM) { 0.0 } else { norm(&|band| masked(ADDED, band), 0.0) },
        }
    }
}

impl Metric for Adm {
    fn score(&self, sums: &Sums, values: &mut Values) {
        for instance in &self.instances {
            let feature = &instance.feature;
            let scales: [_; SCALES] =
                std::array::from_fn(|scale| instance.norms(&self.scales[scale], self.sums[scale].of(sums.pair)));
            let total = |part: fn(&Norms) -> f32| scales.iter().map(|norms| f64::from(part(norms))).sum::<f64>();
            let significant = |total: f64| if total < self.negligible { 0.0 } else { total };
            let (restored, reference) =
                (significant(total(|norms| norms.restored)), significant(total(|norms| norms.reference)));
            let (adm2, aim) = if reference == 0.0 {
                (1.0, 0.0)
            } else {
                (restored / reference, total(|norms| norms.added) / reference)
            };
            let weight = feature.number(&DETAIL_WEIGHT);
            values.put(feature, "integer_adm2", adm2);
            values.put(feature, "integer_aim", aim);
            values.put(
                feature,
                "integer_adm3",
                (adm2 * weight + (1.0 - aim) * (1.0 - weight)).max(feature.number(&MIN_VALUE)),
            );
            for (scale, norms) in scales.iter().enumerate() {
                values.put(
                    feature,
                    format_args!("integer_adm_scale{scale}"),
                    f64::from(norms.restored) / f64::from(norms.reference),
                );
            }
            if !feature.flag(&DEBUG) {
                continue;
            }
            values.put(feature, "integer_adm", adm2);
            values.put(feature, "integer_adm_num", restored);
            values.put(feature, "integer_adm_den", reference);
            for (scale, norms) in scales.iter().enumerate() {
                values.put(feature, format_args!("integer_adm_num_scale{scale}"), norms.restored);
                values.put(feature, format_args!("integer_adm_den_scale{scale}"), norms.reference);
            }
        }
    }
}
