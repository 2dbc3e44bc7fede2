//! Anti-noise signal-to-noise ratio: luma's SNR after a blur that is stronger on the distorted side.

use super::depth::{peak, psnr_ceiling, step};
use super::sums::FloatTotals;
use super::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, PlanBuilder, Sums, Unit,
    Values, decibels,
};
use crate::format::FrameFormat;
use crate::refusal::Checked;

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "float_ansnr",
    range: "dB",
    purpose: "Signal to noise after a blur; a part of the earliest VMAF",
    options: &[],
    min_side: 3,
    model_inputs: &[("float_ansnr", "float_ansnr")],
    keys: &[
        KeySpec::new("float_ansnr", Direction::Higher, Unit::Decibels),
        KeySpec::new("float_anpsnr", Direction::Higher, Unit::Decibels),
    ],
    needs: |_| Needs::LUMA,
    plan,
};

const MIN_NOISE: f64 = 1e-10;

pub struct Ansnr {
    /// The energies of the signal and of the noise.
    pub energies: FloatTotals,
    feature: Feature,
    format: FrameFormat,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let energies = FloatTotals(builder.sums(1));
    Ok(Metric::Ansnr(Ansnr {
        feature: features[0].clone(),
        energies,
        format: builder.format,
    }))
}

impl Finalize for Ansnr {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let [signal, noise] = self.energies.of(sums.pair);
        let depth = self.format.depth;
        let peak = peak(depth) / step(depth);
        let ceiling = psnr_ceiling(depth);
        let ratio = if noise == 0.0 {
            ceiling
        } else {
            decibels((signal / noise).into())
        };
        let peak_ratio =
            decibels(peak * peak * self.format.pixels() as f64 / f64::from(noise).max(MIN_NOISE));
        values.put(&self.feature, "float_ansnr", ratio);
        values.put(&self.feature, "float_anpsnr", peak_ratio.min(ceiling));
    }
}
