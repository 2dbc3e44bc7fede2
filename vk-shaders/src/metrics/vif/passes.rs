//! One pass of vif.comp for each scale.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::NUMERATORS;
use crate::gpu::{Kernel, spirv};
use crate::metrics::planner::{KernelPlane, Pass};
use crate::metrics::real::GainLimit;
use crate::metrics::sums::SumRange;
use crate::metrics::{Planner, Scope};

pub(super) const SCALES: usize = 4;
/// Gain limits that share one run of the filters.
pub(super) const LIMITS_PER_PASS: usize = 2;
/// Each scale's workgroup width, and the steps that it walks down. Small scales need small tiles to fill the device.
const TILES: [(u32, u32); SCALES] = [(256, 4), (128, 2), (128, 1), (128, 1)];
const STEP_ROWS: u32 = 8;
/// After scale 0, a word holds a 16-bit sample of each picture.
const DECIMATED_DEPTH: u32 = 16;
const PAIR_BYTES: u32 = 4;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    log2_table: u64,
    limits: [GainLimit; LIMITS_PER_PASS],
    source: KernelPlane,
    source_offset: u32,
    next_offset: u32,
    next_stride: u32,
    sums_offset: u32,
    steps: u32,
}

/// Returns each scale's sums.
pub(super) fn plan_scales(planner: &mut Planner, log2_table: u64, limits: &[GainLimit]) -> Result<Vec<SumRange>> {
    let fractional = limits.iter().any(GainLimit::is_fractional);
    let (mut source, mut source_offset) = (KernelPlane::from(planner.shape.luma()), 0);
    let mut all_sums = Vec::new();
    for (scale, (columns, steps)) in TILES.into_iter().enumerate() {
        let (depth, halo) = if scale == 0 { (planner.shape.depth, 8) } else { (DECIMATED_DEPTH, 4) };
        let (next, next_offset) = match scale + 1 < SCALES {
            true => planner.scratch_plane(source.width / 2, source.height / 2, PAIR_BYTES)?,
            false => (KernelPlane::zeroed(), 0),
        };
        let sums = planner.sums(NUMERATORS + limits.len());
        let parameters = Parameters {
            log2_table,
            limits: std::array::from_fn(|index| limits[index.min(limits.len() - 1)]),
            source,
            source_offset,
            next_offset,
            next_stride: next.stride,
            sums_offset: sums.byte_offset(),
            steps,
        };
        let constants = [columns, scale as u32, depth, limits.len() as u32, fractional.into()];
        planner.pass(Pass {
            name: format!("vif-scale{scale}"),
            stage: scale,
            scope: Scope::Pair,
            kernel: Kernel::new(planner.device, spirv!("metrics/vif/vif"), &constants)?,
            groups: [source.width.div_ceil(columns - 2 * halo), source.height.div_ceil(steps * STEP_ROWS)],
            parameters: bytemuck::bytes_of(&parameters).to_vec(),
        });
        all_sums.push(sums);
        (source, source_offset) = (next, next_offset);
    }
    Ok(all_sums)
}
