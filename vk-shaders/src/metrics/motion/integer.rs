//! The pass that sums the blurred difference of two frames, in fixed point.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::motion::{Difference, Motion};

use crate::error::Result;
use crate::gpu::{KernelSpec, Tiles, spirv};
use crate::metrics::planner::{KernelPlane, Pass};
use crate::metrics::{Planner, Scope};

/// Invocations of a workgroup.
const GROUP: [u32; 2] = [32, 4];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    luma: KernelPlane,
    frames_back: u32,
    sums_offset: u32,
}

pub(in crate::metrics) fn plan(planner: &mut Planner, motion: &Motion) -> Result<()> {
    let luma = planner.format.luma();
    // Each invocation covers a strip of this many columns and rows.
    let (spirv, strip) = match planner.tuning.tiles {
        Tiles::Wide => (spirv!("metrics/motion/motion"), [8, 4]),
        Tiles::Compact => (spirv!("metrics/motion/compact"), [4, 8]),
    };
    let constants = [GROUP[0], GROUP[1], planner.format.depth, strip[1]];
    for Difference { frames_back, sum } in &motion.differences {
        planner.pass(Pass {
            name: "motion".into(),
            stage: 0,
            scope: Scope::Reference,
            kernel: KernelSpec::new(spirv, &constants),
            groups: [
                luma.width.div_ceil(GROUP[0] * strip[0]),
                luma.height.div_ceil(GROUP[1] * strip[1]),
            ],
            parameters: bytemuck::bytes_of(&Parameters {
                luma: luma.into(),
                frames_back: *frames_back as u32,
                sums_offset: sum.byte_offset(),
            })
            .to_vec(),
        });
    }
    Ok(())
}
