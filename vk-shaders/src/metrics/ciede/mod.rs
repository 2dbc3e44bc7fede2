//! The mean CIEDE2000 colour difference, on a logarithmic scale.

mod bearings;
mod chroma;

use anyhow::{Result, bail};
use bytemuck::{Pod, Zeroable};

use super::depth::{step, stored_bits};
use super::planner::{KernelPlane, Pass};
use super::sums::{LIMBS, SumRange, limb_sum};
use super::wide::fuses_products;
use super::{Extractor, Feature, Metric, Planner, Scope, Sums, Values};
use crate::gpu::{Kernel, spirv};
use chroma::ChromaLayout;

pub(super) static EXTRACTOR: Extractor = Extractor {
    name: "ciede",
    options: &[],
    smallest_side: 2,
    model_inputs: &[(KEY, KEY)],
    needs_chroma: |_| true,
    plan,
};

const KEY: &str = "ciede2000";
/// The score of a mean difference of 1.
const UNIT_SCORE: f64 = 45.0;

// These mirror ciede.comp.
const TILE: [u32; 2] = [32, 64];
const DIFFERENCE_UNIT: f64 = (1u64 << 48) as f64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    bearings: u64,
    luma: KernelPlane,
    chroma: ChromaLayout,
    unit: f32,
    sums_offset: u32,
}

struct Ciede {
    feature: Feature,
    pixels: f64,
    difference: SumRange,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let format = planner.format;
    let [luma, cb, cr] = format.planes().collect::<Vec<_>>()[..] else {
        bail!("{format} has no chroma")
    };
    let constants = [
        stored_bits(format.depth),
        fuses_products(planner.device)?.into(),
    ];
    let difference = planner.sums(LIMBS);
    let parameters = Parameters {
        bearings: planner.constants(&bearings::bearings())?,
        luma: luma.into(),
        chroma: ChromaLayout::new(format, [cb, cr]),
        unit: step(format.depth).recip() as f32,
        sums_offset: difference.byte_offset(),
    };
    planner.pass(Pass {
        name: "ciede".into(),
        stage: 0,
        scope: Scope::Pair,
        kernel: Kernel::new(planner.device, spirv!("metrics/ciede/ciede"), &constants)?,
        groups: [luma.width.div_ceil(TILE[0]), luma.height.div_ceil(TILE[1])],
        parameters: bytemuck::bytes_of(&parameters).to_vec(),
    });
    Ok(Box::new(Ciede {
        feature: features[0].clone(),
        pixels: format.pixels() as f64,
        difference,
    }))
}

impl Metric for Ciede {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let mean = limb_sum(self.difference.of(sums.pair)) / DIFFERENCE_UNIT / self.pixels;
        values.put(&self.feature, KEY, UNIT_SCORE - 20.0 * mean.log10());
    }
}
