//! ADM: the loss of detail (`adm2`), additive impairments (`aim`), and their blend (`adm3`).

pub(super) mod csf;
pub mod geometry;
pub(super) mod norms;

use super::sums::SumRange;
use super::{
    DamageMap, Descriptor, Direction, Feature, Finalize, KeySpec, MapSums, MappedScale, Metric,
    Needs, OptionSpec, PlanBuilder, Sums, Unit, Values, position_or_push,
};
use crate::format::FrameFormat;
use crate::refusal::Checked;
use csf::CsfWeights;
use geometry::{Geometry, SCALES};
use norms::{Norms, Totals};

pub(super) const DEBUG: OptionSpec = OptionSpec::flag("debug", false);
pub(super) const CSF_SCALE: OptionSpec =
    OptionSpec::number("adm_csf_scale", 1.0, 0.0, 50.0).suffixed("scf");
pub(super) const CSF_DIAGONAL_SCALE: OptionSpec =
    OptionSpec::number("adm_csf_diag_scale", 1.0, 0.0, 50.0).suffixed("scfd");
pub(super) const DETAIL_WEIGHT: OptionSpec =
    OptionSpec::number("adm_dlm_weight", 0.5, 0.0, 1.0).suffixed("dlmw");
pub(super) const GAIN_LIMIT: OptionSpec =
    OptionSpec::number("adm_enhn_gain_limit", 100.0, 1.0, 100.0).suffixed("egl");
pub(super) const VIEW_DISTANCE: OptionSpec =
    OptionSpec::number("adm_norm_view_dist", 3.0, 0.75, 24.0).suffixed("nvd");
pub(super) const DISPLAY_HEIGHT: OptionSpec =
    OptionSpec::integer("adm_ref_display_height", 1080, 1, 4320).suffixed("rdh");
const CSF_MODE: OptionSpec = OptionSpec::integer("adm_csf_mode", 0, 0, 3).suffixed("csf");
pub(super) const NOISE_WEIGHT: OptionSpec =
    OptionSpec::number("adm_noise_weight", 0.03125, 0.0, 1500.0).suffixed("nw");
const SKIP_AIM: OptionSpec = OptionSpec::flag("adm_skip_aim", false);
pub(super) const SKIP_SCALE0: OptionSpec =
    OptionSpec::flag("adm_skip_scale0", false).suffixed("ssz");
pub(super) const MIN_VALUE: OptionSpec =
    OptionSpec::number("adm_min_val", 0.0, 0.0, 1.0).suffixed("min");

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "adm",
    range: "0 to about 1",
    purpose: "Loss of detail; a part of every VMAF model",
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
    min_side: 33,
    model_inputs: &[
        ("VMAF_integer_feature_adm2_score", "integer_adm2"),
        ("VMAF_integer_feature_aim_score", "integer_aim"),
        ("VMAF_integer_feature_adm3_score", "integer_adm3"),
        ("integer_adm_scale0", "integer_adm_scale0"),
        ("integer_adm_scale1", "integer_adm_scale1"),
        ("integer_adm_scale2", "integer_adm_scale2"),
        ("integer_adm_scale3", "integer_adm_scale3"),
    ],
    keys: &[
        KeySpec::new("integer_adm", Direction::Higher, Unit::Ratio),
        KeySpec::new("integer_aim", Direction::Lower, Unit::Ratio),
        KeySpec::new("integer_adm_num", Direction::Neither, Unit::Score),
        KeySpec::new("integer_adm_den", Direction::Neither, Unit::Score),
    ],
    needs: |_| Needs::LUMA,
    plan,
};

/// A scale's sums, three bands each: the reference's energy, then two for each variant.
pub const ENERGY: usize = 0;
pub const RESTORED: usize = 3;
pub const ADDED: usize = 6;
pub const VARIANT_SUMS: usize = 6;

/// The options that the sums depend on. All variants share the transform.
#[derive(PartialEq)]
pub struct Variant {
    pub gain_limit: f64,
    /// The fixed-point CSF weight of each band at each scale.
    pub weights: [[u32; 3]; SCALES],
}

struct Instance {
    feature: Feature,
    /// A scale that is skipped has none.
    units: [Option<Units>; SCALES],
    variant: usize,
}

/// What turns one scale's sums into norms.
struct Units {
    noise_floor: f32,
    energy: f64,
    cubed_weights: [f64; 3],
    masked: [f64; 3],
}

pub struct Adm {
    pub scales: [Geometry; SCALES],
    pub variants: Vec<Variant>,
    pub sums: [SumRange; SCALES],
    /// A cell has the energy and the first variant's restored detail, before their rows are rounded.
    pub map: MapSums,
    instances: Vec<Instance>,
    format: FrameFormat,
}

/// libvmaf divides by multiplying with 2^30 / i, rounded down.
pub fn reciprocals() -> Vec<u32> {
    (0..=1 << 15)
        .map(|divisor| (1u32 << 30).checked_div(divisor).unwrap_or(0))
        .collect()
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let scales = Geometry::at_each_scale(builder.format);
    let mut instances = Vec::new();
    let mut variants = Vec::new();
    for feature in features {
        let CsfWeights { weights, fixed } = CsfWeights::new(feature)?;
        let variant = Variant {
            gain_limit: feature.number(&GAIN_LIMIT),
            weights: fixed,
        };
        instances.push(Instance {
            feature: feature.clone(),
            units: std::array::from_fn(|scale| Units::new(feature, &scales[scale], weights[scale])),
            variant: position_or_push(&mut variants, variant),
        });
    }
    let sums = std::array::from_fn(|_| builder.sums(RESTORED + VARIANT_SUMS * variants.len()));
    // The cubes of a whole row are sure to fit one sum, so a cell has no more positions than that.
    let mapped = scales.iter().map(|Geometry { x, y, .. }| MappedScale {
        shifts: 0..=x.scored().ilog2() / 2,
        ..MappedScale::new([x.size, y.size], ADDED)
    });
    Ok(Metric::Adm(Box::new(Adm {
        map: MapSums::new(builder, &features[0], mapped),
        scales,
        variants,
        sums,
        instances,
        format: builder.format,
    })))
}

/// `cbrt` would round differently.
fn cube_root(value: f64) -> f32 {
    (value as f32).powf(1.0 / 3.0)
}

impl Units {
    fn new(feature: &Feature, geometry: &Geometry, weights: [f32; 3]) -> Option<Self> {
        (geometry.scale > 0 || !feature.flag(&SKIP_SCALE0)).then(|| Self {
            noise_floor: cube_root(
                f64::from(geometry.scored_area()) * feature.number(&NOISE_WEIGHT),
            ),
            energy: geometry.energy_unit(),
            cubed_weights: weights.map(|weight| f64::from(weight).powf(3.0)),
            masked: std::array::from_fn(|band| geometry.masked_unit(band)),
        })
    }
}

impl Instance {
    fn norms(&self, scale: usize, sums: &[u64], skips_aim: bool) -> Norms {
        let Some(units) = &self.units[scale] else {
            return Norms::SKIPPED;
        };
        let norm = |cubes: &dyn Fn(usize) -> f64, floor: f32| {
            (0..3).map(|band| cube_root(cubes(band)) + floor).sum()
        };
        let energy =
            |band: usize| sums[ENERGY + band] as f64 * units.energy * units.cubed_weights[band];
        let masked = |kind: usize, band: usize| {
            let sum = sums[kind + self.variant * VARIANT_SUMS + band] as i64;
            // Coarse scales reach f32 in one rounding, scale 0 in two.
            (if scale == 0 {
                sum as f64
            } else {
                f64::from(sum as f32)
            }) * units.masked[band]
        };
        Norms {
            reference: norm(&energy, units.noise_floor),
            restored: norm(&|band| masked(RESTORED, band), units.noise_floor),
            added: if skips_aim {
                0.0
            } else {
                norm(&|band| masked(ADDED, band), 0.0)
            },
        }
    }
}

impl Finalize for Adm {
    /// A band loses the cube root of its energy, less that of what is restored. That is the difference of the two
    /// sums times one factor for the whole band, so each cell has its own part in it.
    fn map(&self, sums: &[u64]) -> Option<DamageMap> {
        let instance = &self.instances[0];
        let norms = |scale: usize| instance.norms(scale, self.sums[scale].of(sums), true);
        self.map.draw(sums, |scale, layer| {
            let reference: f64 = (0..SCALES).map(|of| f64::from(norms(of).reference)).sum();
            let geometry = &self.scales[scale];
            let mut weights = [0.0; ADDED];
            for (units, band) in instance.units[scale].iter().cycle().zip(0..3) {
                let energy_unit = units.energy * units.cubed_weights[band]
                    / f64::from(1 << geometry.energy_row_shift());
                let restored_unit = units.masked[band] / f64::from(1 << geometry.row_shift());
                let energy = (layer.total(sums, ENERGY + band) * energy_unit).cbrt();
                let restored = (layer.total(sums, RESTORED + band) * restored_unit).cbrt();
                let divisor = (energy.powi(2) + energy * restored + restored.powi(2)) * reference;
                if divisor > 0.0 {
                    weights[ENERGY + band] = energy_unit / divisor;
                    weights[RESTORED + band] = -restored_unit / divisor;
                }
            }
            move |cell: &[u64]| {
                let terms = cell.iter().zip(weights);
                terms.map(|(&sum, weight)| sum as i64 as f64 * weight).sum()
            }
        })
    }

    fn score(&self, sums: &Sums, values: &mut Values) {
        for instance in &self.instances {
            let skips_aim = instance.feature.flag(&SKIP_AIM);
            let scales = std::array::from_fn(|scale| {
                instance.norms(scale, self.sums[scale].of(sums.pair), skips_aim)
            });
            let totals = Totals::new(scales, self.format);
            let aim = totals.aim(|_| true);
            totals.put(
                &instance.feature,
                "integer_",
                aim,
                totals.blend(&instance.feature, aim),
                values,
            );
        }
    }
}
