//! The mean and the mean square of each picture's luma, on an 8-bit scale.

use crate::metrics::depth::step;
use crate::metrics::sums::{SumRange, WIDE_SUM_PARTS, wide_sum};
use crate::metrics::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, PlanBuilder, Sums, Unit,
    Values,
};
use crate::refusal::Checked;

pub(in crate::metrics) static DESCRIPTOR: Descriptor = Descriptor {
    name: "float_moment",
    range: "0 and up",
    purpose: "The mean and the mean square of luma, on both sides",
    options: &[],
    min_side: 1,
    model_inputs: &[],
    keys: &[
        KeySpec::new("float_moment_ref1st", Direction::Neither, Unit::Levels),
        KeySpec::new(
            "float_moment_ref2nd",
            Direction::Neither,
            Unit::SquaredLevels,
        ),
        KeySpec::new("float_moment_dis1st", Direction::Neither, Unit::Levels),
        KeySpec::new(
            "float_moment_dis2nd",
            Direction::Neither,
            Unit::SquaredLevels,
        ),
    ],
    needs: |_| Needs::LUMA,
    plan,
};

const PICTURE_NAMES: [&str; 2] = ["ref", "dis"];
/// The sum of the samples, and the wide sum of their squares.
const SUMS_PER_PICTURE: usize = 1 + WIDE_SUM_PARTS;

pub struct Moments {
    feature: Feature,
    /// The reference's sums, and then the distorted picture's.
    pub sums: SumRange,
    pixels: f64,
    /// The sample value of one 8-bit step.
    step: f64,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let format = builder.format;
    Ok(Metric::Moments(Moments {
        feature: features[0].clone(),
        sums: builder.sums(PICTURE_NAMES.len() * SUMS_PER_PICTURE),
        pixels: format.pixels() as f64,
        step: step(format.depth),
    }))
}

impl Finalize for Moments {
    fn score(&self, sums: &Sums, values: &mut Values) {
        for (name, sums) in PICTURE_NAMES
            .iter()
            .zip(self.sums.of(sums.pair).chunks(SUMS_PER_PICTURE))
        {
            let first = sums[0] as f64 / self.step;
            let second = wide_sum(&sums[1..]) / (self.step * self.step);
            values.put(
                &self.feature,
                format_args!("float_moment_{name}1st"),
                first / self.pixels,
            );
            values.put(
                &self.feature,
                format_args!("float_moment_{name}2nd"),
                second / self.pixels,
            );
        }
    }
}
