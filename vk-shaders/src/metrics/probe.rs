//! Runs one GLSL function over many inputs, to learn how a device rounds or to test what pictures rarely reach.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::gain_limit::GainLimit;
use crate::error::Result;
use crate::gpu::{Buffer, Device, Kernel, Placement, Spirv};

/// This mirrors glsl/probe.glsl.
pub(super) const INVOCATIONS: usize = 64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    items: u64,
    probed_limit: GainLimit,
}

/// [`run_on`] the best device.
#[cfg(test)]
pub(super) fn run(spirv: Spirv, limit: f64, items: &[[i32; 4]]) -> Result<Vec<[i32; 4]>> {
    run_on(
        &Device::open(&crate::gpu::DeviceChoice::Best)?,
        spirv,
        limit,
        items,
    )
}

/// The kernel replaces each item's four words with its results. Items come in multiples of [`INVOCATIONS`].
pub(super) fn run_on(
    device: &Arc<Device>,
    spirv: Spirv,
    limit: f64,
    items: &[[i32; 4]],
) -> Result<Vec<[i32; 4]>> {
    debug_assert!(items.len().is_multiple_of(INVOCATIONS));
    let working = Buffer::new(device, size_of_val(items) as u64, Placement::Device)?;
    let kernel = Kernel::new(device, spirv, &[])?;
    let results = device.run_and_read(
        working,
        (kernel, GainLimit::new(limit), items.to_vec()),
        |commands, working, (kernel, limit, items)| {
            commands.write(working, bytemuck::cast_slice(items));
            commands.barrier();
            commands.dispatch(
                kernel,
                &[bytemuck::bytes_of(&Parameters {
                    items: working.address,
                    probed_limit: *limit,
                })],
                [(items.len() / INVOCATIONS) as u32, 1, 1],
            );
        },
    )?;
    Ok(bytemuck::cast_slice(results.bytes()).to_vec())
}
