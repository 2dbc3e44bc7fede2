//! The passes that shrink a pair of pictures, and the one that measures it.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::map::Layer;
use vmafcompare_core::metrics::ssim::{MsSsim, Ssim, TermSums, WINDOW, shrunk_side};

use crate::error::Result;
use crate::gpu::{KernelSpec, Spirv, spirv};
use crate::metrics::level::{KernelLevel, Level};
use crate::metrics::map::with_layer;
use crate::metrics::planner::Pass;
use crate::metrics::{Planner, Scope};

/// A workgroup's invocations, each of which takes one column.
const COLUMNS: u32 = 128;
/// The rows that statistics.comp and halve.comp yield from one tile.
const STATISTICS_TILE_ROWS: u32 = 10;
const HALVE_TILE_ROWS: u32 = 4;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct AverageParameters {
    source: KernelLevel,
    target: KernelLevel,
    factor: u32,
    weight: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct HalveParameters {
    source: KernelLevel,
    target: KernelLevel,
    strip_rows: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct StatisticsParameters {
    source: KernelLevel,
    strip_rows: u32,
    sums_offset: u32,
}

pub(super) fn plan_single_scale(planner: &mut Planner, ssim: &Ssim) -> Result<()> {
    let mut level = Level::full_size(planner);
    if ssim.factor > 1 {
        level = average(planner, level, "ssim-average".into(), ssim.factor)?;
    }
    measure(
        planner,
        level,
        "ssim".into(),
        level.ready,
        &ssim.sums,
        ssim.map.layer(0),
    )
}

pub(super) fn plan_multi_scale(planner: &mut Planner, ssim: &MsSsim) -> Result<()> {
    let mut levels = vec![Level::full_size(planner)];
    for scale in 1..ssim.scales.len() {
        levels.push(halve(
            planner,
            levels[scale - 1],
            format!("ms-ssim-halve{scale}"),
        )?);
    }
    // All scales are measured together, since the small ones cannot fill a device on their own.
    let stage = levels[levels.len() - 1].ready;
    for (scale, sums) in ssim.scales.iter().enumerate() {
        measure(
            planner,
            levels[scale],
            format!("ms-ssim-scale{scale}"),
            stage,
            sums,
            None,
        )?;
    }
    Ok(())
}

/// The rows that a workgroup walks down. Every strip spends a tile on getting started, so long
/// ones waste less, but a small level needs short ones to fill the device.
fn strip_rows(rows: u32, tile_rows: u32) -> u32 {
    const STRIPS: u32 = 12;
    const MIN_TILES: u32 = 2;
    const MAX_TILES: u32 = 12;
    rows.div_ceil(STRIPS * tile_rows)
        .clamp(MIN_TILES, MAX_TILES)
        * tile_rows
}

/// The means of squares of `factor` samples a side.
fn average(planner: &mut Planner, level: Level, name: String, factor: u32) -> Result<Level> {
    let next = level.reserve_next(planner, level.size().map(|side| shrunk_side(side, factor)))?;
    let source = level.layout;
    let target = next.layout;
    let parameters = AverageParameters {
        source,
        target,
        factor,
        weight: 1.0 / (factor * factor) as f32,
    };
    planner.pass(Pass {
        name,
        stage: level.ready,
        scope: Scope::Pair,
        kernel: kernel(level, spirv!("metrics/ssim/average")),
        groups: [target.plane.width.div_ceil(COLUMNS), target.plane.height],
        parameters: bytemuck::bytes_of(&parameters).to_vec(),
    });
    Ok(next)
}

/// Every other sample of every other row, after a low-pass filter.
fn halve(planner: &mut Planner, level: Level, name: String) -> Result<Level> {
    let next = level.reserve_next(planner, level.size().map(|side| shrunk_side(side, 2)))?;
    let source = level.layout;
    let target = next.layout;
    let strip_rows = strip_rows(target.plane.height, HALVE_TILE_ROWS);
    planner.pass(Pass {
        name,
        stage: level.ready,
        scope: Scope::Pair,
        kernel: kernel(level, spirv!("metrics/ssim/halve")),
        groups: [
            target.plane.width.div_ceil(COLUMNS),
            target.plane.height.div_ceil(strip_rows),
        ],
        parameters: bytemuck::bytes_of(&HalveParameters {
            source,
            target,
            strip_rows,
        })
        .to_vec(),
    });
    Ok(next)
}

/// Sums the terms of every window, in a `stage` at which the level is ready.
fn measure(
    planner: &mut Planner,
    level: Level,
    name: String,
    stage: usize,
    sums: &TermSums,
    layer: Option<&Layer>,
) -> Result<()> {
    let source = level.layout;
    let [columns, rows] = level.size().map(|side| side - (WINDOW - 1));
    let strip_rows = strip_rows(rows, STATISTICS_TILE_ROWS);
    let parameters = StatisticsParameters {
        source,
        strip_rows,
        sums_offset: sums.range.byte_offset(),
    };
    planner.pass(Pass {
        name,
        stage,
        scope: Scope::Pair,
        kernel: KernelSpec::new(
            spirv!("metrics/ssim/statistics"),
            &with_layer(
                &[
                    COLUMNS,
                    level.stored_depth,
                    planner.tuning.is_compact().into(),
                ],
                layer,
            ),
        ),
        groups: [columns.div_ceil(COLUMNS), rows.div_ceil(strip_rows)],
        parameters: bytemuck::bytes_of(&parameters).to_vec(),
    });
    Ok(())
}

/// A kernel that reads the level.
fn kernel(level: Level, spirv: Spirv) -> KernelSpec {
    KernelSpec::new(spirv, &[COLUMNS, level.stored_depth])
}
