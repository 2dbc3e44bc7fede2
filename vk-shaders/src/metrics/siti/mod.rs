//! The pass that sums the moments behind SI and TI.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::siti::{MAGNITUDE_DEPTH, Siti};

use super::planner::{KernelPlane, Pass};
use super::{Planner, Scope};
use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};

/// The pixels of a workgroup. This mirrors moments.comp.
const TILE: [u32; 2] = [128, 64];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    plane: KernelPlane,
    sums_offset: u32,
}

pub(super) fn plan(planner: &mut Planner, siti: &Siti) -> Result<()> {
    let luma = planner.format.luma();
    let constants = [planner.format.depth, MAGNITUDE_DEPTH];
    let parameters = Parameters {
        plane: luma.into(),
        sums_offset: siti.sums.byte_offset(),
    };
    planner.pass(Pass {
        name: "siti".into(),
        stage: 0,
        scope: Scope::Pair,
        kernel: KernelSpec::new(spirv!("metrics/siti/moments"), &constants),
        groups: [luma.width.div_ceil(TILE[0]), luma.height.div_ceil(TILE[1])],
        parameters: bytemuck::bytes_of(&parameters).to_vec(),
    });
    Ok(())
}
