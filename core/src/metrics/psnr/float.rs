//! The PSNR of luma under the name of libvmaf's floating-point extractor, which gives the same ratio.

use super::Plane;
use crate::metrics::depth::{peak, psnr_ceiling};
use crate::metrics::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, PlanBuilder, Sums, Unit,
    Values,
};
use crate::refusal::Checked;

const KEY: &str = "float_psnr";

pub(in crate::metrics) static DESCRIPTOR: Descriptor = Descriptor {
    name: KEY,
    range: "0 to 60 dB at 8 bits",
    purpose: "psnr of luma, under libvmaf's other name",
    options: &[],
    min_side: 1,
    model_inputs: &[(KEY, KEY)],
    keys: &[KeySpec::new(KEY, Direction::Higher, Unit::Decibels)],
    needs: |_| Needs::LUMA,
    plan,
};

pub struct FloatPsnr {
    feature: Feature,
    peak_squared: f64,
    pub luma: Plane,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let format = builder.format;
    Ok(Metric::FloatPsnr(FloatPsnr {
        feature: features[0].clone(),
        peak_squared: peak(format.depth).powi(2),
        luma: Plane::new(builder, "float", format.luma(), psnr_ceiling(format.depth)),
    }))
}

impl Finalize for FloatPsnr {
    fn score(&self, sums: &Sums, values: &mut Values) {
        values.put(&self.feature, KEY, self.luma.psnr(sums, self.peak_squared));
    }
}
