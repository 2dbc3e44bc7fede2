//! The pass of a kernel that reads a plane of both pictures as one run of samples: see run.glsl.

use anyhow::Result;

use crate::frame::StorePlane;
use crate::gpu::{Kernel, Spirv};
use crate::metrics::planner::Pass;
use crate::metrics::sums::SumRange;
use crate::metrics::{Planner, Scope};

const INVOCATIONS: u32 = 256;
const BLOCKS_PER_INVOCATION: u32 = 4;
const BLOCK_BYTES: u32 = 16;

pub(super) fn plan_run(
    planner: &mut Planner,
    name: String,
    spirv: Spirv,
    plane: StorePlane,
    sum_count: usize,
) -> Result<SumRange> {
    let (sums, blocks) = (planner.sums(sum_count), plane.bytes() / BLOCK_BYTES);
    planner.pass(Pass {
        name,
        stage: 0,
        scope: Scope::Pair,
        kernel: Kernel::new(
            planner.device,
            spirv,
            &[INVOCATIONS, planner.format.depth, BLOCKS_PER_INVOCATION],
        )?,
        groups: [blocks.div_ceil(INVOCATIONS * BLOCKS_PER_INVOCATION), 1],
        parameters: bytemuck::bytes_of(&[plane.offset, blocks, sums.byte_offset()]).to_vec(),
    });
    Ok(sums)
}
