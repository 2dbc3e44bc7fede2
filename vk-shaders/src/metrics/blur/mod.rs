//! The passes that smooth a picture, find its edges and measure their widths.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::blur::{
    Blur, MAX_REACH, SECTOR_TANGENTS, STRONG_GRADIENT, WEAK_GRADIENT, WIDTH_BITS, diagonal_widths,
};

use super::planner::{KernelPlane, Pass};
use super::{Planner, Scope};
use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};

/// The pixels of a workgroup. This mirrors planes.glsl.
const TILE: [u32; 2] = [128, 8];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    diagonal_widths: u64,
    source: KernelPlane,
    smoothed: KernelPlane,
    smoothed_offset: u32,
    gradients: KernelPlane,
    gradients_offset: u32,
    sums_offset: u32,
}

pub(super) fn plan(planner: &mut Planner, blur: &Blur) -> Result<()> {
    let luma = planner.format.luma();
    let (smoothed, smoothed_offset) = planner.scratch_plane(luma.width, luma.height, 1)?;
    let (gradients, gradients_offset) = planner.scratch_plane(luma.width, luma.height, 2)?;
    let parameters = Parameters {
        diagonal_widths: planner.constants(&diagonal_widths())?,
        source: luma.into(),
        smoothed,
        smoothed_offset,
        gradients,
        gradients_offset,
        sums_offset: blur.sums.byte_offset(),
    };
    let limits = [
        WEAK_GRADIENT.into(),
        STRONG_GRADIENT.into(),
        MAX_REACH as u32,
        WIDTH_BITS,
    ];
    let kernels = [
        KernelSpec::new(spirv!("metrics/blur/smooth"), &[planner.format.depth]),
        KernelSpec::new(
            spirv!("metrics/blur/gradients"),
            &SECTOR_TANGENTS.map(i32::cast_unsigned),
        ),
        KernelSpec::new(spirv!("metrics/blur/widths"), &limits),
    ];
    let names = ["smooth", "gradients", "widths"];
    for (stage, (name, kernel)) in names.into_iter().zip(kernels).enumerate() {
        planner.pass(Pass {
            name: format!("blur-{name}"),
            stage,
            scope: Scope::Pair,
            kernel,
            groups: [luma.width.div_ceil(TILE[0]), luma.height.div_ceil(TILE[1])],
            parameters: bytemuck::bytes_of(&parameters).to_vec(),
        });
    }
    Ok(())
}
