//! The mean and the mean square of each picture's luma, on an 8-bit scale.

use anyhow::Result;

use super::run::plan_run;
use crate::gpu::spirv;
use crate::metrics::depth::step;
use crate::metrics::sums::{SumRange, WIDE_SUM_PARTS, wide_sum};
use crate::metrics::{Extractor, Feature, Metric, Planner, Sums, Values};

pub(in crate::metrics) static EXTRACTOR: Extractor = Extractor {
    name: "float_moment",
    options: &[],
    smallest_side: 1,
    model_inputs: &[],
    needs_chroma: |_| false,
    plan,
};

const PICTURE_NAMES: [&str; 2] = ["ref", "dis"];
/// The sum of the samples, and the wide sum of their squares.
const SUMS_PER_PICTURE: usize = 1 + WIDE_SUM_PARTS;

struct Moments {
    feature: Feature,
    sums: SumRange,
    pixels: f64,
    /// The sample value of one 8-bit step.
    step: f64,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let (format, sum_count) = (planner.format, PICTURE_NAMES.len() * SUMS_PER_PICTURE);
    Ok(Box::new(Moments {
        feature: features[0].clone(),
        sums: plan_run(
            planner,
            "float-moment".into(),
            spirv!("metrics/psnr/moment"),
            format.luma(),
            sum_count,
        )?,
        pixels: format.pixels() as f64,
        step: step(format.depth),
    }))
}

impl Metric for Moments {
    fn score(&self, sums: &Sums, values: &mut Values) {
        for (name, sums) in PICTURE_NAMES
            .iter()
            .zip(self.sums.of(sums.pair).chunks(SUMS_PER_PICTURE))
        {
            let (first, second) = (
                sums[0] as f64 / self.step,
                wide_sum(&sums[1..]) / (self.step * self.step),
            );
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
