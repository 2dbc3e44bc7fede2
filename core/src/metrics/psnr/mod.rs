//! Peak signal-to-noise ratio, and the moments, which read a plane in the same way.

mod float;
mod moment;

pub(super) use float::DESCRIPTOR as FLOAT;
pub use float::FloatPsnr;
pub(super) use moment::DESCRIPTOR as MOMENT;
pub use moment::Moments;

use super::depth::{peak, psnr_ceiling, step};
use super::sums::{SumRange, WIDE_SUM_PARTS, wide_sum};
use super::{
    DamageMap, Descriptor, Direction, Feature, Finalize, KeySpec, MapSums, MappedScale, Metric,
    Needs, OptionSpec, PlanBuilder, Sums, Unit, Values, aggregate, decibels,
};
use crate::format::StorePlane;
use crate::refusal::Checked;

const ENABLE_CHROMA: OptionSpec = OptionSpec::flag("enable_chroma", true);
const ENABLE_MSE: OptionSpec = OptionSpec::flag("enable_mse", false);
const ENABLE_APSNR: OptionSpec = OptionSpec::flag("enable_apsnr", false);
const REDUCED_PEAK: OptionSpec = OptionSpec::flag("reduced_hbd_peak", false);
const MIN_SSE: OptionSpec = OptionSpec::number("min_sse", 0.0, 0.0, f64::MAX);

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "psnr",
    range: "0 to 60 dB at 8 bits",
    purpose: "Plain error; the common ground of codec comparisons",
    options: &[
        ENABLE_CHROMA,
        ENABLE_MSE,
        ENABLE_APSNR,
        REDUCED_PEAK,
        MIN_SSE,
    ],
    min_side: 2,
    model_inputs: &[
        ("psnr_y", "psnr_y"),
        ("psnr_cb", "psnr_cb"),
        ("psnr_cr", "psnr_cr"),
    ],
    keys: &[
        KeySpec::new("psnr", Direction::Higher, Unit::Decibels).aggregated_with(ENABLE_APSNR),
        KeySpec::new("mse", Direction::Lower, Unit::SquaredLevels),
    ],
    needs: |feature| Needs {
        chroma: feature.flag(&ENABLE_CHROMA),
        ..Needs::LUMA
    },
    plan,
};

const PLANE_NAMES: [&str; 3] = ["y", "cb", "cr"];
/// Stands in for an error of zero.
const SMALLEST_MSE: f64 = 1e-16;

pub struct Plane {
    pub name: &'static str,
    pub plane: StorePlane,
    /// The wide sum of the squared differences.
    pub error: SumRange,
    samples: f64,
    /// The highest PSNR that is reported.
    ceiling: f64,
}

impl Plane {
    fn new(builder: &mut PlanBuilder, name: &'static str, plane: StorePlane, ceiling: f64) -> Self {
        Self {
            name,
            plane,
            error: builder.sums(WIDE_SUM_PARTS),
            samples: f64::from(plane.width * plane.height),
            ceiling,
        }
    }

    fn mse(&self, sums: &Sums) -> f64 {
        wide_sum(self.error.of(sums.pair)) / self.samples
    }

    fn psnr(&self, sums: &Sums, peak_squared: f64) -> f64 {
        decibels(peak_squared / self.mse(sums).max(SMALLEST_MSE)).min(self.ceiling)
    }
}

pub struct Psnr {
    feature: Feature,
    peak_squared: f64,
    pub planes: Vec<Plane>,
    /// A cell has luma's squared error.
    pub map: MapSums,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    // No option changes the keys, so all requests have been joined into one.
    let feature = features[0].clone();
    let depth = builder.format.depth;
    let peak_squared = if feature.flag(&REDUCED_PEAK) {
        peak(u8::BITS) * step(depth)
    } else {
        peak(depth)
    }
    .powi(2);
    let min_sse = feature.number(&MIN_SSE);
    let names = &PLANE_NAMES[..if feature.flag(&ENABLE_CHROMA) { 3 } else { 1 }];

    let mut planes = Vec::new();
    for (plane, &name) in builder.format.planes().zip(names) {
        let samples = f64::from(plane.width * plane.height);
        let ceiling = if min_sse == 0.0 {
            psnr_ceiling(depth)
        } else {
            decibels(peak_squared / (min_sse / samples)).ceil()
        };
        planes.push(Plane::new(builder, name, plane, ceiling));
    }
    let luma = MappedScale::new(builder.format.size(), 1);
    Ok(Metric::Psnr(Psnr {
        map: MapSums::new(builder, &feature, [luma]),
        feature,
        peak_squared,
        planes,
    }))
}

impl Finalize for Psnr {
    fn map(&self, sums: &[u64]) -> Option<DamageMap> {
        let samples = self.planes[0].samples;
        self.map
            .draw(sums, |_, _| |cell: &[u64]| cell[0] as f64 / samples)
    }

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
        if !self.feature.flag(&ENABLE_APSNR) {
            return;
        }
        let [signal_suffix, noise_suffix] = aggregate::SUM_SUFFIXES;
        for plane in &self.planes {
            let signal = self.peak_squared * plane.samples * pairs as f64;
            let noise = wide_sum(plane.error.of(totals));
            // The two sums let the chunks of a title be merged.
            for (suffix, value) in [
                ("", aggregate::from_sums(signal, noise)),
                (signal_suffix, signal),
                (noise_suffix, noise),
            ] {
                values.put(
                    &self.feature,
                    format_args!("{}{}{suffix}", aggregate::PREFIX, plane.name),
                    value,
                );
            }
        }
    }
}
