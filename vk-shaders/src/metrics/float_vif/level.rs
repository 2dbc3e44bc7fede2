//! Both pictures at one size, and sums over them in libvmaf's order.

use anyhow::Result;
use bytemuck::{Pod, Zeroable, bytes_of};

use crate::gpu::{Kernel, Spirv, spirv};
use crate::metrics::planner::{KernelPlane, Pass};
use crate::metrics::sums::SumRange;
use crate::metrics::{Planner, Scope};

/// As in band.glsl.
pub(super) const BAND_ROWS: u32 = 4;
const FLOAT_DEPTH: u32 = 32;
const PAIR_BYTES: u32 = 8;

/// Mirrors `Level` in ssim/level.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct KernelLevel {
    pub plane: KernelPlane,
    scratch_offset: u32,
    unit: f32,
}

#[derive(Clone, Copy)]
pub(in crate::metrics) struct Level {
    pub(super) layout: KernelLevel,
    /// The bits that a sample takes in memory.
    pub(super) stored_depth: u32,
    /// The first stage that may read it.
    pub ready: usize,
}

/// Two floats in one of the job's sums.
pub(in crate::metrics) struct Totals(SumRange);

impl Totals {
    pub fn of(&self, sums: &[u64]) -> [f32; 2] {
        bytemuck::cast(self.0.of(sums)[0])
    }
}

impl Level {
    /// The store's luma planes.
    pub fn full_size(planner: &Planner) -> Self {
        let (plane, depth) = (planner.shape.luma().into(), planner.shape.depth);
        let layout = KernelLevel { plane, scratch_offset: 0, unit: 1.0 / (1 << (depth - 8)) as f32 };
        Self { layout, stored_depth: depth.next_multiple_of(8), ready: 0 }
    }

    pub(super) fn size(self) -> [u32; 2] {
        [self.layout.plane.width, self.layout.plane.height]
    }

    /// Room for a level that one pass makes from this one.
    pub(super) fn reserve_next(self, planner: &mut Planner, [width, height]: [u32; 2]) -> Result<Self> {
        let (plane, scratch_offset) = planner.scratch_plane(width, height, PAIR_BYTES)?;
        let layout = KernelLevel { plane, scratch_offset, unit: 1.0 };
        Ok(Self { layout, stored_depth: FLOAT_DEPTH, ready: self.ready + 1 })
    }

    /// Runs a kernel that is built on band.glsl, in a `stage` no earlier than `ready`, and adds up its
    /// rows. Its push constants are `settings`, the level, and the rows' offset in scratch.
    pub fn sum_terms(
        self,
        planner: &mut Planner,
        name: &str,
        spirv: Spirv,
        settings: &[u8],
        stage: usize,
    ) -> Result<Totals> {
        let rows = self.layout.plane.height;
        let bands = rows.div_ceil(BAND_ROWS);
        let (rows_offset, totals) = (planner.scratch(bands * BAND_ROWS * PAIR_BYTES)?, planner.sums(1));
        planner.pass(Pass {
            name: name.into(),
            stage,
            scope: Scope::Pair,
            kernel: Kernel::new(planner.device, spirv, &[self.stored_depth])?,
            groups: [bands, 1],
            parameters: [settings, bytes_of(&self.layout), bytes_of(&rows_offset)].concat(),
        });
        planner.pass(Pass {
            name: format!("{name}-totals"),
            stage: stage + 1,
            scope: Scope::Pair,
            kernel: Kernel::new(planner.device, spirv!("metrics/float_vif/totals"), &[])?,
            groups: [1, 1],
            parameters: bytes_of(&[rows_offset, rows, totals.byte_offset()]).to_vec(),
        });
        Ok(Totals(totals))
    }
}
