//! The passes that shrink a pair of pictures, and the one that measures it.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::terms::TermSums;
use crate::gpu::{Kernel, Spirv, spirv};
use crate::metrics::planner::{KernelPlane, Pass};
use crate::metrics::{Planner, Scope};

/// The side of the Gaussian window.
pub(super) const WINDOW: u32 = 11;
/// A workgroup's invocations, each of which takes one column.
const COLUMNS: u32 = 128;
/// The rows that statistics.comp and halve.comp yield from one tile.
const STATISTICS_TILE_ROWS: u32 = 10;
const HALVE_TILE_ROWS: u32 = 4;
const FLOAT_DEPTH: u32 = 32;
const PAIR_BYTES: u32 = 8;

/// Mirrors `Level` in level.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct KernelLevel {
    plane: KernelPlane,
    scratch_offset: u32,
    unit: f32,
}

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

/// Both pictures at one size.
#[derive(Clone, Copy)]
pub(super) struct Level {
    layout: KernelLevel,
    /// The bits that a sample takes in memory.
    stored_depth: u32,
    /// The first stage that may read it.
    pub ready: usize,
}

/// The rows that a workgroup walks down. Every strip spends a tile on getting started, so long
/// ones waste less, but a small level needs short ones to fill the device.
fn strip_rows(rows: u32, tile_rows: u32) -> u32 {
    const STRIPS: u32 = 12;
    const FEWEST_TILES: u32 = 2;
    const MOST_TILES: u32 = 12;
    rows.div_ceil(STRIPS * tile_rows).clamp(FEWEST_TILES, MOST_TILES) * tile_rows
}

/// What a side becomes when libvmaf shrinks it: an odd side gains a sample, whatever the factor.
pub(super) fn shrunk_side(side: u32, factor: u32) -> u32 {
    side / factor + side % 2
}

impl Level {
    /// The store's luma planes.
    pub fn full_size(planner: &Planner) -> Self {
        let (plane, depth) = (planner.shape.luma().into(), planner.shape.depth);
        let layout = KernelLevel { plane, scratch_offset: 0, unit: 1.0 / (1 << (depth - 8)) as f32 };
        Self { layout, stored_depth: depth.next_multiple_of(8), ready: 0 }
    }

    /// The means of squares of `factor` samples a side.
    pub fn averaged(self, planner: &mut Planner, name: String, factor: u32) -> Result<Self> {
        let next = self.reserve_shrunk(planner, factor)?;
        let (source, target) = (self.layout, next.layout);
        let parameters = AverageParameters { source, target, factor, weight: 1.0 / (factor * factor) as f32 };
        planner.pass(Pass {
            name,
            stage: self.ready,
            scope: Scope::Pair,
            kernel: self.kernel(planner, spirv!("metrics/ssim/average"))?,
            groups: [target.plane.width.div_ceil(COLUMNS), target.plane.height],
            parameters: bytemuck::bytes_of(&parameters).to_vec(),
        });
        Ok(next)
    }

    /// Every other sample of every other row, after a low-pass filter.
    pub fn halved(self, planner: &mut Planner, name: String) -> Result<Self> {
        let next = self.reserve_shrunk(planner, 2)?;
        let (source, target) = (self.layout, next.layout);
        let strip_rows = strip_rows(target.plane.height, HALVE_TILE_ROWS);
        planner.pass(Pass {
            name,
            stage: self.ready,
            scope: Scope::Pair,
            kernel: self.kernel(planner, spirv!("metrics/ssim/halve"))?,
            groups: [target.plane.width.div_ceil(COLUMNS), target.plane.height.div_ceil(strip_rows)],
            parameters: bytemuck::bytes_of(&HalveParameters { source, target, strip_rows }).to_vec(),
        });
        Ok(next)
    }

    /// Sums the terms of every window, in a `stage` no earlier than `ready`.
    pub fn measure(self, planner: &mut Planner, name: String, stage: usize) -> Result<TermSums> {
        let source = self.layout;
        let [columns, rows] = [source.plane.width, source.plane.height].map(|side| side - (WINDOW - 1));
        let (sums, strip_rows) = (TermSums::reserve(planner, columns * rows), strip_rows(rows, STATISTICS_TILE_ROWS));
        let parameters = StatisticsParameters { source, strip_rows, sums_offset: sums.range.byte_offset() };
        planner.pass(Pass {
            name,
            stage,
            scope: Scope::Pair,
            kernel: self.kernel(planner, spirv!("metrics/ssim/statistics"))?,
            groups: [columns.div_ceil(COLUMNS), rows.div_ceil(strip_rows)],
            parameters: bytemuck::bytes_of(&parameters).to_vec(),
        });
        Ok(sums)
    }

    fn reserve_shrunk(self, planner: &mut Planner, factor: u32) -> Result<Self> {
        let KernelPlane { width, height, .. } = self.layout.plane;
        let (plane, scratch_offset) =
            planner.scratch_plane(shrunk_side(width, factor), shrunk_side(height, factor), PAIR_BYTES)?;
        let layout = KernelLevel { plane, scratch_offset, unit: 1.0 };
        Ok(Self { layout, stored_depth: FLOAT_DEPTH, ready: self.ready + 1 })
    }

    /// A kernel that reads this level.
    fn kernel(self, planner: &Planner, spirv: Spirv) -> Result<Kernel> {
        Kernel::new(planner.device, spirv, &[COLUMNS, self.stored_depth])
    }
}
