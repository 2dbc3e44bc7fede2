//! CAMBI, the contrast-aware multiscale banding index (Tandon, Afonso, Sole and Krasula, 2021).

mod analysis;
mod passes;
mod pooling;
mod visibility;

use anyhow::{Result, ensure};

use super::{Extractor, Feature, Metric, OptionSpec, Planner, Sums, Values, position_or_push};
use analysis::{Analysis, Side};
use pooling::Pool;

const EOTFS: &[&str] = &["bt1886", "pq"];
const SOURCE_KEY: &str = "cambi_source";
const ADDED_KEY: &str = "cambi_full_reference";

const MAX_VALUE: OptionSpec =
    OptionSpec::number("cambi_max_val", 1000.0, 0.0, 1000.0).suffixed("cmxv");
const ENCODE_WIDTH: OptionSpec = OptionSpec::integer("enc_width", 0, 180, 7680).suffixed("encw");
const ENCODE_HEIGHT: OptionSpec = OptionSpec::integer("enc_height", 0, 150, 7680).suffixed("ench");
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

pub(super) static EXTRACTOR: Extractor = Extractor {
    name: "cambi",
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
    ],
    // `Analysis` has the limits that depend on both sides and on the options.
    smallest_side: 2,
    model_inputs: &[("Cambi_feature_cambi_score", "cambi")],
    needs_chroma: |_| false,
    plan,
};

const SCALES: usize = 5;
const SCALE_WEIGHTS: [f64; SCALES] = [16.0, 8.0, 4.0, 2.0, 1.0];

/// A feature, and the positions of its analyses.
struct Instance {
    feature: Feature,
    distorted: usize,
    reference: Option<usize>,
}

struct Cambi {
    instances: Vec<Instance>,
    analyses: Vec<(Analysis, Pool)>,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    ensure!(
        features
            .iter()
            .filter(|feature| feature.flag(&FULL_REFERENCE))
            .count()
            <= 1,
        "only one set of options may have full_ref, because the key {SOURCE_KEY} takes no suffix"
    );
    let (mut instances, mut distinct) = (Vec::new(), Vec::new());
    for feature in features {
        let mut analyse = |side| {
            Analysis::new(feature, planner.format, side)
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
    let analyses = distinct
        .into_iter()
        .map(|analysis| passes::plan(planner, &analysis).map(|pool| (analysis, pool)));
    Ok(Box::new(Cambi {
        instances,
        analyses: analyses.collect::<Result<_>>()?,
    }))
}

impl Cambi {
    fn index(&self, position: usize, sums: &Sums) -> f64 {
        let (analysis, pool) = &self.analyses[position];
        let weighted: f64 = pool
            .means(sums.pair)
            .zip(SCALE_WEIGHTS)
            .map(|(mean, weight)| mean * weight)
            .sum();
        weighted / f64::from(analysis.window.pow(2))
    }
}

impl Metric for Cambi {
    fn score(&self, sums: &Sums, values: &mut Values) {
        for Instance {
            feature,
            distorted,
            reference,
        } in &self.instances
        {
            let (distorted, ceiling) = (self.index(*distorted, sums), feature.number(&MAX_VALUE));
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
