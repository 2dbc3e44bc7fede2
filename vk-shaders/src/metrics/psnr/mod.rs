//! Peak signal-to-noise ratio, and the moments, which read a plane in the same way.

mod float;
mod moment;
mod run;

use anyhow::Result;

pub(super) use float::EXTRACTOR as FLOAT;
pub(super) use moment::EXTRACTOR as MOMENT;

use super::depth::{peak, psnr_ceiling, step};
use super::sums::{SumRange, WIDE_SUM_PARTS, wide_sum};
use super::{Extractor, Feature, Metric, OptionSpec, Planner, Sums, Values, decibels};
use crate::frame::StorePlane;
use crate::gpu::spirv;

const ENABLE_CHROMA: OptionSpec = OptionSpec::flag("enable_chroma", true);
const ENABLE_MSE: OptionSpec = OptionSpec::flag("enable_mse", false);
const ENABLE_APSNR: OptionSpec = OptionSpec::flag("enable_apsnr", false);
const REDUCED_PEAK: OptionSpec = OptionSpec::flag("reduced_hbd_peak", false);
const MIN_SSE: OptionSpec = OptionSpec::number("min_sse", 0.0, 0.0, f64::MAX);

pub(super) static EXTRACTOR: Extractor = Extractor {
    name: "psnr",
    options: &[
        ENABLE_CHROMA,
        ENABLE_MSE,
        ENABLE_APSNR,
        REDUCED_PEAK,
        MIN_SSE,
    ],
    smallest_side: 2,
    model_inputs: &[
        ("psnr_y", "psnr_y"),
        ("psnr_cb", "psnr_cb"),
        ("psnr_cr", "psnr_cr"),
    ],
    needs_chroma: |feature| feature.flag(&ENABLE_CHROMA),
    plan,
};

const PLANE_NAMES: [&str; 3] = ["y", "cb", "cr"];
/// Stands in for an error of zero.
const SMALLEST_MSE: f64 = 1e-16;

struct Plane {
    name: &'static str,
    samples: f64,
    /// The highest PSNR that is reported.
    ceiling: f64,
    error: SumRange,
}

impl Plane {
    fn plan(
        planner: &mut Planner,
        name: &'static str,
        plane: StorePlane,
        ceiling: f64,
    ) -> Result<Self> {
        let error = run::plan_run(
            planner,
            format!("psnr-{name}"),
            spirv!("metrics/psnr/psnr"),
            plane,
            WIDE_SUM_PARTS,
        )?;
        Ok(Self {
            name,
            samples: f64::from(plane.width * plane.height),
            ceiling,
            error,
        })
    }

    fn mse(&self, sums: &Sums) -> f64 {
        wide_sum(self.error.of(sums.pair)) / self.samples
    }

    fn psnr(&self, sums: &Sums, peak_squared: f64) -> f64 {
        decibels(peak_squared / self.mse(sums).max(SMALLEST_MSE)).min(self.ceiling)
    }
}

struct Psnr {
    feature: Feature,
    peak_squared: f64,
    planes: Vec<Plane>,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    // No option changes the keys, so all requests have been joined into one.
    let feature = features[0].clone();
    let depth = planner.format.depth;
    let peak_squared = if feature.flag(&REDUCED_PEAK) {
        peak(u8::BITS) * step(depth)
    } else {
        peak(depth)
    }
    .powi(2);
    let min_sse = feature.number(&MIN_SSE);
    let names = &PLANE_NAMES[..if feature.needs_chroma() { 3 } else { 1 }];

    let mut planes = Vec::new();
    for (plane, &name) in planner.format.planes().zip(names) {
        let samples = f64::from(plane.width * plane.height);
        let ceiling = if min_sse == 0.0 {
            psnr_ceiling(depth)
        } else {
            decibels(peak_squared / (min_sse / samples)).ceil()
        };
        planes.push(Plane::plan(planner, name, plane, ceiling)?);
    }
    Ok(Box::new(Psnr {
        feature,
        peak_squared,
        planes,
    }))
}

/// The PSNR of a whole run's sums of squares. Its ceiling is the ratio for a total error of half a step.
pub fn apsnr(signal: f64, noise: f64) -> f64 {
    decibels(signal / noise).min(decibels(signal * 2.0).ceil())
}

impl Metric for Psnr {
    fn score(&self, sums: &Sums, values: &mut Values) {
        for plane @ Plane { name, .. } in &self.planes {
            values.put(
                &self.feature,
                format_args!("psnr_{name}"),
                plane.psnr(sums, self.peak_squared),
            );
            if self.feature.flag(&ENABLE_MSE) {
                values.put(&self.feature, format_args!("mse_{name}"), plane.mse(sums));
            }
        }
    }

    fn aggregate(&self, totals: &[u128], pairs: u64, values: &mut Values) {
        for plane in self
            .planes
            .iter()
            .filter(|_| self.feature.flag(&ENABLE_APSNR))
        {
            let signal = self.peak_squared * plane.samples * pairs as f64;
            let noise = wide_sum(plane.error.of(totals));
            // The two sums let the chunks of a title be merged.
            for (suffix, value) in [
                ("", apsnr(signal, noise)),
                ("-signal", signal),
                ("-noise", noise),
            ] {
                values.put(
                    &self.feature,
                    format_args!("apsnr_{}{suffix}", plane.name),
                    value,
                );
            }
        }
    }
}
