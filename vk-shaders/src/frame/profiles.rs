//! Runs the kernel that sums a frame's columns and rows.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::backend::StoredFrame;
use vmafcompare_core::format::ProjectionProfiles;

use super::batching::Addresses;
use crate::error::Result;
use crate::gpu::{Buffer, Device, Kernel, MappedBuffer, Placement, SyncPoint, spirv};

/// This mirrors profiles.comp.
const GROUP_LINES: u32 = 64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Plane {
    width: u32,
    height: u32,
    stride: u32,
}

/// Everything that the device uses for one frame.
struct Work {
    kernel: Kernel,
    frame: StoredFrame,
    address: u64,
    sums: Buffer,
    copy: MappedBuffer,
}

/// Measures the store's frame at `address`, as the next work of `last`'s timeline, and waits for that.
pub(crate) fn profiles(
    device: &Arc<Device>,
    last: &mut SyncPoint,
    frame: &StoredFrame,
    address: u64,
) -> Result<ProjectionProfiles> {
    let format = frame.format();
    let bytes = u64::from(format.width + format.height) * size_of::<u32>() as u64;
    let work = Work {
        kernel: Kernel::new(device, spirv!("frame/profiles"), &[format.depth])?,
        frame: frame.clone(),
        address,
        sums: Buffer::new(device, bytes, Placement::Device)?,
        copy: MappedBuffer::new(device, bytes)?,
    };
    let work = device.run(last, work, |commands, work| {
        let luma = work.frame.format().luma();
        let addresses = Addresses {
            source: work.address,
            target: work.sums.address,
        };
        let plane = Plane {
            width: luma.width,
            height: luma.height,
            stride: luma.stride,
        };
        commands.barrier();
        commands.dispatch(
            &work.kernel,
            &[bytemuck::bytes_of(&addresses), bytemuck::bytes_of(&plane)],
            [(luma.width + luma.height).div_ceil(GROUP_LINES), 1, 1],
        );
        commands.barrier();
        commands.copy(&work.sums, 0..work.sums.size, &work.copy, 0);
        commands.host_barrier();
    })?;
    device.check_validation()?;
    Ok(ProjectionProfiles::from_sums(
        format,
        bytemuck::cast_slice(work.copy.bytes()),
    ))
}
