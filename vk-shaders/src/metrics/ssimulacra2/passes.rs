//! The two passes of each scale.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::{CHANNELS, ERROR_MAPS, NORMS, SMALLEST_SIDE, Scale};
use crate::frame::FrameFormat;
use crate::gpu::{Kernel, spirv};
use crate::metrics::depth::stored_bits;
use crate::metrics::level::FLOAT_DEPTH;
use crate::metrics::planner::{KernelPlane, Pass};
use crate::metrics::{Planner, Scope};

const MAX_SCALES: usize = 6;
/// These two are also in measure.comp.
const TILE: [u32; 2] = [32, 24];
const PARTIALS_PER_TILE: u32 = 8;
const PARTIAL_BYTES: u32 = 16;
const PIXEL_BYTES: u32 = 24;

/// Mirrors `Level` in level.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Level {
    plane: KernelPlane,
    scratch_offset: u32,
}

/// Mirrors `ChromaPlanes` in level.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ChromaPlanes {
    plane: KernelPlane,
    offsets: [u32; 2],
    subsampling: [u32; 2],
}

/// Mirrors `Partials` in partials.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Partials {
    scratch_offset: u32,
    count: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MeasureParameters {
    source: Level,
    next: Level,
    chroma: ChromaPlanes,
    partials: Partials,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TotalParameters {
    partials: Partials,
    sums_offset: u32,
}

impl ChromaPlanes {
    fn of(format: FrameFormat) -> Self {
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

pub(super) fn plan_scales(planner: &mut Planner) -> Result<Vec<Scale>> {
    let chroma = ChromaPlanes::of(planner.format);
    let mut source = Level {
        plane: planner.format.luma().into(),
        scratch_offset: 0,
    };
    let mut scales = Vec::new();
    while source.plane.width > 0 {
        let (stage, KernelPlane { width, height, .. }) = (scales.len(), source.plane);
        let mut next = Level::zeroed();
        // The original checks the size before it halves, so the last scale may be smaller.
        if stage + 1 < MAX_SCALES && width.min(height) >= SMALLEST_SIDE {
            (next.plane, next.scratch_offset) =
                planner.scratch_plane(width.div_ceil(2), height.div_ceil(2), PIXEL_BYTES)?;
        }
        let groups = [width.div_ceil(TILE[0]), height.div_ceil(TILE[1])];
        let (lists, count) = (
            (CHANNELS * NORMS) as u32,
            groups[0] * groups[1] * PARTIALS_PER_TILE,
        );
        let partials = Partials {
            scratch_offset: planner.scratch(lists * count * PARTIAL_BYTES)?,
            count,
        };
        let sums = planner.sums(CHANNELS * NORMS * ERROR_MAPS);
        let depth = if stage == 0 {
            stored_bits(planner.format.depth)
        } else {
            FLOAT_DEPTH
        };
        planner.pass(Pass {
            name: format!("ssimulacra2-{stage}"),
            stage,
            scope: Scope::Pair,
            kernel: Kernel::new(
                planner.device,
                spirv!("metrics/ssimulacra2/measure"),
                &[depth],
            )?,
            groups,
            parameters: bytemuck::bytes_of(&MeasureParameters {
                source,
                next,
                chroma,
                partials,
            })
            .to_vec(),
        });
        planner.pass(Pass {
            name: format!("ssimulacra2-total-{stage}"),
            stage: stage + 1,
            scope: Scope::Pair,
            kernel: Kernel::new(planner.device, spirv!("metrics/ssimulacra2/total"), &[])?,
            groups: [lists, 1],
            parameters: bytemuck::bytes_of(&TotalParameters {
                partials,
                sums_offset: sums.byte_offset(),
            })
            .to_vec(),
        });
        scales.push(Scale {
            sums,
            pixels: f64::from(width * height),
        });
        source = next;
    }
    Ok(scales)
}
