//! PU21-PSNR: the PSNR of luminance on a scale whose steps are equally visible, from 0.005 to 10,000 cd/m².

use super::sums::{LIMBS, SumRange, limb_sum};
use super::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, PlanBuilder, Sums, Unit,
    Values, decibels,
};
use crate::refusal::Checked;

const KEY: &str = "pu21_psnr";
/// The seven parameters of the fit for banding with glare.
pub const FIT: [f64; 7] = [
    0.353487901,
    0.3734658629,
    8.277049286e-5,
    0.9062562627,
    0.09150303166,
    0.9099517204,
    596.3148142,
];
/// In cd/m². Luminance is clipped to it.
pub const DOMAIN: [f64; 2] = [0.005, 10000.0];
/// The luminance whose value is the peak signal, about 256, so that SDR scores much as in PSNR.
const PEAK_LUMINANCE: f64 = 100.0;
/// The sum counts in parts of this.
pub const ONE: f64 = (1u64 << 36) as f64;

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: KEY,
    range: "dB",
    purpose: "PSNR of HDR luminance, on a scale that the eye finds even",
    options: &[],
    min_side: 2,
    model_inputs: &[],
    keys: &[KeySpec::new(KEY, Direction::Higher, Unit::Decibels)],
    needs: |_| Needs::LIGHT,
    plan,
};

#[derive(Clone)]
pub struct Pu21Psnr {
    feature: Feature,
    pixels: u64,
    /// A limb sum of the squared errors.
    pub sums: SumRange,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    Ok(Metric::Pu21Psnr(Pu21Psnr {
        feature: features[0].clone(),
        pixels: builder.colour_format.pixels(),
        sums: builder.sums(LIMBS),
    }))
}

fn encode(luminance: f64) -> f64 {
    let power = luminance.powf(FIT[3]);
    FIT[6] * (((FIT[0] + FIT[1] * power) / (1.0 + FIT[2] * power)).powf(FIT[4]) - FIT[5])
}

impl Finalize for Pu21Psnr {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let error = limb_sum(self.sums.of(sums.pair)) / ONE / self.pixels as f64;
        values.put(
            &self.feature,
            KEY,
            decibels(encode(PEAK_LUMINANCE).powi(2) / error),
        );
    }
}
