//! The metrics that compare the light of each pixel on its own: ΔE ITP and PU21-PSNR.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::delta_e_itp::DeltaEItp;
use vmafcompare_core::metrics::pu21::Pu21Psnr;
use vmafcompare_core::metrics::sums::SumRange;

use super::Planner;
use super::colour_planes::ChromaPlanes;
use super::planner::{KernelPlane, stored_bits, tiles};
use crate::error::Result;
use crate::gpu::{KernelSpec, Spirv, spirv};

/// This mirrors pixels.glsl.
const TILE: [u32; 2] = [32, 64];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    luma: KernelPlane,
    chroma: ChromaPlanes,
    sums_offset: u32,
    /// Only ΔE ITP has these.
    to_cones: [[f32; 3]; 3],
    to_itp: [[f32; 3]; 3],
}

fn add_pass(
    planner: &mut Planner,
    spirv: Spirv,
    sums: &SumRange,
    [to_cones, to_itp]: [[[f32; 3]; 3]; 2],
) {
    let format = planner.colour_format;
    let parameters = Parameters {
        luma: format.luma().into(),
        chroma: ChromaPlanes::of(format),
        sums_offset: sums.byte_offset(),
        to_cones,
        to_itp,
    };
    let kernel = KernelSpec::new(spirv, &[stored_bits(format.depth)]);
    planner.pair_pass(
        planner.metric.into(),
        0,
        kernel,
        tiles(format.size(), TILE),
        &parameters,
    );
}

pub(super) fn plan_delta_e_itp(planner: &mut Planner, metric: &DeltaEItp) -> Result<()> {
    add_pass(
        planner,
        spirv!("metrics/light_difference/delta_e_itp"),
        &metric.sums,
        [metric.to_cones, metric.to_itp],
    );
    Ok(())
}

pub(super) fn plan_pu21(planner: &mut Planner, metric: &Pu21Psnr) -> Result<()> {
    add_pass(
        planner,
        spirv!("metrics/light_difference/pu21"),
        &metric.sums,
        Zeroable::zeroed(),
    );
    Ok(())
}
