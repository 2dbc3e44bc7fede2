//! Runs one GLSL function over many inputs, to learn how a device rounds or to test what pictures rarely reach.

use std::sync::Arc;

use anyhow::Result;

use super::gain_limit::GainLimit;
use crate::gpu::{
    Buffer, Commands, Device, Kernel, MappedBuffer, Placement, QueueKind, Spirv, Timeline,
};

/// As in glsl/probe.glsl.
pub(super) const INVOCATIONS: usize = 64;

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
    let size = size_of_val(items) as u64;
    let (mut host, working) = (
        MappedBuffer::new(device, size)?,
        Buffer::new(device, size, Placement::Device)?,
    );
    host.bytes_mut()
        .copy_from_slice(bytemuck::cast_slice(items));
    let (kernel, limit) = (Kernel::new(device, spirv, &[])?, GainLimit::new(limit));
    let mut commands = Commands::new(device, QueueKind::Compute)?;
    commands.begin()?;
    commands.copy(&host, 0..size, &working, 0);
    commands.barrier();
    commands.dispatch(
        &kernel,
        &[&working.address.to_ne_bytes(), bytemuck::bytes_of(&limit)],
        [(items.len() / INVOCATIONS) as u32, 1, 1],
    );
    commands.barrier();
    commands.copy(&working, 0..size, &host, 0);
    commands.host_barrier();
    let done = Timeline::start(device, false)?.next();
    device.submit(&mut commands, &[], &done)?;
    done.wait()?;
    device.check_validation()?;
    Ok(bytemuck::cast_slice(host.bytes()).to_vec())
}
