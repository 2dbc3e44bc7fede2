//! The pass that sums the windows of SSIM's integer form.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::integer_ssim::{IntegerSsim, LOSS_BITS};

use super::map::with_layer;
use super::planner::{KernelPlane, Pass};
use super::{Planner, Scope};
use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};

const INVOCATIONS: u32 = 128;
/// The window takes four columns on either side of a tile.
const TILE: [u32; 2] = [INVOCATIONS - 8, 8];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    luma: KernelPlane,
    sums_offset: u32,
}

pub(super) fn plan(planner: &mut Planner, ssim: &IntegerSsim) -> Result<()> {
    let luma = planner.format.luma();
    let depth = planner.format.depth;
    let constants = with_layer(&[INVOCATIONS, depth, TILE[1], LOSS_BITS], ssim.map.layer(0));
    planner.pass(Pass {
        name: "integer-ssim".into(),
        stage: 0,
        scope: Scope::Pair,
        kernel: KernelSpec::new(spirv!("metrics/integer_ssim/windows"), &constants),
        groups: [luma.width.div_ceil(TILE[0]), luma.height.div_ceil(TILE[1])],
        parameters: bytemuck::bytes_of(&Parameters {
            luma: luma.into(),
            sums_offset: ssim.sums.byte_offset(),
        })
        .to_vec(),
    });
    Ok(())
}
