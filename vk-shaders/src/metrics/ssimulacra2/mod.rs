//! The two passes of each scale.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::ssimulacra2::{CHANNELS, NORMS, Scale, Ssimulacra2};

use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};
use crate::metrics::colour_planes::ChromaPlanes;
use crate::metrics::level::FLOAT_DEPTH;
use crate::metrics::map::with_layer;
use crate::metrics::planner::{KernelPlane, Pass, stored_bits};
use crate::metrics::{Planner, Scope};

/// These two are also in measure.comp.
const TILE: [u32; 2] = [32, 24];
const PARTIALS_PER_TILE: u32 = 8;
const PARTIAL_BYTES: u32 = 16;
const PIXEL_BYTES: u32 = 24;

/// This mirrors `Level` in level.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Level {
    plane: KernelPlane,
    scratch_offset: u32,
}

/// This mirrors `Partials` in partials.glsl.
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

pub(super) fn plan(planner: &mut Planner, metric: &Ssimulacra2) -> Result<()> {
    let chroma = ChromaPlanes::of(planner.colour_format);
    let mut source = Level {
        plane: planner.format.luma().into(),
        scratch_offset: 0,
    };
    for (stage, Scale { sums, size }) in metric.scales.iter().enumerate() {
        let [width, height] = *size;
        let mut next = Level::zeroed();
        if let Some(Scale { size, .. }) = metric.scales.get(stage + 1) {
            (next.plane, next.scratch_offset) =
                planner.scratch_plane(size[0], size[1], PIXEL_BYTES)?;
        }
        let groups = [width.div_ceil(TILE[0]), height.div_ceil(TILE[1])];
        let lists = (CHANNELS * NORMS) as u32;
        let count = groups[0] * groups[1] * PARTIALS_PER_TILE;
        let partials = Partials {
            scratch_offset: planner.scratch(lists * count * PARTIAL_BYTES)?,
            count,
        };

        let depth = if stage == 0 {
            stored_bits(planner.format.depth)
        } else {
            FLOAT_DEPTH
        };
        planner.pass(Pass {
            name: format!("ssimulacra2-{stage}"),
            stage,
            scope: Scope::Pair,
            kernel: KernelSpec::new(
                spirv!("metrics/ssimulacra2/measure"),
                &with_layer(&[depth], metric.map.layer(stage)),
            ),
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
            kernel: KernelSpec::new(spirv!("metrics/ssimulacra2/total"), &[]),
            groups: [lists, 1],
            parameters: bytemuck::bytes_of(&TotalParameters {
                partials,
                sums_offset: sums.byte_offset(),
            })
            .to_vec(),
        });

        source = next;
    }
    Ok(())
}
