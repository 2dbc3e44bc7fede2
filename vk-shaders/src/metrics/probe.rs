//! Runs one GLSL function over many inputs, to test the cases that pictures rarely reach.

use super::real::GainLimit;
use crate::gpu::{Commands, Device, DeviceChoice, Kernel, MappedBuffer, Placement, QueueKind, Spirv, Timeline};

/// As in glsl/probe.glsl.
const INVOCATIONS: usize = 64;

/// The kernel replaces each item's four words with its results.
pub(super) fn run(spirv: Spirv, limit: f64, items: &[[i32; 4]]) -> anyhow::Result<Vec<[i32; 4]>> {
    assert!(items.len().is_multiple_of(INVOCATIONS));
    let (device, size) = (Device::open(&DeviceChoice::Best)?, size_of_val(items) as u64);
    let (mut host, working) =
        (MappedBuffer::new(&device, size)?, crate::gpu::Buffer::new(&device, size, Placement::Device)?);
    host.bytes_mut().copy_from_slice(bytemuck::cast_slice(items));
    let (kernel, limit) = (Kernel::new(&device, spirv, &[])?, GainLimit::new(limit));
    let mut commands = Commands::new(&device, QueueKind::Compute)?;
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
    let done = Timeline::start(&device, false)?.next();
    device.submit(&mut commands, &[], &done)?;
    done.wait()?;
    device.check_validation()?;
    Ok(bytemuck::cast_slice(host.bytes()).to_vec())
}
