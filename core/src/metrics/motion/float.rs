//! Motion in floating point, which blurs each frame before it takes their difference.

use bytemuck::{Pod, Zeroable};

use super::{
    BLEND_FACTOR, BLEND_OFFSET, Changes, FORCE_ZERO, FPS_WEIGHT, MAX_VALUE, capped, needs,
};
use crate::format::{Chroma, FrameFormat, StorePlane};
use crate::metrics::sums::SumRange;
use crate::metrics::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, OptionSpec, PlanBuilder,
    Sums, Unit, Values, position_or_push,
};
use crate::refusal::{Checked, require};

const ADD_HALVED: OptionSpec = OptionSpec::flag("motion_add_scale1", false).suffixed("mdc");
const ADD_CHROMA: OptionSpec = OptionSpec::flag("motion_add_uv", false).suffixed("mau");
const FILTER_SIZE: OptionSpec = OptionSpec::integer("motion_filter_size", 5, 0, 9).suffixed("mfs");
const DEBUG: OptionSpec = OptionSpec::flag("debug", true);

const MIN_SIDE: u32 = 3;
/// The widest picture that libvmaf halves.
const WIDEST_HALVED: u32 = 15360;

pub(in crate::metrics) static DESCRIPTOR: Descriptor = Descriptor {
    name: "float_motion",
    range: "0 and up",
    purpose: "motion in floating point, for the vmaf_float models",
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
    min_side: MIN_SIDE,
    model_inputs: &[
        ("VMAF_feature_motion_score", "motion"),
        ("VMAF_feature_motion2_score", "motion2"),
        ("VMAF_feature_motion3_score", "motion3"),
    ],
    keys: &[KeySpec::new("motion", Direction::Neither, Unit::Levels)],
    needs: |feature| Needs {
        chroma: feature.flag(&ADD_CHROMA),
        ..needs(1)
    },
    plan,
};

struct Instance {
    feature: Feature,
    /// For each plane, its scales' positions in `differences`.
    planes: Vec<Vec<usize>>,
}

pub struct FloatMotion {
    pub differences: Vec<MeanDifference>,
    instances: Vec<Instance>,
}

/// Five symmetric taps. Back ends may hand them to their kernels as they are.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub struct Filter {
    pub outer: f32,
    pub inner: f32,
    pub centre: f32,
}

impl Filter {
    /// libvmaf has three filters, and takes the widest for any size but 1 and 3.
    fn of_size(size: u32) -> Self {
        let [outer, inner, centre] = match size {
            1 => [0.0, 0.0, 1.0],
            3 => [0.0, 0.166378498, 0.667243004],
            _ => [0.054488685, 0.244201342, 0.402619947],
        }
        .map(|tap: f64| tap as f32);
        Self {
            outer,
            inner,
            centre,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Measurement {
    pub component: usize,
    pub filter: Filter,
    /// Whether the blurred frames are compared at half their size.
    pub halved: bool,
}

/// Where the centres of a halved side's samples lie among the side's own.
pub fn halved_positions(side: u32) -> impl Iterator<Item = f32> {
    let count = side.div_ceil(2);
    let ratio = f64::from(side as f32 / count as f32);
    (0..count).map(move |index| ((f64::from(index) + 0.5) * ratio - 0.5) as f32)
}

/// A measurement of each reference frame against the one before it.
pub struct MeanDifference {
    pub measurement: Measurement,
    pub plane: StorePlane,
    /// The columns and rows that are compared.
    pub size: [u32; 2],
    /// The bits of a float: the absolute differences, added along each row and then down the rows.
    pub total: SumRange,
}

impl MeanDifference {
    fn new(builder: &mut PlanBuilder, measurement: Measurement) -> Self {
        let plane = builder
            .format
            .planes()
            .nth(measurement.component)
            .expect("the format has been checked for chroma");
        let divisor = if measurement.halved { 2 } else { 1 };
        Self {
            measurement,
            plane,
            size: [plane.width, plane.height].map(|side| side.div_ceil(divisor)),
            total: builder.sums(1),
        }
    }

    fn of(&self, sums: &[u64]) -> f32 {
        let [columns, rows] = self.size;
        f32::from_bits(self.total.of(sums)[0] as u32) / (columns * rows) as f32
    }
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let mut instances = Vec::new();
    let mut measurements = Vec::new();
    for feature in features {
        check_format(feature, builder.format)?;
        let filter = Filter::of_size(feature.number(&FILTER_SIZE) as u32);
        let scales: &[bool] = if feature.flag(&ADD_HALVED) {
            &[false, true]
        } else {
            &[false]
        };
        let planes = (0..if feature.flag(&ADD_CHROMA) { 3 } else { 1 }).map(|component| {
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
    builder.look_back(1);
    let differences = measurements
        .into_iter()
        .map(|measurement| MeanDifference::new(builder, measurement))
        .collect();
    Ok(Metric::FloatMotion(FloatMotion {
        differences,
        instances,
    }))
}

fn check_format(feature: &Feature, format: FrameFormat) -> Checked<()> {
    let halves = feature.flag(&ADD_HALVED);
    require!(
        !halves || format.width <= WIDEST_HALVED,
        "{format} is too wide for motion_add_scale1, which takes at most {WIDEST_HALVED} columns"
    );
    if feature.flag(&ADD_CHROMA) {
        require!(
            format.chroma != Chroma::None,
            "motion_add_uv needs chroma, and these pictures have none"
        );
        require!(
            format
                .planes()
                .all(|plane| plane.width.min(plane.height) >= MIN_SIDE),
            "{format} is too small for motion_add_uv, which needs chroma of at least {MIN_SIDE}x{MIN_SIDE}"
        );
        require!(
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

impl Finalize for FloatMotion {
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
}
