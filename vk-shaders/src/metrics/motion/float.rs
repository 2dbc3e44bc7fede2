//! Motion in floating point, which blurs each frame before it takes their difference.

use anyhow::{Result, ensure};

use super::float_passes::{Filter, MeanDifference, Measurement};
use super::{BLEND_FACTOR, BLEND_OFFSET, Changes, FORCE_ZERO, FPS_WEIGHT, MAX_VALUE, capped};
use crate::frame::{Chroma, FrameFormat};
use crate::metrics::{
    Extractor, Feature, Metric, OptionSpec, Planner, Sums, Values, position_or_push,
};

const ADD_HALVED: OptionSpec = OptionSpec::flag("motion_add_scale1", false).suffixed("mdc");
const ADD_CHROMA: OptionSpec = OptionSpec::flag("motion_add_uv", false).suffixed("mau");
const FILTER_SIZE: OptionSpec = OptionSpec::integer("motion_filter_size", 5, 0, 9).suffixed("mfs");
const DEBUG: OptionSpec = OptionSpec::flag("debug", true);

const SMALLEST_SIDE: u32 = 3;
/// The widest picture that libvmaf halves.
const WIDEST_HALVED: u32 = 15360;

pub(in crate::metrics) static EXTRACTOR: Extractor = Extractor {
    name: "float_motion",
    options: &[
        FORCE_ZERO,
        BLEND_FACTOR,
        BLEND_OFFSET,
        FPS_WEIGHT,
        MAX_VALUE,
        ADD_HALVED,
        ADD_CHROMA,
        FILTER_SIZE,
        DEBUG,
    ],
    smallest_side: SMALLEST_SIDE,
    model_inputs: &[
        ("VMAF_feature_motion_score", "motion"),
        ("VMAF_feature_motion2_score", "motion2"),
        ("VMAF_feature_motion3_score", "motion3"),
    ],
    needs_chroma: |feature| feature.flag(&ADD_CHROMA),
    plan,
};

struct Instance {
    feature: Feature,
    /// For each plane, its scales' positions in `differences`.
    planes: Vec<Vec<usize>>,
}

struct FloatMotion {
    instances: Vec<Instance>,
    differences: Vec<MeanDifference>,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let (mut instances, mut measurements) = (Vec::new(), Vec::new());
    for feature in features {
        check_shape(feature, planner.format)?;
        let filter = Filter::of_size(feature.number(&FILTER_SIZE) as u32);
        let scales: &[bool] = if feature.flag(&ADD_HALVED) {
            &[false, true]
        } else {
            &[false]
        };
        let planes = (0..if feature.needs_chroma() { 3 } else { 1 }).map(|component| {
            let position = |&halved| {
                position_or_push(
                    &mut measurements,
                    Measurement {
                        component,
                        filter,
                        halved,
                    },
                )
            };
            scales.iter().map(position).collect()
        });
        instances.push(Instance {
            feature: feature.clone(),
            planes: planes.collect(),
        });
    }
    let differences = measurements
        .iter()
        .map(|measurement| measurement.plan(planner))
        .collect::<Result<_>>()?;
    Ok(Box::new(FloatMotion {
        instances,
        differences,
    }))
}

fn check_shape(feature: &Feature, format: FrameFormat) -> Result<()> {
    let halves = feature.flag(&ADD_HALVED);
    ensure!(
        !halves || format.width <= WIDEST_HALVED,
        "{format} is too wide for motion_add_scale1, which takes at most {WIDEST_HALVED} columns"
    );
    if feature.flag(&ADD_CHROMA) {
        ensure!(
            format.chroma != Chroma::None,
            "motion_add_uv needs chroma, and these pictures have none"
        );
        ensure!(
            format
                .planes()
                .all(|plane| plane.width.min(plane.height) >= SMALLEST_SIDE),
            "{format} is too small for motion_add_uv, which needs chroma of at least {SMALLEST_SIDE}x{SMALLEST_SIDE}"
        );
        ensure!(
            !halves || format.chroma == Chroma::Yuv444,
            "motion_add_uv with motion_add_scale1 needs 4:4:4: libvmaf's result is undefined for {format}"
        );
    }
    Ok(())
}

impl FloatMotion {
    /// libvmaf adds the scales as floats and the planes as doubles.
    fn mean_difference(&self, instance: &Instance, sums: &[u64]) -> f64 {
        let plane = |scales: &Vec<usize>| {
            scales
                .iter()
                .map(|&scale| self.differences[scale].of(sums))
                .sum::<f32>()
        };
        instance.planes.iter().map(plane).map(f64::from).sum()
    }
}

impl Metric for FloatMotion {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let index = sums.reference_index;
        for instance in &self.instances {
            let feature = &instance.feature;
            // Unlike the integer feature, this one blends changes that it has not capped.
            let measured = |index| {
                Some(
                    self.mean_difference(instance, (sums.reference)(index)?)
                        * feature.number(&FPS_WEIGHT),
                )
            };
            let changes = Changes {
                feature,
                frames_back: 1,
                measured: &measured,
            };
            if feature.flag(&DEBUG) {
                values.put(
                    feature,
                    "motion",
                    capped(feature, changes.at(index).unwrap_or(0.0)),
                );
            }
            values.put(feature, "motion2", capped(feature, changes.motion2(index)));
            values.put(feature, "motion3", changes.blended(index));
        }
    }

    fn last_reference_needed(&self, index: u64) -> u64 {
        index + 1
    }
}
