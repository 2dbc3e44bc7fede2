//! The mean CIEDE2000 colour difference, on a logarithmic scale.

mod colour;

use anyhow::{Result, bail, ensure};
use bytemuck::{Pod, Zeroable};

use super::planner::Pass;
use super::sums::{SumRange, wide_sum};
use super::{Extractor, Feature, Metric, Planner, Scope, Sums, Values};
use crate::frame::Chroma;
use crate::gpu::{Kernel, spirv};
use colour::Decoding;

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
const DIFFERENCE_UNIT: f64 = (1 << 28) as f64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    decoding: Decoding,
    bearings: u64,
    width: u32,
    height: u32,
    luma_stride: u32,
    chroma_stride: u32,
    chroma_offsets: [u32; 2],
    chroma_shift: u32,
    sums_offset: u32,
}

struct Ciede {
    feature: Feature,
    pixels: f64,
    difference: SumRange,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let shape = planner.shape;
    let [luma, cb, cr] = shape.planes().collect::<Vec<_>>()[..] else { bail!("{shape} has no chroma") };
    let (chroma_shift, _) = shape.chroma.subsampling(1);
    let whole_chroma = (cb.width << chroma_shift, cb.height << chroma_shift) == (luma.width, luma.height);
    ensure!(
        shape.chroma != Chroma::Yuv422 && whole_chroma,
        "libvmaf reads outside the chroma planes of {shape}; use 4:4:4, or 4:2:0 with even sides"
    );
    let difference = planner.sums(2);
    let parameters = Parameters {
        decoding: Decoding::new(shape.depth, planner.constants(&colour::transfer_curve())?),
        bearings: planner.constants(&colour::bearings())?,
        width: luma.width,
        height: luma.height,
        luma_stride: luma.stride,
        chroma_stride: cb.stride,
        chroma_offsets: [cb.offset, cr.offset],
        chroma_shift,
        sums_offset: difference.byte_offset(),
    };
    planner.pass(Pass {
        name: "ciede".into(),
        stage: 0,
        scope: Scope::Pair,
        kernel: Kernel::new(planner.device, spirv!("metrics/ciede/ciede"), &[shape.depth.next_multiple_of(8)])?,
        groups: [luma.width.div_ceil(TILE[0]), luma.height.div_ceil(TILE[1])],
        parameters: bytemuck::bytes_of(&parameters).to_vec(),
    });
    Ok(Box::new(Ciede { feature: features[0].clone(), pixels: shape.pixels() as f64, difference }))
}

impl Metric for Ciede {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let mean = wide_sum(self.difference.of(sums.pair)) / DIFFERENCE_UNIT / self.pixels;
        values.put(&self.feature, KEY, UNIT_SCORE - 20.0 * mean.log10());
    }
}
