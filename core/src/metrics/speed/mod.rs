//! SpEED: how much the entropy of coarse detail differs, block by block, in chroma or in luma's change.
//!
//! libvmaf solves an often ill-conditioned system in floats, so its rounding shows in the score, and
//! decides whether that is exactly zero. Back ends therefore round every step as the C does.

mod sampling;

use std::f64::consts::{E, TAU};

use bytemuck::{Pod, Zeroable};

use super::prescale::Method;
use super::sums::SumRange;
use super::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, OptionSpec, PlanBuilder,
    Sums, Unit, Values, position_or_push,
};
use crate::format::{FrameFormat, StorePlane};
use crate::refusal::{Checked, require};
pub use sampling::{BLOCK_SAMPLES, Sampling};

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

pub(super) static CHROMA: Descriptor = Descriptor {
    name: "speed_chroma",
    range: "0 and up",
    purpose: "Damage to colour; a part of the v1 and HDR models",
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
    min_side: 2,
    model_inputs: &[
        ("Speed_chroma_feature_speed_chroma_u_score", KEYS[0]),
        ("Speed_chroma_feature_speed_chroma_v_score", KEYS[1]),
        ("Speed_chroma_feature_speed_chroma_uv_score", KEYS[2]),
    ],
    keys: &[KeySpec::new("speed_chroma", Direction::Lower, Unit::Score)],
    needs: |_| Needs::PLANES,
    plan: |builder, features| plan(builder, features, |_| Signal::Chroma),
};

pub(super) static TEMPORAL: Descriptor = Descriptor {
    name: "speed_temporal",
    range: "0 and up",
    purpose: "Damage to the change between frames, such as flicker",
    options: &[
        KERNEL_SCALE,
        PRESCALE,
        PRESCALE_METHOD,
        NEURAL_NOISE,
        NOISE_FLOOR,
        MAX_VALUE,
        REFERENCE_CHANGE,
    ],
    min_side: 2,
    model_inputs: &[("Speed_temporal_feature_speed_temporal_score", TEMPORAL_KEY)],
    keys: &[KeySpec::new(TEMPORAL_KEY, Direction::Lower, Unit::Score)],
    needs: |_| Needs {
        earlier_pairs: 1,
        ..Needs::LUMA
    },
    plan: |builder, features| {
        builder.keep_pairs(1);
        plan(builder, features, |feature| Signal::LumaChange {
            ends_at_reference: feature.flag(&REFERENCE_CHANGE),
        })
    },
};

/// libvmaf reads samples of any other depth as bytes.
const DEPTHS: [u32; 4] = [8, 10, 12, 16];

/// What is measured.
#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    /// Two channels: U and V.
    Chroma,
    /// The last pair's luma less this pair's. The distorted side may subtract this pair's reference instead.
    LumaChange { ends_at_reference: bool },
}

/// How the blocks' differences are weighed. Back ends may hand it to their kernels as it is.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Weighting {
    pub mode: u32,
    pub visible_entropy: f32,
}

impl Signal {
    pub fn channels(self) -> u32 {
        if self == Self::Chroma { 2 } else { 1 }
    }

    /// Each channel has the reference's plane and the distorted one.
    pub fn planes(self) -> u32 {
        2 * self.channels()
    }

    fn sources(self, format: FrameFormat) -> Checked<[StorePlane; 2]> {
        match self {
            Self::Chroma => Vec::from_iter(format.planes().skip(1))
                .try_into()
                .map_err(|_| "these pictures have no chroma".into()),
            Self::LumaChange { .. } => Ok([format.luma(); 2]),
        }
    }
}

/// The work comes in three steps, each of which option sets share where they can.
pub struct Speed {
    pub details: Vec<Detail>,
    pub entropies: Vec<Entropies>,
    pub instances: Vec<Instance>,
}

/// A signal's coarse detail, and the covariance of its blocks.
pub struct Detail {
    pub signal: Signal,
    pub sampling: Sampling,
    /// The store's plane for the first channel and for the last.
    pub sources: [StorePlane; 2],
}

/// Every block's variance and entropy.
#[derive(PartialEq)]
pub struct Entropies {
    /// A position in [`Speed::details`].
    pub detail: usize,
    pub neural_noise: f32,
}

/// The weighted differences of the blocks' entropies.
pub struct Instance {
    /// A position in [`Speed::entropies`].
    pub entropies: usize,
    pub weighting: Weighting,
    /// Each channel has one sum: a float in its low half, and a high half that is not zero if a covariance is singular.
    pub totals: SumRange,
    feature: Feature,
    signal: Signal,
    blocks: u32,
}

fn plan(
    builder: &mut PlanBuilder,
    features: &[Feature],
    signal_of: fn(&Feature) -> Signal,
) -> Checked<Metric> {
    let format = builder.format;
    require!(
        DEPTHS.contains(&format.depth),
        "it is defined for 8, 10, 12 and 16 bits, not for {format}"
    );

    let mut details: Vec<Detail> = Vec::new();
    let mut entropies = Vec::new();
    let mut instances = Vec::new();
    for feature in features {
        let signal = signal_of(feature);
        require!(
            signal == Signal::Chroma || feature.number(&PRESCALE) <= 1.0,
            "{} above 1 overruns libvmaf's buffers, so there is no score to match",
            PRESCALE.name
        );
        let sources = signal.sources(format)?;
        let sampling = Sampling::new([sources[0].width, sources[0].height], feature)?;
        let known = details
            .iter()
            .position(|known| known.signal == signal && known.sampling == sampling);
        let detail = known.unwrap_or_else(|| {
            details.push(Detail {
                signal,
                sampling,
                sources,
            });
            details.len() - 1
        });
        let noise = feature.number(&NEURAL_NOISE) as f32;
        let weighting = Weighting {
            mode: if signal == Signal::Chroma {
                feature.number(&WEIGHT_MODE) as u32
            } else {
                0
            },
            visible_entropy: entropy_of_noise((1.0 + feature.number(&NOISE_FLOOR) as f32) * noise),
        };
        instances.push(Instance {
            entropies: position_or_push(
                &mut entropies,
                Entropies {
                    detail,
                    neural_noise: noise,
                },
            ),
            weighting,
            totals: builder.sums(signal.channels() as usize),
            feature: feature.clone(),
            signal,
            blocks: sampling.blocks().iter().product(),
        });
    }
    Ok(Metric::Speed(Speed {
        details,
        entropies,
        instances,
    }))
}

/// The entropy, in bits, of a block of white Gaussian noise.
fn entropy_of_noise(variance: f32) -> f32 {
    (f64::from(BLOCK_SAMPLES) * (f64::from(variance).log2() + (TAU * E).log2())) as f32
}

struct Channel {
    score: f32,
    /// The covariance of either picture has no inverse, as when the plane is flat. The score is then zero.
    singular: bool,
}

impl Channel {
    /// See [`Instance::totals`].
    fn new(sum: u64, blocks: u32) -> Self {
        Self {
            score: f32::from_bits(sum as u32) / blocks as f32,
            singular: sum >> 32 != 0,
        }
    }
}

impl Finalize for Speed {
    fn score(&self, sums: &Sums, values: &mut Values) {
        for Instance {
            feature,
            signal,
            totals,
            blocks,
            ..
        } in &self.instances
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
