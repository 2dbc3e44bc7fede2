//! Device memory: allocated, exported or imported.

use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::khr::external_memory_fd;
use ash::vk;

use super::Device;
use crate::error::{Error, Result, require};

/// Memory that another API or driver owns.
#[derive(Clone, Copy)]
pub(crate) enum ExternalHandle<'a> {
    DmaBuf(BorrowedFd<'a>),
    /// An allocation of this many bytes by the same driver.
    Opaque(BorrowedFd<'a>, u64),
}

impl ExternalHandle<'_> {
    pub(super) fn kind(self) -> vk::ExternalMemoryHandleTypeFlags {
        match self {
            Self::DmaBuf(_) => vk::ExternalMemoryHandleTypeFlags::DMA_BUF_EXT,
            Self::Opaque(..) => vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD,
        }
    }

    pub fn size(self) -> Result<u64> {
        match self {
            Self::DmaBuf(fd) => rustix::fs::seek(fd, rustix::fs::SeekFrom::End(0))
                .map_err(|cause| Error::os("cannot size the DMA-BUF", cause)),
            Self::Opaque(_, size) => Ok(size),
        }
    }
}

/// What an allocation is for.
#[derive(Clone, Copy)]
pub(super) enum Resource {
    Buffer(vk::Buffer),
    Image(vk::Image),
}

impl Resource {
    fn dedication(self) -> vk::MemoryDedicatedAllocateInfo<'static> {
        match self {
            Self::Buffer(buffer) => vk::MemoryDedicatedAllocateInfo::default().buffer(buffer),
            Self::Image(image) => vk::MemoryDedicatedAllocateInfo::default().image(image),
        }
    }

    /// Also tells whether the memory has to be dedicated to it.
    fn requirements(self, device: &Device) -> (vk::MemoryRequirements, bool) {
        let mut dedication = vk::MemoryDedicatedRequirements::default();
        let mut needs = vk::MemoryRequirements2::default().push_next(&mut dedication);
        // SAFETY: the resource was created on this device.
        unsafe {
            match self {
                Self::Buffer(buffer) => {
                    let info = vk::BufferMemoryRequirementsInfo2::default().buffer(buffer);
                    device
                        .raw
                        .get_buffer_memory_requirements2(&info, &mut needs);
                }
                Self::Image(image) => {
                    let info = vk::ImageMemoryRequirementsInfo2::default().image(image);
                    device.raw.get_image_memory_requirements2(&info, &mut needs);
                }
            }
        }
        (
            needs.memory_requirements,
            dedication.requires_dedicated_allocation == vk::TRUE,
        )
    }
}

pub(super) struct Memory {
    pub raw: vk::DeviceMemory,
    pub size: u64,
    /// What this adds to [`Device::allocated_bytes`].
    counted: u64,
    device: Arc<Device>,
}

impl Memory {
    /// Allocates and binds memory for the buffer alone, which can be exported: the first of `preferences` that it allows.
    pub fn exportable(
        device: &Arc<Device>,
        buffer: vk::Buffer,
        preferences: &[vk::MemoryPropertyFlags],
    ) -> Result<Self> {
        let resource = Resource::Buffer(buffer);
        let (needs, _) = resource.requirements(device);
        let mut export = vk::ExportMemoryAllocateInfo::default()
            .handle_types(vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD);
        let mut dedication = resource.dedication();
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(find_type(
                &device.memory_types,
                needs.memory_type_bits,
                preferences,
            )?)
            .push_next(&mut export)
            .push_next(&mut dedication);
        Self::create(device, info)?.count_if(true).bind(resource)
    }

    /// A block for the arena.
    pub fn for_buffers(
        device: &Arc<Device>,
        memory_type: u32,
        size: u64,
        on_device: bool,
    ) -> Result<Self> {
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(size)
            .memory_type_index(memory_type);
        Ok(Self::create(device, info)?.count_if(on_device))
    }

    fn count_if(mut self, on_device: bool) -> Self {
        self.counted = if on_device { self.size } else { 0 };
        self.device
            .device_bytes
            .fetch_add(self.counted, Ordering::Relaxed);
        self
    }

    pub fn import(
        device: &Arc<Device>,
        resource: Resource,
        handle: ExternalHandle,
        features: vk::ExternalMemoryFeatureFlags,
    ) -> Result<Self> {
        let (needs, needs_dedication) = resource.requirements(device);
        let size = handle.size()?;
        require!(
            needs.size <= size,
            "the import needs {} bytes, but the memory has {size}",
            needs.size
        );
        let mut allowed = needs.memory_type_bits;
        let mut dedication = resource.dedication();
        let mut info = vk::MemoryAllocateInfo::default().allocation_size(size);
        let fd = match handle {
            ExternalHandle::DmaBuf(fd) => {
                let mut properties = vk::MemoryFdPropertiesKHR::default();
                // SAFETY: the fd is open, and creating the resource required the extension.
                unsafe {
                    fd_api(device).get_memory_fd_properties(
                        handle.kind(),
                        fd.as_raw_fd(),
                        &mut properties,
                    )
                }
                .map_err(Error::vulkan("vkGetMemoryFdPropertiesKHR"))?;
                allowed &= properties.memory_type_bits;
                info = info.allocation_size(needs.size);
                // ANV would make every submission wait for the writers of all dedicated images.
                if needs_dedication
                    || features.contains(vk::ExternalMemoryFeatureFlags::DEDICATED_ONLY)
                {
                    info = info.push_next(&mut dedication);
                }
                device.start_noting_fences()?;
                fd
            }
            ExternalHandle::Opaque(fd, _) => fd,
        };
        let preferences = [
            vk::MemoryPropertyFlags::DEVICE_LOCAL,
            vk::MemoryPropertyFlags::empty(),
        ];
        let duplicate = fd
            .try_clone_to_owned()
            .map_err(|cause| Error::os("cannot duplicate the memory's fd", cause))?;
        let mut import = vk::ImportMemoryFdInfoKHR::default()
            .handle_type(handle.kind())
            .fd(duplicate.as_raw_fd());
        let info = info
            .memory_type_index(find_type(&device.memory_types, allowed, &preferences)?)
            .push_next(&mut import);
        let memory = Self::create(device, info)?;
        // A successful import takes the fd over.
        let _ = duplicate.into_raw_fd();
        memory.bind(resource)
    }

    fn create(device: &Arc<Device>, info: vk::MemoryAllocateInfo) -> Result<Self> {
        // Images need no address, but ANV refuses to import one DMA-BUF both with one and without.
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let size = info.allocation_size;
        // SAFETY: the size and type come from the resource's own requirements.
        let raw = unsafe {
            device
                .raw
                .allocate_memory(&info.push_next(&mut flags), None)
        }
        .map_err(|result| Error::Vulkan {
            call: format!("vkAllocateMemory of {size} bytes").into(),
            result,
        })?;
        Ok(Self {
            raw,
            size,
            counted: 0,
            device: device.clone(),
        })
    }

    fn bind(self, resource: Resource) -> Result<Self> {
        // SAFETY: the resource is new and unbound, and this memory was made for it.
        unsafe {
            match resource {
                Resource::Buffer(buffer) => self
                    .device
                    .raw
                    .bind_buffer_memory(buffer, self.raw, 0)
                    .map_err(Error::vulkan("vkBindBufferMemory")),
                Resource::Image(image) => self
                    .device
                    .raw
                    .bind_image_memory(image, self.raw, 0)
                    .map_err(Error::vulkan("vkBindImageMemory")),
            }
        }?;
        Ok(self)
    }

    /// Exports memory that was allocated as exportable.
    pub fn export(&self) -> Result<OwnedFd> {
        let info = vk::MemoryGetFdInfoKHR::default()
            .memory(self.raw)
            .handle_type(vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD);
        // SAFETY: the memory is valid, and Vulkan hands over a new fd.
        unsafe {
            Ok(OwnedFd::from_raw_fd(
                fd_api(&self.device)
                    .get_memory_fd(&info)
                    .map_err(Error::vulkan("vkGetMemoryFdKHR"))?,
            ))
        }
    }
}

fn fd_api(device: &Device) -> external_memory_fd::Device {
    external_memory_fd::Device::new(&device.instance.raw, &device.raw)
}

pub(super) fn find_type(
    types: &[vk::MemoryType],
    allowed: u32,
    preferences: &[vk::MemoryPropertyFlags],
) -> Result<u32> {
    let offers = |index: u32, wanted| types[index as usize].property_flags.contains(wanted);
    preferences
        .iter()
        .find_map(|&wanted| {
            (0..types.len() as u32)
                .find(|&index| allowed & (1 << index) != 0 && offers(index, wanted))
        })
        .ok_or_else(|| Error::refused("no Vulkan memory type suits the resource"))
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.device
            .device_bytes
            .fetch_sub(self.counted, Ordering::Relaxed);
        // SAFETY: its resource is gone, and with it every use.
        unsafe { self.device.raw.free_memory(self.raw, None) }
    }
}
