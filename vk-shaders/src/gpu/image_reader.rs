//! Copying a producer's Vulkan images to the host. It needs nothing beyond Vulkan 1.0, so it cannot use our wrappers.

use std::time::Duration;

use ash::vk::{self, MemoryPropertyFlags as Property};

use super::VulkanDevice;
use super::memory::find_type;
use super::producer::Shared;
use super::producer_image::{PlaneCopy, VulkanFrame};
use super::submission::Submission;
use crate::error::{Error, Result};

/// A command buffer and a host buffer. Handles are null until they have been made.
pub(super) struct ImageReader {
    device: ash::Device,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    size: u64,
}

impl ImageReader {
    fn new(producer: &Shared, size: u64) -> Result<Self, vk::Result> {
        let device = &producer.raw;
        let mut reader = Self {
            device: device.clone(),
            pool: Default::default(),
            commands: Default::default(),
            fence: Default::default(),
            buffer: Default::default(),
            memory: Default::default(),
            size,
        };
        // SAFETY: each object is made from those before it, and `reader` destroys what has been made.
        unsafe {
            let info =
                vk::CommandPoolCreateInfo::default().queue_family_index(producer.queue_family);
            reader.pool = device.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(reader.pool)
                .command_buffer_count(1);
            reader.commands = device.allocate_command_buffers(&info)?[0];
            reader.fence = device.create_fence(&Default::default(), None)?;
            let info = vk::BufferCreateInfo::default()
                .size(size)
                .usage(vk::BufferUsageFlags::TRANSFER_DST);
            reader.buffer = device.create_buffer(&info, None)?;

            let needs = device.get_buffer_memory_requirements(reader.buffer);
            let instance = &producer.instance.raw;
            let offered = instance.get_physical_device_memory_properties(producer.physical_device);
            let mappable = Property::HOST_VISIBLE | Property::HOST_COHERENT;
            let preferences = [mappable | Property::HOST_CACHED, mappable];
            let memory_type = find_type(
                offered.memory_types_as_slice(),
                needs.memory_type_bits,
                &preferences,
            )
            .map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(memory_type);
            reader.memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(reader.buffer, reader.memory, 0)?;
        }
        Ok(reader)
    }

    fn submit(
        &self,
        producer: &VulkanDevice,
        frame: &dyn VulkanFrame,
        copies: &[PlaneCopy],
    ) -> Result<()> {
        let failed = |result| Error::vulkan("copying a Vulkan image to the host")(result);
        let Self {
            device, commands, ..
        } = self;
        let submit = |timelines: &[_]| {
            let visible = [vk::MemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
                .dst_access_mask(vk::AccessFlags::HOST_READ)];
            let (before, after) = (
                vk::PipelineStageFlags::TRANSFER,
                vk::PipelineStageFlags::HOST,
            );
            let submission = Submission::default().taking_turns(timelines);
            // SAFETY: recording. The queue is locked for the submission, and the caller waits for the fence.
            unsafe {
                device.cmd_pipeline_barrier(
                    *commands,
                    before,
                    after,
                    Default::default(),
                    &visible,
                    &[],
                    &[],
                );
                device.end_command_buffer(*commands).map_err(failed)?;
                producer.with_queue(|queue| submission.submit(device, queue, *commands, self.fence))
            }
            .map_err(failed)
        };
        // SAFETY: the last copy has finished, and the caller has made this reader large enough.
        unsafe {
            device.reset_fences(&[self.fence]).map_err(failed)?;
            device
                .reset_command_pool(self.pool, Default::default())
                .map_err(failed)?;
            device
                .begin_command_buffer(*commands, &Default::default())
                .map_err(failed)?;
            producer.copy_frame(frame, copies, *commands, self.buffer, submit)
        }
    }
}

impl Drop for ImageReader {
    fn drop(&mut self) {
        // SAFETY: a reader whose copy may still run is leaked. Vulkan ignores null handles.
        unsafe {
            self.device.destroy_buffer(self.buffer, None);
            self.device.free_memory(self.memory, None);
            self.device.destroy_fence(self.fence, None);
            self.device.destroy_command_pool(self.pool, None);
        }
    }
}

impl VulkanDevice {
    /// Makes the copies, which fill `size` bytes, and gives `read` those. `held` keeps the images alive.
    pub(crate) fn read_frame<T>(
        &self,
        frame: &dyn VulkanFrame,
        held: impl Sized,
        (copies, size): (&[PlaneCopy], u64),
        timeout: Duration,
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let device = &self.0.raw;
        let mut idle = self.0.reader.lock();
        let reader = match idle.take().filter(|reader| reader.size >= size) {
            Some(reader) => reader,
            None => ImageReader::new(&self.0, size)
                .map_err(Error::vulkan("making a buffer for Vulkan images"))?,
        };
        reader.submit(self, frame, copies)?;
        // SAFETY: the fence has been submitted.
        let waited =
            unsafe { device.wait_for_fences(&[reader.fence], true, timeout.as_nanos() as u64) };
        if let Err(cause) = waited {
            std::mem::forget((reader, held, self.clone()));
            return Err(match cause {
                vk::Result::TIMEOUT => Error::ProducerTimeout(format!(
                    "the producer's device did not copy its Vulkan image in {timeout:?}"
                )),
                other => Error::vulkan("vkWaitForFences")(other),
            });
        }
        let memory = idle.insert(reader).memory;
        // SAFETY: the memory is at least this large, and the device has finished writing it.
        unsafe {
            let start = device
                .map_memory(memory, 0, size, Default::default())
                .map_err(Error::vulkan("vkMapMemory"))?;
            let result = read(std::slice::from_raw_parts(start.cast(), size as usize));
            device.unmap_memory(memory);
            Ok(result)
        }
    }
}
