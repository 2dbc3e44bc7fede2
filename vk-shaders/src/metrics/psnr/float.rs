//! The PSNR of luma under the name of libvmaf's floating-point extractor, which gives the same ratio.

use anyhow::Result;

use super::Plane;
use crate::metrics::depth::{peak, psnr_ceiling};
use crate::metrics::{Extractor, Feature, Metric, Planner, Sums, Values};

const KEY: &str = "float_psnr";

pub(in crate::metrics) static EXTRACTOR: Extractor = Extractor {
    name: KEY,
    options: &[],
    smallest_side: 1,
    model_inputs: &[(KEY, KEY)],
    needs_chroma: |_| false,
    plan,
};

struct FloatPsnr {
    feature: Feature,
    peak_squared: f64,
    luma: Plane,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let format = planner.format;
    Ok(Box::new(FloatPsnr {
        feature: features[0].clone(),
        peak_squared: peak(format.depth).powi(2),
        luma: Plane::plan(planner, "float", format.luma(), psnr_ceiling(format.depth))?,
    }))
}

impl Metric for FloatPsnr {
    fn score(&self, sums: &Sums, values: &mut Values) {
        values.put(&self.feature, KEY, self.luma.psnr(sums, self.peak_squared));
    }
}
