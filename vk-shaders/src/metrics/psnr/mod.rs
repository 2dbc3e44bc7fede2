//! PSNR and the moments, whose kernels read a plane of both pictures as one run of samples: see run.glsl.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::format::StorePlane;
use vmafcompare_core::metrics::map::{CELL_SIDES, Layer};
use vmafcompare_core::metrics::psnr::{FloatPsnr, Moments, Plane, Psnr};
use vmafcompare_core::metrics::sums::SumRange;

use crate::error::Result;
use crate::gpu::{KernelSpec, Spirv, spirv};
use crate::metrics::map::with_layer;
use crate::metrics::planner::{KernelPlane, Pass};
use crate::metrics::{Planner, Scope};

const INVOCATIONS: u32 = 256;
const BLOCKS_PER_INVOCATION: u32 = 4;
const BLOCK_BYTES: u32 = 16;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    plane_offset: u32,
    block_count: u32,
    sums_offset: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MapParameters {
    luma: KernelPlane,
}

pub(super) fn plan(planner: &mut Planner, psnr: &Psnr) -> Result<()> {
    for plane in &psnr.planes {
        plan_error(planner, plane)?;
    }
    if let Some(layer) = psnr.map.layer(0) {
        plan_map(planner, layer);
    }
    Ok(())
}

fn plan_map(planner: &mut Planner, layer: &Layer) {
    let luma = planner.format.luma();
    let rows = CELL_SIDES[0];
    let constants = with_layer(&[INVOCATIONS, planner.format.depth, rows], Some(layer));
    planner.pass(Pass {
        name: "psnr-map".into(),
        stage: 0,
        scope: Scope::Pair,
        kernel: KernelSpec::new(spirv!("metrics/psnr/map"), &constants),
        groups: [luma.width.div_ceil(INVOCATIONS), luma.height.div_ceil(rows)],
        parameters: bytemuck::bytes_of(&MapParameters { luma: luma.into() }).to_vec(),
    });
}

pub(super) fn plan_float(planner: &mut Planner, psnr: &FloatPsnr) -> Result<()> {
    plan_error(planner, &psnr.luma)
}

pub(super) fn plan_moments(planner: &mut Planner, moments: &Moments) -> Result<()> {
    let luma = planner.format.luma();
    plan_run(
        planner,
        "float-moment".into(),
        spirv!("metrics/psnr/moment"),
        luma,
        &moments.sums,
    )
}

fn plan_error(planner: &mut Planner, plane: &Plane) -> Result<()> {
    let name = format!("psnr-{}", plane.name);
    let spirv = if planner.tuning.dot_products && planner.format.depth == u8::BITS {
        spirv!("metrics/psnr/psnr_dot")
    } else {
        spirv!("metrics/psnr/psnr")
    };
    plan_run(planner, name, spirv, plane.plane, &plane.error)
}

fn plan_run(
    planner: &mut Planner,
    name: String,
    spirv: Spirv,
    plane: StorePlane,
    sums: &SumRange,
) -> Result<()> {
    let blocks = plane.bytes() / BLOCK_BYTES;
    planner.pass(Pass {
        name,
        stage: 0,
        scope: Scope::Pair,
        kernel: KernelSpec::new(
            spirv,
            &[INVOCATIONS, planner.format.depth, BLOCKS_PER_INVOCATION],
        ),
        groups: [blocks.div_ceil(INVOCATIONS * BLOCKS_PER_INVOCATION), 1],
        parameters: bytemuck::bytes_of(&Parameters {
            plane_offset: plane.offset,
            block_count: blocks,
            sums_offset: sums.byte_offset(),
        })
        .to_vec(),
    });
    Ok(())
}
