//! Both pictures' luma at one size, as the floating-point metrics read it.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::depth::step;

use super::Planner;
use super::planner::{KernelPlane, stored_bits};
use crate::error::Result;

/// The stored depth of whatever is kept as floats in scratch.
pub(super) const FLOAT_DEPTH: u32 = 32;
const PAIR_BYTES: u32 = 8;

/// This mirrors `Level` in glsl/level.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct KernelLevel {
    pub plane: KernelPlane,
    scratch_offset: u32,
    unit: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Level {
    pub layout: KernelLevel,
    /// The bits that a sample takes in memory.
    pub stored_depth: u32,
    /// The first stage that may read it.
    pub ready: usize,
}

impl Level {
    /// The store's luma planes.
    pub fn full_size(planner: &Planner) -> Self {
        let plane = planner.format.luma().into();
        let depth = planner.format.depth;
        let layout = KernelLevel {
            plane,
            scratch_offset: 0,
            unit: step(depth).recip() as f32,
        };
        Self {
            layout,
            stored_depth: stored_bits(depth),
            ready: 0,
        }
    }

    pub fn size(self) -> [u32; 2] {
        [self.layout.plane.width, self.layout.plane.height]
    }

    /// Room for a level that one pass makes from this one.
    pub fn reserve_next(self, planner: &mut Planner, [width, height]: [u32; 2]) -> Result<Self> {
        let (plane, scratch_offset) = planner.scratch_plane(width, height, PAIR_BYTES)?;
        let layout = KernelLevel {
            plane,
            scratch_offset,
            unit: 1.0,
        };
        Ok(Self {
            layout,
            stored_depth: FLOAT_DEPTH,
            ready: self.ready + 1,
        })
    }
}
