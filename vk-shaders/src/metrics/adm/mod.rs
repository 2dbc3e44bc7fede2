//! A pass of adm.comp or compact.comp for each scale, and then one of rows.comp.

#[cfg(test)]
mod tests;

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::adm::geometry::{Geometry, SCALES};
use vmafcompare_core::metrics::adm::{Adm, RESTORED, VARIANT_SUMS, reciprocals};

use crate::error::Result;
use crate::gpu::{KernelSpec, Tiles, spirv};
use crate::metrics::gain_limit::GainLimit;
use crate::metrics::map::with_layer;
use crate::metrics::planner::{KernelPlane, Pass};
use crate::metrics::{Planner, Scope};

/// The columns and rows of a workgroup's positions that only its neighbours score.
const HALO: [u32; 2] = [4, 2];
/// Both pictures' approximations of one position: of 16 bits from scale 0, and of 32 from later ones.
const PAIR_BYTES: [u32; SCALES - 1] = [4, 8, 8];
/// Later scales read no samples, so their kernels need not differ by the picture's depth.
const UNUSED_DEPTH: u32 = 16;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Variant {
    limit: GainLimit,
    weights: [u32; 3],
    padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    variants: u64,
    reciprocals: u64,
    source: KernelPlane,
    source_offset: u32,
    next_offset: u32,
    next_stride: u32,
    row_sums_offset: u32,
    origin: [u32; 2],
    border: [u32; 2],
    cube_shifts: [u32; 3],
    energy_cube_shift: u32,
    padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Rows {
    offset: u32,
    tile_columns: u32,
    count: u32,
    energy_shift: u32,
    shift: u32,
    sums_offset: u32,
}

pub(super) fn plan(planner: &mut Planner, adm: &Adm) -> Result<()> {
    let Adm {
        scales, variants, ..
    } = adm;
    let reciprocals = planner.constants(&reciprocals())?;
    let fractional = variants
        .iter()
        .any(|variant| GainLimit::new(variant.gain_limit).is_fractional());
    let sum_count = RESTORED + VARIANT_SUMS * variants.len();
    let mut source = KernelPlane::from(planner.format.luma());
    let mut source_offset = 0;
    let mut all_rows = Vec::new();
    // Each invocation of the group covers a run of positions in a row.
    let (spirv, group, run) = match planner.tuning.tiles {
        Tiles::Wide => (spirv!("metrics/adm/adm"), [16, 16], 4),
        Tiles::Compact => (spirv!("metrics/adm/compact"), [16, 16], 2),
    };
    let tile = [run * group[0] - HALO[0], group[1] - HALO[1]];
    let constants: [_; SCALES] = from_fn(|scale| {
        let depth = if scale == 0 {
            planner.format.depth
        } else {
            UNUSED_DEPTH
        };
        [
            group[0],
            group[1],
            scale as u32,
            depth,
            variants.len() as u32,
            fractional.into(),
        ]
    });
    let kernels: [_; SCALES] = from_fn(|scale| {
        KernelSpec::new(spirv, &with_layer(&constants[scale], adm.map.layer(scale)))
    });
    for (geometry @ Geometry { scale, x, y }, kernel) in scales.iter().zip(kernels) {
        let scale = *scale;
        let origin = [x.needed.start & !1, y.needed.start];
        let groups = [
            (x.needed.end - origin[0]).div_ceil(tile[0]),
            (y.needed.end - origin[1]).div_ceil(tile[1]),
        ];
        let (next, next_offset) = if scale + 1 < SCALES {
            planner.scratch_plane(x.size, y.size, PAIR_BYTES[scale])?
        } else {
            (KernelPlane::zeroed(), 0)
        };
        let rows = groups[1] * tile[1];
        let row_sums_offset =
            planner.scratch((sum_count * size_of::<u64>()) as u32 * groups[0] * rows)?;
        let table: Vec<_> = variants
            .iter()
            .map(|variant| Variant {
                limit: GainLimit::new(variant.gain_limit),
                weights: variant.weights[scale],
                padding: 0,
            })
            .collect();
        let parameters = Parameters {
            variants: planner.constants(&table)?,
            reciprocals,
            source,
            source_offset,
            next_offset,
            next_stride: next.stride,
            row_sums_offset,
            origin,
            border: [x.border, y.border],
            cube_shifts: geometry.cube_shifts(),
            energy_cube_shift: geometry.energy_cube_shift(),
            padding: 0,
        };
        planner.pass(Pass {
            name: format!("adm-scale{scale}"),
            stage: scale,
            scope: Scope::Pair,
            kernel,
            groups,
            parameters: bytemuck::bytes_of(&parameters).to_vec(),
        });

        all_rows.push(Rows {
            offset: row_sums_offset,
            tile_columns: groups[0],
            count: rows,
            energy_shift: geometry.energy_row_shift(),
            shift: geometry.row_shift(),
            sums_offset: adm.sums[scale].byte_offset(),
        });

        source = next;
        source_offset = next_offset;
    }
    planner.pass(Pass {
        name: "adm-rows".into(),
        stage: SCALES,
        scope: Scope::Pair,
        kernel: KernelSpec::new(spirv!("metrics/adm/rows"), &[]),
        groups: [sum_count as u32, SCALES as u32],
        parameters: bytemuck::cast_slice(&all_rows).to_vec(),
    });
    Ok(())
}
