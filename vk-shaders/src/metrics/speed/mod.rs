//! SpEED: how much the entropy of coarse detail differs, block by block, in chroma or in luma's change.
//!
//! libvmaf solves an often ill-conditioned system in floats, so its rounding shows in the score, and
//! decides whether that is exactly zero. The kernels therefore round every step as the C does.

mod passes;
mod sampling;

use std::f64::consts::{E, TAU};

use anyhow::{Result, ensure};

use super::sums::SumRange;
use super::{Extractor, Feature, Metric, OptionSpec, Planner, Sums, Values, position_or_push};
use crate::metrics::prescale::Method;
use passes::{Signal, Weighting};
use sampling::{BLOCK_SAMPLES, Sampling};

const KERNEL_SCALE: OptionSpec =
    OptionSpec::number("speed_kernelscale", 1.0, 0.1, 4.0).suffixed("ks");
const PRESCALE: OptionSpec = OptionSpec::number("speed_prescale", 1.0, 0.1, 4.0).suffixed("ps");
const PRESCALE_METHOD: OptionSpec =
    OptionSpec::choice("speed_prescale_method", &Method::NAMES).suffixed("psm");
const NEURAL_NOISE: OptionSpec =
    OptionSpec::number("speed_sigma_nn", 0.29, 0.1, 2.0).suffixed("snn");
const NOISE_FLOOR: OptionSpec = OptionSpec::number("speed_nn_floor", 0.0, 0.0, 1.0).suffixed("nnf");
const MAX_VALUE: OptionSpec =
    OptionSpec::number("speed_max_val", 1000.0, 0.0, 1000.0).suffixed("mxv");
const WEIGHT_MODE: OptionSpec =
    OptionSpec::integer("speed_weight_var_mode", 0, 0, 6).suffixed("wvm");
const REFERENCE_CHANGE: OptionSpec = OptionSpec::flag("speed_use_ref_diff", false).suffixed("urd");

const TEMPORAL_KEY: &str = "speed_temporal";
const KEYS: [&str; 3] = ["speed_chroma_u", "speed_chroma_v", "speed_chroma_uv"];

pub(super) static CHROMA: Extractor = Extractor {
    name: "speed_chroma",
    options: &[
        KERNEL_SCALE,
        PRESCALE,
        PRESCALE_METHOD,
        NEURAL_NOISE,
        NOISE_FLOOR,
        MAX_VALUE,
        WEIGHT_MODE,
    ],
    // The real limit depends on the chroma format and the prescale, so `Sampling::new` checks it.
    smallest_side: 2,
    model_inputs: &[
        ("Speed_chroma_feature_speed_chroma_u_score", KEYS[0]),
        ("Speed_chroma_feature_speed_chroma_v_score", KEYS[1]),
        ("Speed_chroma_feature_speed_chroma_uv_score", KEYS[2]),
    ],
    needs_chroma: |_| true,
    plan: |planner, features| plan(planner, features, |_| Signal::Chroma),
};

pub(super) static TEMPORAL: Extractor = Extractor {
    name: "speed_temporal",
    options: &[
        KERNEL_SCALE,
        PRESCALE,
        PRESCALE_METHOD,
        NEURAL_NOISE,
        NOISE_FLOOR,
        MAX_VALUE,
        REFERENCE_CHANGE,
    ],
    smallest_side: 2,
    model_inputs: &[("Speed_temporal_feature_speed_temporal_score", TEMPORAL_KEY)],
    needs_chroma: |_| false,
    plan: |planner, features| {
        planner.keep_last_pair();
        plan(planner, features, |feature| Signal::LumaChange {
            ends_at_reference: feature.flag(&REFERENCE_CHANGE),
        })
    },
};

/// libvmaf reads samples of any other depth as bytes.
const DEPTHS: [u32; 4] = [8, 10, 12, 16];

struct Instance {
    feature: Feature,
    signal: Signal,
    /// One for each channel: see [`Channel::new`].
    totals: SumRange,
    blocks: u32,
}

struct Speed(Vec<Instance>);

fn plan(
    planner: &mut Planner,
    features: &[Feature],
    signal_of: fn(&Feature) -> Signal,
) -> Result<Box<dyn Metric>> {
    let format = planner.format;
    ensure!(
        DEPTHS.contains(&format.depth),
        "it is defined for 8, 10, 12 and 16 bits, not for {format}"
    );

    let (mut samplings, mut workspaces) = (Vec::new(), Vec::new());
    let (mut noises, mut statistics) = (Vec::new(), Vec::new());
    let mut instances = Vec::new();
    for feature in features {
        let signal = signal_of(feature);
        ensure!(
            signal == Signal::Chroma || feature.number(&PRESCALE) <= 1.0,
            "{} above 1 overruns libvmaf's buffers, so there is no score to match",
            PRESCALE.name
        );
        let [source, _] = signal.sources(format)?;
        let sampling = Sampling::new([source.width, source.height], feature)?;
        let sampled = position_or_push(&mut samplings, (signal, sampling));
        if sampled == workspaces.len() {
            workspaces.push(passes::plan_models(planner, signal, &sampling)?);
        }
        let (workspace, noise) = (workspaces[sampled], feature.number(&NEURAL_NOISE) as f32);
        let measured = position_or_push(&mut noises, (sampled, noise));
        if measured == statistics.len() {
            statistics.push(passes::plan_blocks(planner, signal, workspace, noise)?);
        }
        let weighting = Weighting {
            mode: if signal == Signal::Chroma {
                feature.number(&WEIGHT_MODE) as u32
            } else {
                0
            },
            visible_entropy: entropy_of_noise((1.0 + feature.number(&NOISE_FLOOR) as f32) * noise),
        };
        let totals =
            passes::plan_score(planner, signal, workspace, statistics[measured], weighting)?;
        instances.push(Instance {
            feature: feature.clone(),
            signal,
            totals,
            blocks: workspace.block_count(),
        });
    }
    Ok(Box::new(Speed(instances)))
}

/// In bits, of a block of white Gaussian noise.
fn entropy_of_noise(variance: f32) -> f32 {
    (f64::from(BLOCK_SAMPLES) * (f64::from(variance).log2() + (TAU * E).log2())) as f32
}

struct Channel {
    score: f32,
    /// The covariance of either picture has no inverse, as when the plane is flat. The score is then zero.
    singular: bool,
}

impl Channel {
    /// score.comp leaves a float in the low half of the sum, and a flag in the high half.
    fn new(sum: u64, blocks: u32) -> Self {
        Self {
            score: f32::from_bits(sum as u32) / blocks as f32,
            singular: sum >> 32 != 0,
        }
    }
}

impl Metric for Speed {
    fn score(&self, sums: &Sums, values: &mut Values) {
        for Instance {
            feature,
            signal,
            totals,
            blocks,
        } in &self.0
        {
            let channel = |index: usize| Channel::new(totals.of(sums.pair)[index], *blocks);
            if *signal != Signal::Chroma {
                // libvmaf does not apply the limit here.
                values.put(feature, TEMPORAL_KEY, channel(0).score);
                continue;
            }
            let [u, v] = [0, 1].map(channel);
            let both = match (u.singular, v.singular) {
                (true, false) => v.score,
                (false, true) => u.score,
                _ => (u.score + v.score) / 2.0,
            };
            for (key, score) in KEYS.into_iter().zip([u.score, v.score, both]) {
                // As in libvmaf, a NaN becomes the limit.
                values.put(
                    feature,
                    key,
                    f64::from(score).min(feature.number(&MAX_VALUE)),
                );
            }
        }
    }
}
