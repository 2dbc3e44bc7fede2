//! The pass that sums CIEDE2000 colour differences.

mod bearings;

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::ciede::{ChromaLayout, Ciede};
use vmafcompare_core::metrics::depth::step;

use super::float_float::fuses_products;
use super::planner::{KernelPlane, Pass, stored_bits};
use super::{Planner, Scope};
use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};

/// This mirrors ciede.comp.
const TILE: [u32; 2] = [32, 64];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    bearings: u64,
    luma: KernelPlane,
    chroma: ChromaLayout,
    unit: f32,
    sums_offset: u32,
}

pub(super) fn plan(planner: &mut Planner, ciede: &Ciede) -> Result<()> {
    let format = planner.format;
    let luma = format.luma();
    let constants = [
        stored_bits(format.depth),
        fuses_products(planner.device)?.into(),
    ];

    let parameters = Parameters {
        bearings: planner.constants(&bearings::bearings())?,
        luma: luma.into(),
        chroma: ciede.chroma,
        unit: step(format.depth).recip() as f32,
        sums_offset: ciede.difference.byte_offset(),
    };
    planner.pass(Pass {
        name: "ciede".into(),
        stage: 0,
        scope: Scope::Pair,
        kernel: KernelSpec::new(spirv!("metrics/ciede/ciede"), &constants),
        groups: [luma.width.div_ceil(TILE[0]), luma.height.div_ceil(TILE[1])],
        parameters: bytemuck::bytes_of(&parameters).to_vec(),
    });
    Ok(())
}
