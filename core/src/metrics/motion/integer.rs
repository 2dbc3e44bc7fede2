//! Motion in fixed point, which blurs the difference of two frames.

use super::{
    BLEND_FACTOR, BLEND_OFFSET, Changes, FORCE_ZERO, FPS_WEIGHT, MAX_VALUE, capped, needs,
};
use crate::metrics::sums::SumRange;
use crate::metrics::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, OptionSpec, PlanBuilder, Sums, Unit,
    Values,
};
use crate::refusal::Checked;

const FIVE_FRAMES: OptionSpec =
    OptionSpec::flag("motion_five_frame_window", false).suffixed("mffw");
const MOVING_AVERAGE: OptionSpec = OptionSpec::flag("motion_moving_average", false).suffixed("mma");
const DEBUG: OptionSpec = OptionSpec::flag("debug", false);

/// libvmaf has no short name for this one.
const SAD_KEY: &str = "VMAF_integer_feature_motion_sad_score";

pub(in crate::metrics) static DESCRIPTOR: Descriptor = Descriptor {
    name: "motion",
    range: "0 and up",
    purpose: "How much the reference changes from frame to frame; a part of VMAF",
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
    min_side: 3,
    model_inputs: &[
        (SAD_KEY, SAD_KEY),
        ("VMAF_integer_feature_motion_score", "integer_motion"),
        ("VMAF_integer_feature_motion2_score", "integer_motion2"),
        ("VMAF_integer_feature_motion3_score", "integer_motion3"),
    ],
    keys: &[
        KeySpec::new(SAD_KEY, Direction::Neither, Unit::Levels),
        KeySpec::new("integer_motion", Direction::Neither, Unit::Levels),
        KeySpec::new("integer_motion2", Direction::Neither, Unit::Levels).late(),
        KeySpec::new("integer_motion3", Direction::Neither, Unit::Levels).late(),
    ],
    needs: |feature| needs(frames_back(feature)),
    plan,
};

/// The blurred difference has 8 fractional bits.
const DIFFERENCE_ONE: f64 = 256.0;

struct Instance {
    feature: Feature,
    frames_back: u64,
    difference: SumRange,
    pixels: f64,
}

pub struct Motion {
    pub differences: Vec<Difference>,
    instances: Vec<Instance>,
}

/// A measurement of each reference frame against an earlier one.
pub struct Difference {
    pub frames_back: u64,
    /// The sum of the blurred difference's magnitudes.
    pub sum: SumRange,
}

fn frames_back(feature: &Feature) -> u8 {
    if feature.flag(&FIVE_FRAMES) { 2 } else { 1 }
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let mut differences: Vec<Difference> = Vec::new();
    let mut instances = Vec::new();
    for feature in features {
        let frames_back = frames_back(feature).into();
        builder.look_back(frames_back);
        let difference = match differences
            .iter()
            .find(|known| known.frames_back == frames_back)
        {
            Some(known) => known.sum.clone(),
            None => {
                let sum = builder.sums(1);
                differences.push(Difference {
                    frames_back,
                    sum: sum.clone(),
                });
                sum
            }
        };
        instances.push(Instance {
            feature: feature.clone(),
            frames_back,
            difference,
            pixels: builder.format.pixels() as f64,
        });
    }
    Ok(Metric::Motion(Motion {
        differences,
        instances,
    }))
}

impl Instance {
    fn weighted_change(&self, sums: &[u64]) -> f64 {
        let mean = self.difference.of(sums)[0] as f64 / DIFFERENCE_ONE / self.pixels;
        capped(&self.feature, mean * self.feature.number(&FPS_WEIGHT))
    }
}

fn motion3(changes: &Changes, index: u64) -> f64 {
    let current = changes.blended(index);
    if changes.feature.flag(&MOVING_AVERAGE) && index >= changes.frames_back {
        (current + changes.blended(index - 1)) / 2.0
    } else {
        current
    }
}

impl Finalize for Motion {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let index = sums.reference_index;
        for instance in &self.instances {
            let feature = &instance.feature;
            let measured = |index| Some(instance.weighted_change((sums.reference)(index)?));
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
}
