//! One pass for each scale: of vif.comp, or of its twins compact.comp and matrix.comp.

mod log2;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod twins;

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::map::MapSums;
use vmafcompare_core::metrics::vif::{LIMITS_PER_GROUP, LimitGroup, SCALES, Vif};

use crate::error::Result;
use crate::gpu::{KernelSpec, MATRIX_LANES, Spirv, Tiles, spirv};
use crate::metrics::gain_limit::GainLimit;
use crate::metrics::map::with_layer;
use crate::metrics::planner::{KernelPlane, Pass};
use crate::metrics::{Planner, Scope};

/// Each scale's workgroup width, and the steps that it walks down. Small scales need small tiles to fill the device.
const TILES: [(u32, u32); SCALES] = [(256, 4), (128, 4), (128, 2), (128, 1)];
/// A few cores are filled by far fewer workgroups, and taller tiles repeat less of their neighbours' work.
const SOFTWARE_STEPS: u32 = 12;
const STEP_ROWS: u32 = 8;
/// A step of compact.comp has half the rows, and its tile is this much narrower than its workgroup.
const COMPACT_IDLE_COLUMNS: u32 = 4;
/// The columns on either side of a tile that its filters read: `HALO` in vif.comp.
const HALOS: [u32; SCALES] = [8, 4, 4, 4];
/// A workgroup of matrix.comp has this many teams.
const TEAMS: u32 = 4;
/// Each team walks along at most this many blocks.
const MAX_STEPS: u32 = 20;
const BLOCK: u32 = 16;
/// After scale 0, a word holds a 16-bit sample of each picture.
const DECIMATED_DEPTH: u32 = 16;
const PAIR_BYTES: u32 = 4;
/// scale.glsl says why the kernel is handed this mask.
const EVEN_BYTES: u32 = 0x00ff_00ff;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    log2_table: u64,
    limits: [GainLimit; LIMITS_PER_GROUP],
    source: KernelPlane,
    source_offset: u32,
    next_offset: u32,
    next_stride: u32,
    sums_offset: u32,
    steps: u32,
    even_bytes: u32,
    padding: u32,
}

/// How a kernel covers a scale.
struct Tiling {
    spirv: Spirv,
    invocations: u32,
    steps: u32,
    groups: [u32; 2],
}

impl Tiling {
    fn new(
        scale: usize,
        [width, height]: [u32; 2],
        planner: &Planner,
        matrix_kernel: Spirv,
        map: &MapSums,
    ) -> Self {
        // The shorter filters of later scales gain nothing from matrices.
        if scale == 0 && planner.tuning.matrices.is_some() && !map.is_wanted() {
            let blocks = width.div_ceil(BLOCK);
            let across = blocks.div_ceil(MAX_STEPS);
            let groups = [(across * height.div_ceil(BLOCK)).div_ceil(TEAMS), 1];
            return Self {
                spirv: matrix_kernel,
                invocations: TEAMS * MATRIX_LANES,
                steps: blocks.div_ceil(across),
                groups,
            };
        }
        let (columns, steps) = TILES[scale];
        let is_software = planner.device.adapter.is_software();
        let steps = if is_software { SOFTWARE_STEPS } else { steps };
        let tile_width = columns - 2 * HALOS[scale];
        let down = height.div_ceil(steps * STEP_ROWS);
        match planner.tuning.tiles {
            Tiles::Wide if !map.is_wanted() => Self {
                spirv: spirv!("metrics/vif/vif"),
                invocations: columns,
                steps,
                groups: [width.div_ceil(tile_width), down],
            },
            // Only this kernel fills a map.
            _ => Self {
                spirv: spirv!("metrics/vif/compact"),
                invocations: columns,
                steps: 2 * steps,
                groups: [width.div_ceil(tile_width - COMPACT_IDLE_COLUMNS), down],
            },
        }
    }
}

pub(super) fn plan(planner: &mut Planner, vif: &Vif) -> Result<()> {
    plan_with(planner, vif, spirv!("metrics/vif/matrix"))
}

/// `matrix_kernel` is used if the tuning has matrices.
fn plan_with(planner: &mut Planner, vif: &Vif, matrix_kernel: Spirv) -> Result<()> {
    let table = planner.constants(&log2::table())?;
    let no_map = MapSums::default();
    for (position, group) in vif.groups.iter().enumerate() {
        let map = if position == 0 { &vif.map } else { &no_map };
        plan_scales(planner, matrix_kernel, table, group, map)?;
    }
    Ok(())
}

fn plan_scales(
    planner: &mut Planner,
    matrix_kernel: Spirv,
    log2_table: u64,
    group: &LimitGroup,
    map: &MapSums,
) -> Result<()> {
    let limits: Vec<_> = group
        .gain_limits
        .iter()
        .copied()
        .map(GainLimit::new)
        .collect();
    let fractional = limits.iter().any(GainLimit::is_fractional);
    let mut source = KernelPlane::from(planner.format.luma());
    let mut source_offset = 0;

    let tilings: [_; SCALES] = from_fn(|scale| {
        Tiling::new(
            scale,
            [source.width >> scale, source.height >> scale],
            planner,
            matrix_kernel,
            map,
        )
    });
    let constants: [_; SCALES] = from_fn(|scale| {
        let depth = if scale == 0 {
            planner.format.depth
        } else {
            DECIMATED_DEPTH
        };
        [
            tilings[scale].invocations,
            scale as u32,
            depth,
            limits.len() as u32,
            fractional.into(),
        ]
    });
    for (
        scale,
        Tiling {
            spirv,
            steps,
            groups,
            ..
        },
    ) in tilings.into_iter().enumerate()
    {
        let (next, next_offset) = if scale + 1 < SCALES {
            planner.scratch_plane(source.width / 2, source.height / 2, PAIR_BYTES)?
        } else {
            (KernelPlane::zeroed(), 0)
        };

        let parameters = Parameters {
            log2_table,
            limits: from_fn(|index| limits[index.min(limits.len() - 1)]),
            source,
            source_offset,
            next_offset,
            next_stride: next.stride,
            sums_offset: group.scales[scale].byte_offset(),
            steps,
            even_bytes: EVEN_BYTES,
            padding: 0,
        };

        planner.pass(Pass {
            name: format!("vif-scale{scale}"),
            stage: scale,
            scope: Scope::Pair,
            kernel: KernelSpec::new(spirv, &with_layer(&constants[scale], map.layer(scale))),
            groups,
            parameters: bytemuck::bytes_of(&parameters).to_vec(),
        });

        source = next;
        source_offset = next_offset;
    }
    Ok(())
}
