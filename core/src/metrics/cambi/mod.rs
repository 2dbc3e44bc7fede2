//! CAMBI, the contrast-aware multiscale banding index (Tandon, Afonso, Sole and Krasula, 2021).

mod analysis;
mod heatmaps;
mod pooling;
mod visibility;

use super::{
    DamageMap, Descriptor, Direction, Feature, Finalize, KeySpec, MapSums, MappedScale, Metric,
    Needs, OptionSpec, PlanBuilder, Sums, Unit, Values, position_or_push,
};
use crate::Side;
use crate::format::FrameFormat;
use crate::refusal::{Checked, require};
pub use analysis::{Analysis, LEVEL_BITS, Size};
use analysis::{MIN_LONGER_SIDE, nearest_positions};
pub(crate) use heatmaps::HeatmapFiles;
pub use heatmaps::Heatmaps;
pub use pooling::{FIXED_POINT_ONE, Pool, PooledValues};
pub use visibility::Step;

const EOTFS: &[&str] = &["bt1886", "pq"];
const MIN_ENCODE_WIDTH: i32 = 180;
const MIN_ENCODE_HEIGHT: i32 = 150;
const SOURCE_KEY: &str = "cambi_source";
const ADDED_KEY: &str = "cambi_full_reference";

const MAX_VALUE: OptionSpec =
    OptionSpec::number("cambi_max_val", 1000.0, 0.0, 1000.0).suffixed("cmxv");
const ENCODE_WIDTH: OptionSpec =
    OptionSpec::integer("enc_width", 0, MIN_ENCODE_WIDTH, 7680).suffixed("encw");
const ENCODE_HEIGHT: OptionSpec =
    OptionSpec::integer("enc_height", 0, MIN_ENCODE_HEIGHT, 7680).suffixed("ench");
const ENCODE_DEPTH: OptionSpec = OptionSpec::integer("enc_bitdepth", 0, 6, 16).suffixed("encbd");
const SOURCE_WIDTH: OptionSpec = OptionSpec::integer("src_width", 0, 320, 7680).suffixed("srcw");
const SOURCE_HEIGHT: OptionSpec = OptionSpec::integer("src_height", 0, 200, 4320).suffixed("srch");
const WINDOW_SIZE: OptionSpec = OptionSpec::integer("window_size", 65, 15, 127).suffixed("ws");
const TOP_K: OptionSpec = OptionSpec::number("topk", 0.6, 0.0001, 1.0).suffixed("topk");
const CAMBI_TOP_K: OptionSpec = OptionSpec::number("cambi_topk", 0.6, 0.0001, 1.0).suffixed("ctpk");
const TVI_THRESHOLD: OptionSpec =
    OptionSpec::number("tvi_threshold", 0.019, 0.0001, 1.0).suffixed("tvit");
const LUMINANCE_THRESHOLD: OptionSpec =
    OptionSpec::number("cambi_vis_lum_threshold", 0.0, 0.0, 300.0).suffixed("vlt");
const MAX_LOG_CONTRAST: OptionSpec =
    OptionSpec::integer("max_log_contrast", 2, 0, 5).suffixed("mlc");
const FULL_REFERENCE: OptionSpec =
    OptionSpec::flag("full_ref", false).adding_bare_keys(&[SOURCE_KEY, ADDED_KEY]);
const EOTF: OptionSpec = OptionSpec::choice("eotf", EOTFS).suffixed("eotf");
const CAMBI_EOTF: OptionSpec = OptionSpec::choice("cambi_eotf", EOTFS).suffixed("ceot");
const SPEED_UP: OptionSpec =
    OptionSpec::integer("cambi_high_res_speedup", 0, 0, 2160).suffixed("hrs");
const HEATMAPS_PATH: OptionSpec = OptionSpec::folder("heatmaps_path");

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "cambi",
    range: "0 to about 24",
    purpose: "Banding, which viewers mind from about 5",
    options: &[
        MAX_VALUE,
        ENCODE_WIDTH,
        ENCODE_HEIGHT,
        ENCODE_DEPTH,
        SOURCE_WIDTH,
        SOURCE_HEIGHT,
        WINDOW_SIZE,
        TOP_K,
        CAMBI_TOP_K,
        TVI_THRESHOLD,
        LUMINANCE_THRESHOLD,
        MAX_LOG_CONTRAST,
        FULL_REFERENCE,
        EOTF,
        CAMBI_EOTF,
        SPEED_UP,
        HEATMAPS_PATH,
    ],
    // `Analysis` has the limits that depend on both sides and on the options.
    min_side: 2,
    model_inputs: &[("Cambi_feature_cambi_score", "cambi")],
    keys: &[KeySpec::new("cambi", Direction::Lower, Unit::Score)],
    needs: |feature| Needs {
        reference: feature.flag(&FULL_REFERENCE),
        ..Needs::LUMA
    },
    plan,
};

pub const SCALES: usize = 5;
const SCALE_WEIGHTS: [f64; SCALES] = [16.0, 8.0, 4.0, 2.0, 1.0];

/// A cell's sums in a map: the banding above the smallest that is pooled, and how many pixels have just that.
pub const MAP_ABOVE: usize = 0;
pub const MAP_TIES: usize = 1;

/// A feature, and the positions of its analyses.
struct Instance {
    feature: Feature,
    distorted: usize,
    reference: Option<usize>,
}

pub struct Cambi {
    pub measurements: Vec<Measurement>,
    instances: Vec<Instance>,
}

/// One picture's index under one set of options.
#[derive(Clone)]
pub struct Measurement {
    pub analysis: Analysis,
    /// For each column at the analysis's size, the picture's column that it is taken from.
    pub source_columns: Vec<u32>,
    pub source_rows: Vec<u32>,
    pub pool: Pool,
    pub map: MapSums,
    pub heatmaps: Option<Heatmaps>,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    require!(
        features
            .iter()
            .filter(|feature| feature.flag(&FULL_REFERENCE))
            .count()
            <= 1,
        "only one set of options may have full_ref, because the key {SOURCE_KEY} takes no suffix"
    );
    let mut instances = Vec::new();
    let mut distinct = Vec::new();
    for feature in features {
        let mut analyse = |side| {
            Analysis::new(feature, builder.format, side)
                .map(|new| position_or_push(&mut distinct, new))
        };
        instances.push(Instance {
            feature: feature.clone(),
            distorted: analyse(Side::Distorted)?,
            reference: feature
                .flag(&FULL_REFERENCE)
                .then(|| analyse(Side::Reference))
                .transpose()?,
        });
    }
    let mut measurements = Vec::new();
    for (position, analysis) in distinct.into_iter().enumerate() {
        let mut users = (instances.iter())
            .filter(|of| of.distorted == position)
            .map(|of| &of.feature);
        let mapped = users.clone().find(|of| of.map_cell.is_some());
        let scales =
            (0..SCALES).map(|scale| MappedScale::new(analysis.scale_size(scale), MAP_TIES + 1));
        let folder = users.find_map(|of| of.folder.as_deref());
        measurements.push(Measurement {
            map: mapped.map_or_else(MapSums::default, |of| MapSums::new(builder, of, scales)),
            heatmaps: folder.map(|folder| Heatmaps::new(builder, &analysis, folder)),
            source_columns: nearest_positions(builder.format.width, analysis.size[0])?,
            source_rows: nearest_positions(builder.format.height, analysis.size[1])?,
            pool: Pool::new(builder, &analysis),
            analysis,
        });
    }
    Ok(Metric::Cambi(Cambi {
        measurements,
        instances,
    }))
}

impl Cambi {
    fn index(&self, position: usize, sums: &Sums) -> f64 {
        let Measurement { analysis, pool, .. } = &self.measurements[position];
        let weighted: f64 = pool
            .means(sums.pair)
            .zip(SCALE_WEIGHTS)
            .map(|(mean, weight)| mean * weight)
            .sum();
        weighted / f64::from(analysis.window.pow(2))
    }
}

impl Finalize for Cambi {
    /// Not all of the pixels that tie for the last place are pooled, so they share what those that are add.
    fn map(&self, sums: &[u64]) -> Option<DamageMap> {
        let Measurement {
            analysis,
            pool,
            map,
            ..
        } = &self.measurements[self.instances[0].distorted];
        map.draw(sums, |scale, layer| {
            let count = f64::from(pool.pooled_counts[scale]) * FIXED_POINT_ONE;
            let pooled = pool.means(sums).nth(scale).unwrap_or(0.0) * count;
            let rest = pooled - layer.total(sums, MAP_ABOVE);
            let per_tie = rest / layer.total(sums, MAP_TIES).max(1.0);
            let weight = SCALE_WEIGHTS[scale] / count / f64::from(analysis.window.pow(2));
            move |cell: &[u64]| weight * (cell[MAP_ABOVE] as f64 + per_tie * cell[MAP_TIES] as f64)
        })
    }

    fn score(&self, sums: &Sums, values: &mut Values) {
        for Instance {
            feature,
            distorted,
            reference,
        } in &self.instances
        {
            let distorted = self.index(*distorted, sums);
            let ceiling = feature.number(&MAX_VALUE);
            values.put(feature, "cambi", distorted.min(ceiling));
            if let Some(reference) = reference.map(|position| self.index(position, sums)) {
                values.put(feature, SOURCE_KEY, reference.min(ceiling));
                values.put(
                    feature,
                    ADDED_KEY,
                    (distorted - reference).clamp(0.0, ceiling),
                );
            }
        }
    }
}

/// Some options have two names. The first wins unless it is at its default.
fn either(feature: &Feature, first: &OptionSpec, second: &OptionSpec) -> f64 {
    Some(feature.number(first))
        .filter(|&value| value != first.default)
        .unwrap_or_else(|| feature.number(second))
}

/// The reciprocals of the counts up to `largest`. libvmaf's table went through nine decimal digits, so one entry in
/// a hundred is not the nearest float.
pub fn reciprocals(largest: u32) -> Vec<f32> {
    let reciprocal = |count| {
        let digits = format!("{:.8e}", 1.0 / f64::from(count));
        digits.parse().expect("a printed float can be parsed")
    };
    std::iter::once(0.0)
        .chain((1..=largest).map(reciprocal))
        .collect()
}

/// Has `feature` look for banding at the size and depth of an `encode` that is scored at another format, because
/// scaling smooths banding over. Other metrics lack these options, and stay as they are.
pub(crate) fn imply_encode(feature: &mut Feature, encode: FrameFormat, scored: FrameFormat) {
    let is_scaled = (encode.width, encode.height) != (scored.width, scored.height);
    if is_scaled && !feature.is_given(ENCODE_WIDTH.name) && !feature.is_given(ENCODE_HEIGHT.name) {
        // An encode that is too small for CAMBI counts as the smallest one of its shape.
        let growth = [
            (MIN_ENCODE_WIDTH as u32, encode.width),
            (MIN_ENCODE_HEIGHT as u32, encode.height),
            (MIN_LONGER_SIDE, encode.width.max(encode.height)),
        ]
        .map(|(least, side)| f64::from(least) / f64::from(side))
        .into_iter()
        .fold(1.0, f64::max);
        let grown = |side: u32| (f64::from(side) * growth).round() as u32;
        feature.imply(ENCODE_WIDTH.name, grown(encode.width));
        feature.imply(ENCODE_HEIGHT.name, grown(encode.height));
    }
    if encode.depth != scored.depth {
        feature.imply(ENCODE_DEPTH.name, encode.depth);
    }
}
