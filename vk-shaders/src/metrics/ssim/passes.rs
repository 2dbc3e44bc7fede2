//! The passes that shrink a pair of pictures, and the one that measures it.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::terms::TermSums;
use crate::gpu::{Kernel, Spirv, spirv};
use crate::metrics::level::{KernelLevel, Level};
use crate::metrics::planner::Pass;
use crate::metrics::{Planner, Scope};

/// The side of the Gaussian window.
pub(super) const WINDOW: u32 = 11;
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

/// What a side becomes when libvmaf shrinks it: an odd side gains a sample, whatever the factor.
pub(super) fn shrunk_side(side: u32, factor: u32) -> u32 {
    side / factor + side % 2
}

/// The means of squares of `factor` samples a side.
pub(super) fn average(
    planner: &mut Planner,
    level: Level,
    name: String,
    factor: u32,
) -> Result<Level> {
    let next = level.reserve_next(planner, level.size().map(|side| shrunk_side(side, factor)))?;
    let (source, target) = (level.layout, next.layout);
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
        kernel: kernel(planner, level, spirv!("metrics/ssim/average"))?,
        groups: [target.plane.width.div_ceil(COLUMNS), target.plane.height],
        parameters: bytemuck::bytes_of(&parameters).to_vec(),
    });
    Ok(next)
}

/// Every other sample of every other row, after a low-pass filter.
pub(super) fn halve(planner: &mut Planner, level: Level, name: String) -> Result<Level> {
    let next = level.reserve_next(planner, level.size().map(|side| shrunk_side(side, 2)))?;
    let (source, target) = (level.layout, next.layout);
    let strip_rows = strip_rows(target.plane.height, HALVE_TILE_ROWS);
    planner.pass(Pass {
        name,
        stage: level.ready,
        scope: Scope::Pair,
        kernel: kernel(planner, level, spirv!("metrics/ssim/halve"))?,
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
pub(super) fn measure(
    planner: &mut Planner,
    level: Level,
    name: String,
    stage: usize,
) -> Result<TermSums> {
    let source = level.layout;
    let [columns, rows] = level.size().map(|side| side - (WINDOW - 1));
    let (sums, strip_rows) = (
        TermSums::reserve(planner, columns * rows),
        strip_rows(rows, STATISTICS_TILE_ROWS),
    );
    let parameters = StatisticsParameters {
        source,
        strip_rows,
        sums_offset: sums.range.byte_offset(),
    };
    planner.pass(Pass {
        name,
        stage,
        scope: Scope::Pair,
        kernel: kernel(planner, level, spirv!("metrics/ssim/statistics"))?,
        groups: [columns.div_ceil(COLUMNS), rows.div_ceil(strip_rows)],
        parameters: bytemuck::bytes_of(&parameters).to_vec(),
    });
    Ok(sums)
}

/// A kernel that reads the level.
fn kernel(planner: &Planner, level: Level, spirv: Spirv) -> Result<Kernel> {
    Kernel::new(planner.device, spirv, &[COLUMNS, level.stored_depth])
}
