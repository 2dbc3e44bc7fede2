//! SpEED on the chroma planes: how much the entropy of their coarse detail differs, block by block.
//!
//! libvmaf solves an often ill-conditioned system in floats, so its rounding shows in the score, and
//! decides whether that is exactly zero. The kernels therefore round every step as the C does.

mod passes;
mod prescale;
mod sampling;
#[cfg(test)]
mod tests;

use std::f64::consts::{E, TAU};

use anyhow::{Context, Result, ensure};

use super::sums::SumRange;
use super::{Extractor, Feature, Metric, OptionSpec, Planner, Sums, Values, position_or_push};
use passes::Weighting;
use prescale::Method;
use sampling::{BLOCK_SAMPLES, Sampling};

const KERNEL_SCALE: OptionSpec = OptionSpec::number("speed_kernelscale", 1.0, 0.1, 4.0).suffixed("ks");
const PRESCALE: OptionSpec = OptionSpec::number("speed_prescale", 1.0, 0.1, 4.0).suffixed("ps");
const PRESCALE_METHOD: OptionSpec = OptionSpec::choice("speed_prescale_method", &Method::NAMES).suffixed("psm");
const NEURAL_NOISE: OptionSpec = OptionSpec::number("speed_sigma_nn", 0.29, 0.1, 2.0).suffixed("snn");
const NOISE_FLOOR: OptionSpec = OptionSpec::number("speed_nn_floor", 0.0, 0.0, 1.0).suffixed("nnf");
const MAX_VALUE: OptionSpec = OptionSpec::number("speed_max_val", 1000.0, 0.0, 1000.0).suffixed("mxv");
const WEIGHT_MODE: OptionSpec = OptionSpec::integer("speed_weight_var_mode", 0, 0, 6).suffixed("wvm");

const KEYS: [&str; 3] = ["speed_chroma_u", "speed_chroma_v", "speed_chroma_uv"];

pub(super) static EXTRACTOR: Extractor = Extractor {
    name: "speed_chroma",
    options: &[KERNEL_SCALE, PRESCALE, PRESCALE_METHOD, NEURAL_NOISE, NOISE_FLOOR, MAX_VALUE, WEIGHT_MODE],
    // The real limit depends on the chroma format and the prescale, so `Sampling::new` checks it.
    smallest_side: 2,
    model_inputs: &[
        ("Speed_chroma_feature_speed_chroma_u_score", KEYS[0]),
        ("Speed_chroma_feature_speed_chroma_v_score", KEYS[1]),
        ("Speed_chroma_feature_speed_chroma_uv_score", KEYS[2]),
    ],
    needs_chroma: |_| true,
    plan,
};

/// libvmaf reads samples of any other depth as bytes.
const DEPTHS: [u32; 4] = [8, 10, 12, 16];

struct Instance {
    feature: Feature,
    /// One for U and one for V: see [`Channel::new`].
    totals: SumRange,
    blocks: u32,
}

struct Speed(Vec<Instance>);

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let shape = planner.shape;
    let planes: Vec<_> = shape.planes().skip(1).collect();
    let chroma = <[_; 2]>::try_from(planes).ok().context("these pictures have no chroma")?;
    ensure!(DEPTHS.contains(&shape.depth), "it is defined for 8, 10, 12 and 16 bits, not for {shape}");

    let (mut samplings, mut workspaces) = (Vec::new(), Vec::new());
    let (mut noises, mut statistics) = (Vec::new(), Vec::new());
    let mut instances = Vec::new();
    for feature in features {
        let sampling = Sampling::new([chroma[0].width, chroma[0].height], feature)?;
        let sampled = position_or_push(&mut samplings, sampling);
        if sampled == workspaces.len() {
            workspaces.push(passes::plan_models(planner, chroma, &sampling)?);
        }
        let (workspace, noise) = (workspaces[sampled], feature.number(&NEURAL_NOISE) as f32);
        let measured = position_or_push(&mut noises, (sampled, noise));
        if measured == statistics.len() {
            statistics.push(passes::plan_blocks(planner, workspace, noise)?);
        }
        let weighting = Weighting {
            mode: feature.number(&WEIGHT_MODE) as u32,
            visible_entropy: entropy_of_noise((1.0 + feature.number(&NOISE_FLOOR) as f32) * noise),
        };
        let totals = passes::plan_score(planner, workspace, statistics[measured], weighting)?;
        instances.push(Instance { feature: feature.clone(), totals, blocks: workspace.block_count() });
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
        Self { score: f32::from_bits(sum as u32) / blocks as f32, singular: sum >> 32 != 0 }
    }
}

impl Metric for Speed {
    fn score(&self, sums: &Sums, values: &mut Values) {
        for Instance { feature, totals, blocks } in &self.0 {
            let [u, v] = [0, 1].map(|channel| Channel::new(totals.of(sums.pair)[channel], *blocks));
            let both = match (u.singular, v.singular) {
                (true, false) => v.score,
                (false, true) => u.score,
                _ => (u.score + v.score) / 2.0,
            };
            for (key, score) in KEYS.into_iter().zip([u.score, v.score, both]) {
                // As in libvmaf, a NaN becomes the limit.
                values.put(feature, key, f64::from(score).min(feature.number(&MAX_VALUE)));
            }
        }
    }
}
