//! The passes that total the steps between columns and between rows, and then add those up for each grid.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::blockiness::{Blockiness, NEIGHBOURS, PERIODS};

use super::planner::{KernelPlane, Pass};
use super::{Planner, Scope};
use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};

/// This mirrors steps.comp.
const INVOCATIONS: u32 = 64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct StepsParameters {
    plane: KernelPlane,
    totals_offset: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct GridsParameters {
    totals_offset: u32,
    place_count: u32,
    sums_offset: u32,
}

pub(super) fn plan(planner: &mut Planner, blockiness: &Blockiness) -> Result<()> {
    let format = planner.format;
    let neighbours = NEIGHBOURS as u32;
    for (axis, name) in ["columns", "rows"].into_iter().enumerate() {
        let place_count = format.size()[axis];
        let totals_offset = planner.scratch(place_count * size_of::<f32>() as u32)?;
        let steps = StepsParameters {
            plane: format.luma().into(),
            totals_offset,
        };
        let constants = [format.depth, neighbours, axis as u32];
        planner.pass(Pass {
            name: format!("blockiness-{name}"),
            stage: 0,
            scope: Scope::Pair,
            kernel: KernelSpec::new(spirv!("metrics/blockiness/steps"), &constants),
            groups: [place_count.div_ceil(INVOCATIONS), 1],
            parameters: bytemuck::bytes_of(&steps).to_vec(),
        });
        let grids = GridsParameters {
            totals_offset,
            place_count,
            sums_offset: blockiness.sums[axis].byte_offset(),
        };
        let constants = [PERIODS.count() as u32, *PERIODS.start() as u32, neighbours];
        planner.pass(Pass {
            name: "blockiness-grids".into(),
            stage: 1,
            scope: Scope::Pair,
            kernel: KernelSpec::new(spirv!("metrics/blockiness/grids"), &constants),
            groups: [1, 1],
            parameters: bytemuck::bytes_of(&grids).to_vec(),
        });
    }
    Ok(())
}
