//! Anti-noise signal-to-noise ratio: luma's SNR after a blur that is stronger on the distorted side.

use anyhow::Result;

use super::band::Totals;
use super::depth::{peak, psnr_ceiling, step};
use super::level::Level;
use super::{Extractor, Feature, Metric, Planner, Sums, Values, decibels};
use crate::frame::FrameFormat;
use crate::gpu::spirv;

pub(super) static EXTRACTOR: Extractor = Extractor {
    name: "float_ansnr",
    options: &[],
    smallest_side: 3,
    model_inputs: &[("float_ansnr", "float_ansnr")],
    needs_chroma: |_| false,
    plan,
};

const LEAST_NOISE: f64 = 1e-10;

struct Ansnr {
    feature: Feature,
    energies: Totals,
    format: FrameFormat,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let level = Level::full_size(planner);
    let energies = Totals::plan(
        planner,
        level,
        "float_ansnr",
        spirv!("metrics/float_ansnr/energy"),
        &[],
        level.ready,
    )?;
    Ok(Box::new(Ansnr {
        feature: features[0].clone(),
        energies,
        format: planner.format,
    }))
}

impl Metric for Ansnr {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let ([signal, noise], depth) = (self.energies.of(sums.pair), self.format.depth);
        let (peak, ceiling) = (peak(depth) / step(depth), psnr_ceiling(depth));
        let ratio = if noise == 0.0 {
            ceiling
        } else {
            decibels((signal / noise).into())
        };
        let peak_ratio =
            decibels(peak * peak * self.format.pixels() as f64 / f64::from(noise).max(LEAST_NOISE));
        values.put(&self.feature, "float_ansnr", ratio);
        values.put(&self.feature, "float_anpsnr", peak_ratio.min(ceiling));
    }
}
