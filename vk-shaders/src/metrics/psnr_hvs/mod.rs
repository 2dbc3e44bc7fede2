//! A pass for each plane, which sums the visible errors of its blocks' DCT coefficients.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::psnr_hvs::{Plane, PsnrHvs, weights};

use super::planner::{Pass, stored_bits};
use super::{Planner, Scope};
use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};

/// This mirrors psnr_hvs.comp.
const BLOCKS_PER_GROUP: u32 = 32;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    weights: u64,
    plane_offset: u32,
    stride: u32,
    blocks_per_row: u32,
    block_count: u32,
    sums_offset: u32,
    padding: u32,
}

pub(super) fn plan(planner: &mut Planner, hvs: &PsnrHvs) -> Result<()> {
    let format = planner.format;
    for (component, planned) in hvs.planes.iter().enumerate() {
        let Plane {
            key,
            plane,
            blocks_per_row,
            block_count,
            ref error,
            ..
        } = *planned;
        let parameters = Parameters {
            weights: planner.constants(&weights(component))?,
            plane_offset: plane.offset,
            stride: plane.stride,
            blocks_per_row,
            block_count,
            sums_offset: error.byte_offset(),
            padding: 0,
        };
        // The dispatch has two dimensions, since one may be limited to 65535 workgroups.
        let groups_per_row = blocks_per_row.div_ceil(BLOCKS_PER_GROUP);
        planner.pass(Pass {
            name: key.replace('_', "-"),
            stage: 0,
            scope: Scope::Pair,
            kernel: KernelSpec::new(
                spirv!("metrics/psnr_hvs/psnr_hvs"),
                &[stored_bits(format.depth)],
            ),
            groups: [
                groups_per_row,
                block_count.div_ceil(groups_per_row * BLOCKS_PER_GROUP),
            ],
            parameters: bytemuck::bytes_of(&parameters).to_vec(),
        });
    }
    Ok(())
}
