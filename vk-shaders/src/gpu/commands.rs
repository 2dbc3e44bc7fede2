//! A command buffer with its own pool, recorded anew for each submission.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};

use super::image::{WHOLE_IMAGE, rows_region};
use super::pipelines::PUSH_CONSTANT_BYTES;
use super::{Buffer, Device, ForeignImage, Kernel, QueueKind};
use crate::error::{Error, Result};

/// A resource that its producer owns between our reads.
#[derive(Clone, Copy)]
pub(crate) enum Foreign<'a> {
    /// A buffer that is shared with another API on the same driver.
    SharedBuffer(&'a Buffer),
    DmaBuffer(&'a Buffer),
    DmaImage(&'a ForeignImage),
}

pub(crate) struct Commands {
    pub(super) raw: vk::CommandBuffer,
    pub(super) kind: QueueKind,
    pool: vk::CommandPool,
    bound: vk::Pipeline,
    device: Arc<Device>,
}

impl Commands {
    pub fn new(device: &Arc<Device>, kind: QueueKind) -> Result<Self> {
        let info =
            vk::CommandPoolCreateInfo::default().queue_family_index(device.queue(kind).family);
        // SAFETY: the family is one of the device's.
        let pool = unsafe { device.raw.create_command_pool(&info, None) }
            .map_err(Error::vulkan("vkCreateCommandPool"))?;
        let mut commands = Self {
            raw: vk::CommandBuffer::null(),
            kind,
            pool,
            bound: vk::Pipeline::null(),
            device: device.clone(),
        };
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .command_buffer_count(1);
        // SAFETY: the pool is ours alone.
        commands.raw = unsafe { device.raw.allocate_command_buffers(&info) }
            .map_err(Error::vulkan("vkAllocateCommandBuffers"))?[0];
        Ok(commands)
    }

    /// Starts a recording. The last submission must have finished.
    pub fn begin(&mut self) -> Result<()> {
        self.bound = vk::Pipeline::null();
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the pool is ours alone, and idle.
        unsafe {
            self.device
                .raw
                .reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())
                .map_err(Error::vulkan("vkResetCommandPool"))?;
            self.device
                .raw
                .begin_command_buffer(self.raw, &info)
                .map_err(Error::vulkan("vkBeginCommandBuffer"))
        }
    }

    pub(super) fn end(&mut self) -> Result<vk::CommandBuffer> {
        // SAFETY: recording.
        unsafe { self.device.raw.end_command_buffer(self.raw) }
            .map_err(Error::vulkan("vkEndCommandBuffer"))?;
        Ok(self.raw)
    }

    /// Runs a kernel. `parameters` are joined to form its push constants.
    pub fn dispatch(&mut self, kernel: &Kernel, parameters: &[&[u8]], [x, y, z]: [u32; 3]) {
        let mut constants = [0; PUSH_CONSTANT_BYTES];
        let mut length = 0;
        for part in parameters {
            constants[length..][..part.len()].copy_from_slice(part);
            length += part.len();
        }
        let device = &self.device.raw;
        let layout = self.device.pipelines.layout;
        // SAFETY: recording, and every kernel shares this layout.
        unsafe {
            if std::mem::replace(&mut self.bound, kernel.pipeline) != kernel.pipeline {
                device.cmd_bind_pipeline(self.raw, vk::PipelineBindPoint::COMPUTE, kernel.pipeline);
            }
            device.cmd_push_constants(
                self.raw,
                layout,
                vk::ShaderStageFlags::COMPUTE,
                0,
                &constants[..length],
            );
            device.cmd_dispatch(self.raw, x, y, z);
        }
    }

    /// Makes all earlier work on the compute queue visible to all later work.
    pub fn barrier(&mut self) {
        let work = Stage::COMPUTE_SHADER | Stage::TRANSFER;
        let writes = Access::SHADER_WRITE | Access::TRANSFER_WRITE;
        let reads = Access::SHADER_READ | Access::TRANSFER_READ;
        self.memory_barrier(work, work, writes, writes | reads);
    }

    /// Makes earlier copies visible to the host.
    pub fn host_barrier(&mut self) {
        self.memory_barrier(
            Stage::TRANSFER,
            Stage::HOST,
            Access::TRANSFER_WRITE,
            Access::HOST_READ,
        );
    }

    fn memory_barrier(&mut self, before: Stage, after: Stage, written: Access, accessed: Access) {
        let barriers = [vk::MemoryBarrier::default()
            .src_access_mask(written)
            .dst_access_mask(accessed)];
        // SAFETY: recording.
        unsafe {
            self.device.raw.cmd_pipeline_barrier(
                self.raw,
                before,
                after,
                vk::DependencyFlags::empty(),
                &barriers,
                &[],
                &[],
            )
        }
    }

    /// Takes the resources over from their producers, for reading.
    pub fn acquire(&mut self, resources: &[Foreign]) {
        self.hand_over(resources, true);
    }

    pub fn release(&mut self, resources: &[Foreign]) {
        self.hand_over(resources, false);
    }

    fn hand_over(&mut self, resources: &[Foreign], to_us: bool) {
        let ours = self.device.queue(self.kind).family;
        let other_driver = if self
            .device
            .adapter
            .supports(ash::ext::queue_family_foreign::NAME)
        {
            vk::QUEUE_FAMILY_FOREIGN_EXT
        } else {
            vk::QUEUE_FAMILY_EXTERNAL
        };
        let families = |theirs| {
            if to_us {
                (theirs, ours)
            } else {
                (ours, theirs)
            }
        };
        let access = if to_us {
            Access::SHADER_READ | Access::TRANSFER_READ
        } else {
            Access::empty()
        };
        let mut buffers: Vec<vk::BufferMemoryBarrier> = Vec::new();
        let mut images: Vec<vk::ImageMemoryBarrier> = Vec::new();
        for &resource in resources {
            let (from, to) = families(match resource {
                Foreign::SharedBuffer(_) => vk::QUEUE_FAMILY_EXTERNAL,
                Foreign::DmaBuffer(_) | Foreign::DmaImage(_) => other_driver,
            });
            match resource {
                Foreign::SharedBuffer(buffer) | Foreign::DmaBuffer(buffer) => buffers.push(
                    vk::BufferMemoryBarrier::default()
                        .buffer(buffer.raw())
                        .size(vk::WHOLE_SIZE)
                        .dst_access_mask(access)
                        .src_queue_family_index(from)
                        .dst_queue_family_index(to),
                ),
                // GENERAL throughout: leaving UNDEFINED would let the driver discard the picture.
                Foreign::DmaImage(image) => images.push(
                    vk::ImageMemoryBarrier::default()
                        .image(image.raw)
                        .subresource_range(WHOLE_IMAGE)
                        .old_layout(vk::ImageLayout::GENERAL)
                        .new_layout(vk::ImageLayout::GENERAL)
                        .dst_access_mask(access)
                        .src_queue_family_index(from)
                        .dst_queue_family_index(to),
                ),
            }
        }
        // Planes and frames may share a resource, which changes hands only once.
        buffers.sort_unstable_by_key(|barrier| barrier.buffer);
        buffers.dedup_by_key(|barrier| barrier.buffer);
        images.sort_unstable_by_key(|barrier| barrier.image);
        images.dedup_by_key(|barrier| barrier.image);
        let work = Stage::COMPUTE_SHADER | Stage::TRANSFER;
        let (before, after) = if to_us {
            (Stage::TOP_OF_PIPE, work)
        } else {
            (work, Stage::BOTTOM_OF_PIPE)
        };
        if !resources.is_empty() {
            // SAFETY: recording, and every resource was created as external.
            unsafe {
                self.device.raw.cmd_pipeline_barrier(
                    self.raw,
                    before,
                    after,
                    vk::DependencyFlags::empty(),
                    &[],
                    &buffers,
                    &images,
                )
            }
        }
    }

    pub fn zero(&mut self, buffer: &Buffer, bytes: u64) {
        assert!(bytes <= buffer.size);
        // SAFETY: recording, and in bounds.
        unsafe {
            self.device
                .raw
                .cmd_fill_buffer(self.raw, buffer.raw(), 0, bytes, 0)
        }
    }

    /// Writes data that travels inside the command buffer: a multiple of 4 bytes.
    pub fn write(&mut self, buffer: &Buffer, data: &[u8]) {
        const MAX_UPDATE: usize = 65536;
        assert!(data.len() as u64 <= buffer.size);
        for (index, part) in data.chunks(MAX_UPDATE).enumerate() {
            // SAFETY: recording, and in bounds.
            unsafe {
                self.device.raw.cmd_update_buffer(
                    self.raw,
                    buffer.raw(),
                    (index * MAX_UPDATE) as u64,
                    part,
                )
            }
        }
    }

    pub fn copy(&mut self, source: &Buffer, bytes: Range<u64>, target: &Buffer, offset: u64) {
        let size = bytes.end - bytes.start;
        assert!(bytes.end <= source.size && offset + size <= target.size);
        let regions = [vk::BufferCopy {
            src_offset: bytes.start,
            dst_offset: offset,
            size,
        }];
        // SAFETY: recording, and in bounds.
        unsafe {
            self.device
                .raw
                .cmd_copy_buffer(self.raw, source.raw(), target.raw(), &regions)
        }
    }

    /// Copies whole rows of an image into a buffer, `stride` bytes apart.
    pub fn copy_rows(
        &mut self,
        image: &ForeignImage,
        rows: Range<u32>,
        target: &Buffer,
        offset: u64,
        stride: u32,
    ) {
        let height = rows.end - rows.start;
        assert!(
            rows.end <= image.plane.height
                && offset + u64::from(height) * u64::from(stride) <= target.size
        );
        let regions = [
            rows_region(vk::ImageAspectFlags::COLOR, image.plane.width, rows)
                .buffer_offset(offset)
                .buffer_row_length(stride / image.plane.texel.bytes()),
        ];
        // SAFETY: recording, in bounds, and the image is kept in the GENERAL layout.
        unsafe {
            self.device.raw.cmd_copy_image_to_buffer(
                self.raw,
                image.raw,
                vk::ImageLayout::GENERAL,
                target.raw(),
                &regions,
            )
        }
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        // SAFETY: submitters keep their commands until the work is done.
        unsafe { self.device.raw.destroy_command_pool(self.pool, None) }
    }
}
