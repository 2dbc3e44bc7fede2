//! The passes that sum the differences of two blurred frames: along each row, then down the rows.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::motion::{Filter, FloatMotion, MeanDifference, halved_positions};

use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};
use crate::metrics::planner::{KernelPlane, Pass};
use crate::metrics::{Planner, Scope};

const INVOCATIONS: u32 = 128;
/// The rows that a workgroup sums.
const BAND_ROWS: u32 = 8;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct RowParameters {
    positions: u64,
    plane: KernelPlane,
    plane_offset: u32,
    size: [u32; 2],
    filter: Filter,
    rows_offset: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TotalParameters {
    row_count: u32,
    rows_offset: u32,
    total_offset: u32,
}

pub(in crate::metrics) fn plan(planner: &mut Planner, motion: &FloatMotion) -> Result<()> {
    for difference in &motion.differences {
        plan_difference(planner, difference)?;
    }
    Ok(())
}

fn plan_difference(planner: &mut Planner, difference: &MeanDifference) -> Result<()> {
    let MeanDifference {
        measurement,
        plane,
        size,
        ref total,
    } = *difference;
    let (name, spirv, positions) = if measurement.halved {
        let positions = [plane.width, plane.height]
            .into_iter()
            .flat_map(halved_positions);
        (
            "float-motion-halved",
            spirv!("metrics/motion/float_halved"),
            planner.constants(&Vec::from_iter(positions))?,
        )
    } else {
        ("float-motion", spirv!("metrics/motion/float_full"), 0)
    };
    let [_, rows] = size;
    let rows_offset = planner.reference_scratch(rows * size_of::<f32>() as u32)?;

    let parameters = RowParameters {
        positions,
        plane: plane.into(),
        plane_offset: plane.offset,
        size,
        filter: measurement.filter,
        rows_offset,
    };

    planner.pass(Pass {
        name: name.into(),
        stage: 0,
        scope: Scope::Reference,
        kernel: KernelSpec::new(spirv, &[INVOCATIONS, planner.format.depth, BAND_ROWS]),
        groups: [rows.div_ceil(BAND_ROWS), 1],
        parameters: bytemuck::bytes_of(&parameters).to_vec(),
    });
    planner.pass(Pass {
        name: "float-motion-total".into(),
        stage: 1,
        scope: Scope::Reference,
        kernel: KernelSpec::new(spirv!("metrics/motion/float_total"), &[INVOCATIONS]),
        groups: [1, 1],
        parameters: bytemuck::bytes_of(&TotalParameters {
            row_count: rows,
            rows_offset,
            total_offset: total.byte_offset(),
        })
        .to_vec(),
    });
    Ok(())
}
