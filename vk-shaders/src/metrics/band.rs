//! Sums over a level in libvmaf's order: in floats, along each row and then down the rows.

use bytemuck::{Pod, Zeroable, bytes_of};
use vmafcompare_core::metrics::sums::FloatTotals;

use super::level::{KernelLevel, Level};
use super::planner::Pass;
use crate::error::Result;

use super::{Planner, Scope};
use crate::gpu::{KernelSpec, Spirv, spirv};

/// This mirrors glsl/band.glsl.
pub(super) const BAND_ROWS: u32 = 4;
const ROW_BYTES: u32 = size_of::<[f32; 2]>() as u32;

/// The end of the push constants of a kernel that is built on glsl/band.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Band {
    source: KernelLevel,
    rows_offset: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TotalParameters {
    rows_offset: u32,
    row_count: u32,
    sums_offset: u32,
}

/// Runs a kernel that is built on glsl/band.glsl, in a `stage` at which the level is ready, and adds up
/// its rows. Its push constants are `settings`, then a [`Band`].
pub(super) fn plan_totals(
    planner: &mut Planner,
    level: Level,
    name: &str,
    spirv: Spirv,
    settings: &[u8],
    stage: usize,
    totals: &FloatTotals,
) -> Result<()> {
    let [_, rows] = level.size();
    let bands = rows.div_ceil(BAND_ROWS);
    let rows_offset = planner.scratch(bands * BAND_ROWS * ROW_BYTES)?;
    let band = Band {
        source: level.layout,
        rows_offset,
    };
    planner.pass(Pass {
        name: name.into(),
        stage,
        scope: Scope::Pair,
        kernel: KernelSpec::new(spirv, &[level.stored_depth]),
        groups: [bands, 1],
        parameters: [settings, bytes_of(&band)].concat(),
    });
    planner.pass(Pass {
        name: format!("{name}-totals"),
        stage: stage + 1,
        scope: Scope::Pair,
        kernel: KernelSpec::new(spirv!("metrics/glsl/band_totals"), &[]),
        groups: [1, 1],
        parameters: bytes_of(&TotalParameters {
            rows_offset,
            row_count: rows,
            sums_offset: totals.0.byte_offset(),
        })
        .to_vec(),
    });
    Ok(())
}
