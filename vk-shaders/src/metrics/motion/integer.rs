//! Motion in fixed point, which blurs the difference of two frames.

use anyhow::Result;

use super::{BLEND_FACTOR, BLEND_OFFSET, Changes, FORCE_ZERO, FPS_WEIGHT, MAX_VALUE, capped};
use crate::gpu::{Kernel, spirv};
use crate::metrics::planner::Pass;
use crate::metrics::sums::SumRange;
use crate::metrics::{Extractor, Feature, Metric, OptionSpec, Planner, Scope, Sums, Values};

const FIVE_FRAMES: OptionSpec =
    OptionSpec::flag("motion_five_frame_window", false).suffixed("mffw");
const MOVING_AVERAGE: OptionSpec = OptionSpec::flag("motion_moving_average", false).suffixed("mma");
const DEBUG: OptionSpec = OptionSpec::flag("debug", false);

/// libvmaf has no short name for this one.
const SAD_KEY: &str = "VMAF_integer_feature_motion_sad_score";

pub(in crate::metrics) static EXTRACTOR: Extractor = Extractor {
    name: "motion",
    options: &[
        FORCE_ZERO,
        BLEND_FACTOR,
        BLEND_OFFSET,
        FPS_WEIGHT,
        MAX_VALUE,
        FIVE_FRAMES,
        MOVING_AVERAGE,
        DEBUG,
    ],
    smallest_side: 3,
    model_inputs: &[
        (SAD_KEY, SAD_KEY),
        ("VMAF_integer_feature_motion_score", "integer_motion"),
        ("VMAF_integer_feature_motion2_score", "integer_motion2"),
        ("VMAF_integer_feature_motion3_score", "integer_motion3"),
    ],
    needs_chroma: |_| false,
    plan,
};

/// Invocations of a workgroup, and the pixels that each one covers.
const GROUP: [u32; 2] = [32, 4];
const STRIP: [u32; 2] = [8, 4];
/// The blurred difference has 8 fractional bits.
const DIFFERENCE_ONE: f64 = 256.0;

struct Instance {
    feature: Feature,
    frames_back: u64,
    difference: SumRange,
    pixels: f64,
}

struct Motion(Vec<Instance>);

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let mut instances: Vec<Instance> = Vec::new();
    for feature in features {
        let frames_back = if feature.flag(&FIVE_FRAMES) { 2 } else { 1 };
        let difference = match instances
            .iter()
            .find(|other| other.frames_back == frames_back)
        {
            Some(other) => other.difference.clone(),
            None => plan_difference(planner, frames_back as u32)?,
        };
        instances.push(Instance {
            feature: feature.clone(),
            frames_back,
            difference,
            pixels: planner.format.pixels() as f64,
        });
    }
    Ok(Box::new(Motion(instances)))
}

fn plan_difference(planner: &mut Planner, frames_back: u32) -> Result<SumRange> {
    let (luma, sum) = (planner.format.luma(), planner.sums(1));
    let constants = [GROUP[0], GROUP[1], planner.format.depth, STRIP[1]];
    planner.look_back(frames_back as usize);
    planner.pass(Pass {
        name: "motion".into(),
        stage: 0,
        scope: Scope::Reference,
        kernel: Kernel::new(planner.device, spirv!("metrics/motion/motion"), &constants)?,
        groups: [
            luma.width.div_ceil(GROUP[0] * STRIP[0]),
            luma.height.div_ceil(GROUP[1] * STRIP[1]),
        ],
        parameters: bytemuck::bytes_of(&[
            luma.width,
            luma.height,
            luma.stride,
            frames_back,
            sum.byte_offset(),
        ])
        .to_vec(),
    });
    Ok(sum)
}

impl Instance {
    fn weighted_change(&self, sums: &[u64]) -> f64 {
        let mean = self.difference.of(sums)[0] as f64 / DIFFERENCE_ONE / self.pixels;
        capped(&self.feature, mean * self.feature.number(&FPS_WEIGHT))
    }
}

fn motion3(changes: &Changes, index: u64) -> f64 {
    let current = changes.blended(index);
    match changes.feature.flag(&MOVING_AVERAGE) && index >= changes.frames_back {
        true => (current + changes.blended(index - 1)) / 2.0,
        false => current,
    }
}

impl Metric for Motion {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let index = sums.reference_index;
        for instance in &self.0 {
            let (feature, measured) = (&instance.feature, |index| {
                Some(instance.weighted_change((sums.reference)(index)?))
            });
            let changes = Changes {
                feature,
                frames_back: instance.frames_back,
                measured: &measured,
            };
            let change = changes.at(index).unwrap_or(0.0);
            values.put(feature, SAD_KEY, change);
            if feature.flag(&DEBUG) {
                values.put(feature, "integer_motion", change);
            }
            values.put(feature, "integer_motion2", changes.motion2(index));
            values.put(feature, "integer_motion3", motion3(&changes, index));
        }
    }

    fn last_reference_needed(&self, index: u64) -> u64 {
        self.0
            .iter()
            .map(|instance| instance.frames_back)
            .fold(index + 1, u64::max)
    }
}
