//! Buffers, which kernels reach by device address.

use std::ops::Deref;
use std::os::fd::OwnedFd;
use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk::{self, MemoryPropertyFlags as Property};

use super::Device;
use super::arena::Piece;
use super::memory::{ExternalHandle, Memory, Resource};
use crate::error::{Error, Result, refuse, require};

const USAGE: vk::BufferUsageFlags = vk::BufferUsageFlags::from_raw(
    vk::BufferUsageFlags::STORAGE_BUFFER.as_raw()
        | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS.as_raw()
        | vk::BufferUsageFlags::TRANSFER_SRC.as_raw()
        | vk::BufferUsageFlags::TRANSFER_DST.as_raw(),
);
/// Kernels load aligned blocks of up to 16 bytes, so every buffer is a whole number of them.
const SIZE_GRANULE: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    Device,
    /// Device memory that the transfer queue writes.
    DeviceForUpload,
    /// Device memory that another API writes through [`Buffer::export`].
    DeviceForExport,
    Host,
}

struct Handle {
    raw: vk::Buffer,
    device: Arc<Device>,
}

enum Backing {
    /// Memory that another API sees is one buffer's alone.
    Own(Memory),
    Shared(Piece),
}

pub(crate) struct Buffer {
    // The handle is declared before the memory, so that it is destroyed before it.
    handle: Handle,
    memory: Backing,
    pub size: u64,
    pub address: u64,
}

impl Handle {
    fn new(
        device: &Arc<Device>,
        size: u64,
        families: &[u32],
        external: vk::ExternalMemoryHandleTypeFlags,
    ) -> Result<Self> {
        let mut external_info =
            vk::ExternalMemoryBufferCreateInfo::default().handle_types(external);
        let mut info = vk::BufferCreateInfo::default()
            .size(size)
            .usage(USAGE)
            .push_next(&mut external_info);
        if families.len() > 1 {
            info = info
                .sharing_mode(vk::SharingMode::CONCURRENT)
                .queue_family_indices(families);
        }
        // SAFETY: `info` and its chain outlive the call.
        let raw = unsafe { device.raw.create_buffer(&info, None) }
            .map_err(Error::vulkan("vkCreateBuffer"))?;
        Ok(Self {
            raw,
            device: device.clone(),
        })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: submitters keep their buffers until the work is done.
        unsafe { self.device.raw.destroy_buffer(self.raw, None) }
    }
}

impl Buffer {
    pub fn device(&self) -> &Arc<Device> {
        &self.handle.device
    }

    pub fn new(device: &Arc<Device>, size: u64, placement: Placement) -> Result<Self> {
        let size = size.max(1).next_multiple_of(SIZE_GRANULE);
        let exportable = placement == Placement::DeviceForExport;
        let mut external = vk::ExternalMemoryHandleTypeFlags::empty();
        if exportable {
            device.require(ash::khr::external_memory_fd::NAME)?;
            external = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
        }
        let families = match placement {
            Placement::DeviceForUpload | Placement::Host => device.queue_families(),
            Placement::Device | Placement::DeviceForExport => Vec::new(),
        };
        let mappable = Property::HOST_VISIBLE | Property::HOST_COHERENT;
        let preferences = match placement {
            Placement::Host => [mappable | Property::HOST_CACHED, mappable],
            _ => [Property::DEVICE_LOCAL, Property::empty()],
        };
        let handle = Handle::new(device, size, &families, external)?;
        let memory = if exportable {
            Backing::Own(Memory::exportable(device, handle.raw, &preferences)?)
        } else {
            Backing::Shared(Piece::bind(device, handle.raw, &preferences)?)
        };
        Ok(Self::bound(handle, memory, size))
    }

    /// A view of all of someone else's memory.
    pub fn import(device: &Arc<Device>, external: ExternalHandle) -> Result<Self> {
        device.require(match external {
            ExternalHandle::DmaBuf(_) => ash::ext::external_memory_dma_buf::NAME,
            ExternalHandle::Opaque(..) => ash::khr::external_memory_fd::NAME,
        })?;
        let query = vk::PhysicalDeviceExternalBufferInfo::default()
            .usage(USAGE)
            .handle_type(external.kind());
        let mut answer = vk::ExternalBufferProperties::default();
        // SAFETY: the adapter belongs to this instance.
        unsafe {
            device
                .instance
                .raw
                .get_physical_device_external_buffer_properties(
                    device.adapter.raw,
                    &query,
                    &mut answer,
                )
        };
        let features = answer.external_memory_properties.external_memory_features;
        require!(
            features.contains(vk::ExternalMemoryFeatureFlags::IMPORTABLE),
            "the driver imports no such buffers"
        );

        let size = external.size()? / SIZE_GRANULE * SIZE_GRANULE;
        require!(size > 0, "the memory is empty");
        let handle = Handle::new(device, size, &[], external.kind())?;
        let memory = Memory::import(device, Resource::Buffer(handle.raw), external, features)?;
        Ok(Self::bound(handle, Backing::Own(memory), size))
    }

    fn bound(handle: Handle, memory: Backing, size: u64) -> Self {
        let info = vk::BufferDeviceAddressInfo::default().buffer(handle.raw);
        // SAFETY: the buffer is bound to memory that has a device address.
        let address = unsafe { handle.device.raw.get_buffer_device_address(&info) };
        Self {
            handle,
            memory,
            size,
            address,
        }
    }

    /// The fd and size of the dedicated allocation behind a [`Placement::DeviceForExport`] buffer.
    pub fn export(&self) -> Result<(OwnedFd, u64)> {
        let Backing::Own(memory) = &self.memory else {
            refuse!("the buffer was not made for export")
        };
        Ok((memory.export()?, memory.size))
    }

    pub(super) fn raw(&self) -> vk::Buffer {
        self.handle.raw
    }
}

/// A buffer in host memory that stays mapped.
pub(crate) struct MappedBuffer {
    buffer: Buffer,
    start: NonNull<u8>,
}

// SAFETY: the mapping is plain memory, valid on any thread while the buffer lives.
unsafe impl Send for MappedBuffer {}
// SAFETY: as above; writing takes `&mut self` or a raw pointer.
unsafe impl Sync for MappedBuffer {}

impl MappedBuffer {
    pub fn new(device: &Arc<Device>, size: u64) -> Result<Self> {
        let buffer = Buffer::new(device, size, Placement::Host)?;
        let Backing::Shared(piece) = &buffer.memory else {
            refuse!("the buffer has memory of its own")
        };
        Ok(Self {
            start: piece
                .mapping()
                .ok_or_else(|| Error::refused("the buffer is not mapped"))?,
            buffer,
        })
    }

    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    /// The bytes are meaningful only while the device is not writing to the buffer.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the mapping covers `size` bytes and lives as long as `self`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.buffer.size as usize) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `bytes`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.buffer.size as usize) }
    }
}

impl Deref for MappedBuffer {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        &self.buffer
    }
}
