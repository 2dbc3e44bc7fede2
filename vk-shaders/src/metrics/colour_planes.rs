//! Telling a kernel where the chroma of a job's `colourFrames` lies.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::format::FrameFormat;

use super::planner::KernelPlane;

/// This mirrors `ChromaPlanes` in glsl/colour_planes.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct ChromaPlanes {
    plane: KernelPlane,
    offsets: [u32; 2],
    subsampling: [u32; 2],
}

impl ChromaPlanes {
    pub fn of(format: FrameFormat) -> Self {
        let [_, cb, cr] = format.planes().collect::<Vec<_>>()[..] else {
            return Self::zeroed();
        };
        Self {
            plane: cb.into(),
            offsets: [cb.offset, cr.offset],
            subsampling: format.chroma.subsampling(1).into(),
        }
    }
}
