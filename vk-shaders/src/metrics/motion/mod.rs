//! Motion: how much the blurred reference changes from frame to frame.

use anyhow::Result;

use super::planner::Pass;
use super::sums::SumRange;
use super::{Extractor, Feature, Metric, OptionSpec, Planner, Scope, Sums, Values};
use crate::gpu::{Kernel, spirv};

const FORCE_ZERO: OptionSpec = OptionSpec::flag("motion_force_zero", false).suffixed("force_0");
const BLEND_FACTOR: OptionSpec = OptionSpec::number("motion_blend_factor", 1.0, 0.0, 1.0).suffixed("mbf");
const BLEND_OFFSET: OptionSpec = OptionSpec::number("motion_blend_offset", 40.0, 0.0, 1000.0).suffixed("mbo");
const FPS_WEIGHT: OptionSpec = OptionSpec::number("motion_fps_weight", 1.0, 0.0, 5.0).suffixed("mfw");
const MAX_VALUE: OptionSpec = OptionSpec::number("motion_max_val", 10000.0, 0.0, 10000.0).suffixed("mmxv");
const FIVE_FRAMES: OptionSpec = OptionSpec::flag("motion_five_frame_window", false).suffixed("mffw");
const MOVING_AVERAGE: OptionSpec = OptionSpec::flag("motion_moving_average", false).suffixed("mma");
const DEBUG: OptionSpec = OptionSpec::flag("debug", false);

/// libvmaf has no short name for this one.
const SAD_KEY: &str = "VMAF_integer_feature_motion_sad_score";

pub(super) static EXTRACTOR: Extractor = Extractor {
    name: "motion",
    options: &[FORCE_ZERO, BLEND_FACTOR, BLEND_OFFSET, FPS_WEIGHT, MAX_VALUE, FIVE_FRAMES, MOVING_AVERAGE, DEBUG],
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
    /// The distance between the two frames compared. The first frames have nothing that far back.
    frames_back: u64,
    difference: SumRange,
    pixels: f64,
}

struct Motion(Vec<Instance>);

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let mut instances: Vec<Instance> = Vec::new();
    for feature in features {
        let frames_back = if feature.flag(&FIVE_FRAMES) { 2 } else { 1 };
        let difference = match instances.iter().find(|other| other.frames_back == frames_back) {
            Some(other) => other.difference.clone(),
            None => plan_difference(planner, frames_back as u32)?,
        };
        instances.push(Instance {
            feature: feature.clone(),
            frames_back,
            difference,
            pixels: planner.shape.pixels() as f64,
        });
    }
    Ok(Box::new(Motion(instances)))
}

fn plan_difference(planner: &mut Planner, frames_back: u32) -> Result<SumRange> {
    let (luma, sum) = (planner.shape.luma(), planner.sums(1));
    let constants = [GROUP[0], GROUP[1], planner.shape.depth, STRIP[1]];
    planner.look_back(frames_back as usize);
    planner.pass(Pass {
        name: "motion".into(),
        stage: 0,
        scope: Scope::Reference,
        kernel: Kernel::new(planner.device, spirv!("metrics/motion/motion"), &constants)?,
        groups: [luma.width.div_ceil(GROUP[0] * STRIP[0]), luma.height.div_ceil(GROUP[1] * STRIP[1])],
        parameters: bytemuck::bytes_of(&[luma.width, luma.height, luma.stride, frames_back, sum.byte_offset()])
            .to_vec(),
    });
    Ok(sum)
}

impl Instance {
    /// The mean difference at reference frame `index`, unless the stream ended before it.
    fn change(&self, sums: &Sums, index: u64) -> Option<f64> {
        let total = self.difference.of((sums.reference)(index)?)[0];
        if index < self.frames_back || self.feature.flag(&FORCE_ZERO) {
            return Some(0.0);
        }
        let mean = total as f64 / DIFFERENCE_ONE / self.pixels;
        Some((mean * self.feature.number(&FPS_WEIGHT)).min(self.feature.number(&MAX_VALUE)))
    }

    /// The smaller of the changes into and out of the frame, so that a cut is not motion.
    fn motion2(&self, sums: &Sums, index: u64) -> f64 {
        if index < self.frames_back {
            return 0.0;
        }
        let before = Some(index + 1 - self.frames_back).filter(|&before| before >= self.frames_back);
        match (before.and_then(|before| self.change(sums, before)), self.change(sums, index + 1)) {
            (_, None) => self.change(sums, index).unwrap_or(0.0),
            (None, Some(after)) => after,
            (Some(before), Some(after)) => before.min(after),
        }
    }

    /// `motion2` compressed above the blend offset. The first frames borrow the first real change.
    fn blended(&self, sums: &Sums, index: u64) -> f64 {
        let motion = match index < self.frames_back {
            true => self.change(sums, self.frames_back).unwrap_or(0.0),
            false => self.motion2(sums, index),
        };
        let factor = self.feature.number(&BLEND_FACTOR);
        let blend = motion * factor + (1.0 - factor) * motion.min(self.feature.number(&BLEND_OFFSET));
        blend.min(self.feature.number(&MAX_VALUE))
    }

    fn motion3(&self, sums: &Sums, index: u64) -> f64 {
        let current = self.blended(sums, index);
        match self.feature.flag(&MOVING_AVERAGE) && index >= self.frames_back {
            true => (current + self.blended(sums, index - 1)) / 2.0,
            false => current,
        }
    }
}

impl Metric for Motion {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let index = sums.reference_index;
        for instance in &self.0 {
            let (feature, change) = (&instance.feature, instance.change(sums, index).unwrap_or(0.0));
            values.put(feature, SAD_KEY, change);
            if feature.flag(&DEBUG) {
                values.put(feature, "integer_motion", change);
            }
            values.put(feature, "integer_motion2", instance.motion2(sums, index));
            values.put(feature, "integer_motion3", instance.motion3(sums, index));
        }
    }

    fn last_reference_needed(&self, index: u64) -> u64 {
        self.0.iter().map(|instance| instance.frames_back).fold(index + 1, u64::max)
    }
}
