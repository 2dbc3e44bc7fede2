//! The pass that sums each block's errors and activity.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::xpsnr::Xpsnr;

use super::Planner;
use super::colour_planes::ChromaPlanes;
use super::planner::{KernelPlane, stored_bits};
use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    luma: KernelPlane,
    chroma: ChromaPlanes,
    sums_offset: u32,
}

pub(super) fn plan(planner: &mut Planner, xpsnr: &Xpsnr) -> Result<()> {
    let format = planner.format;
    let constants = [
        stored_bits(format.depth),
        xpsnr.block,
        xpsnr.cell,
        xpsnr.order.into(),
    ];
    let parameters = Parameters {
        luma: format.luma().into(),
        chroma: ChromaPlanes::of(format),
        sums_offset: xpsnr.sums.byte_offset(),
    };
    let kernel = KernelSpec::new(spirv!("metrics/xpsnr/blocks"), &constants);
    planner.pair_pass("xpsnr".into(), 0, kernel, xpsnr.grid, &parameters);
    Ok(())
}
