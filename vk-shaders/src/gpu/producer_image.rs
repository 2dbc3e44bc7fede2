//! A producer's Vulkan images, and the copy of their planes to a buffer on the same device.

use std::ops::Range;
use std::time::Duration;

use ash::vk::{self, Handle};
use parking_lot::Mutex;
use vmafcompare_core::format::PerPlane;

use super::VulkanDevice;
use crate::error::{Error, Result, refuse, require};

/// Elements behind a `tee` read the same images, and each has to take the next value of their semaphores.
static TURN: Mutex<()> = Mutex::new(());

/// A `VkImage` with one level and one layer, as its last user has left it.
#[derive(Clone, Copy, Debug)]
pub struct VulkanImage {
    pub(super) raw: vk::Image,
    format: vk::Format,
    pub(crate) size: [u32; 2],
    layout: vk::ImageLayout,
    timeline: Option<(vk::Semaphore, u64)>,
}

impl VulkanImage {
    /// Takes the values of a `VkImage`, its `VkFormat` and its `VkImageLayout`. It is left in that layout.
    pub fn new(image: u64, format: i32, width: u32, height: u32, layout: i32) -> Self {
        Self {
            raw: vk::Image::from_raw(image),
            format: vk::Format::from_raw(format),
            size: [width, height],
            layout: vk::ImageLayout::from_raw(layout),
            timeline: None,
        }
    }

    /// The image is ready when this timeline `VkSemaphore` has `value`, and reading it signals the next one.
    /// Without a semaphore, the image's last use must have been submitted to the device's queue.
    pub fn ready_at(mut self, semaphore: u64, value: u64) -> Self {
        self.timeline = Some((vk::Semaphore::from_raw(semaphore), value));
        self
    }

    /// The bytes of a texel in each of its planes, with that plane's subsampling.
    fn planes(&self) -> Result<PerPlane<(u32, [u32; 2])>> {
        use vk::Format as F;
        let whole = |bytes| (bytes, [0, 0]);
        let semi_planar = |bytes, chroma| vec![whole(bytes), (2 * bytes, chroma)];
        let planes = match self.format {
            F::R8_UNORM => vec![whole(1)],
            F::R8G8_UNORM | F::R16_UNORM | F::R10X6_UNORM_PACK16 => vec![whole(2)],
            F::R16G16_UNORM | F::R10X6G10X6_UNORM_2PACK16 => vec![whole(4)],
            F::R8G8B8A8_UNORM | F::R8G8B8A8_SRGB | F::B8G8R8A8_UNORM | F::B8G8R8A8_SRGB => {
                vec![whole(4)]
            }
            F::G8_B8_R8_3PLANE_420_UNORM => vec![whole(1), (1, [1, 1]), (1, [1, 1])],
            F::G8_B8R8_2PLANE_420_UNORM => semi_planar(1, [1, 1]),
            F::G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16
            | F::G12X4_B12X4R12X4_2PLANE_420_UNORM_3PACK16 => semi_planar(2, [1, 1]),
            other => refuse!("Vulkan images of format {other:?} cannot be read"),
        };
        Ok(planes.into())
    }
}

/// The images that hold one frame: one for each plane, or one for all.
///
/// # Safety
/// The images must be alive, on the device that they are said to be on, and made for transfers from them. What
/// [`Self::images`] says of their layouts and semaphores must be true when it is called.
pub unsafe trait VulkanFrame {
    /// It is called again just before the images are read.
    fn images(&self) -> Vec<VulkanImage>;

    /// Work has been submitted that raises each image's semaphore by one.
    fn advance_semaphores(&self);
}

/// One plane of an image. Sizes are in texels.
#[derive(Clone, Copy)]
pub(crate) struct ImageAspect {
    /// Its image's position in the frame.
    image: usize,
    mask: vk::ImageAspectFlags,
    pub texel_bytes: u32,
    pub size: [u32; 2],
}

/// The rows of a plane, and where in a buffer they go.
pub(crate) struct PlaneCopy {
    pub aspect: ImageAspect,
    pub rows: Range<u32>,
    pub offset: u64,
    pub stride: u32,
}

/// The planes of a frame, in order.
pub(crate) fn aspects_of(images: &[VulkanImage]) -> Result<PerPlane<ImageAspect>> {
    use vk::ImageAspectFlags as Mask;
    let mut aspects = PerPlane::new();
    for (index, image) in images.iter().enumerate() {
        require!(
            image.layout != vk::ImageLayout::UNDEFINED,
            "a Vulkan image has never been written"
        );
        let planes = image.planes()?;
        let masks: &[_] = match planes.len() {
            1 => &[Mask::COLOR],
            _ => &[Mask::PLANE_0, Mask::PLANE_1, Mask::PLANE_2],
        };
        for (&(texel_bytes, shifts), &mask) in planes.iter().zip(masks) {
            aspects.push(ImageAspect {
                image: index,
                mask,
                texel_bytes,
                size: [0, 1].map(|axis| image.size[axis] >> shifts[axis]),
            });
        }
    }
    Ok(aspects)
}

impl VulkanDevice {
    /// Waits on the host until the producer has finished the images.
    pub(crate) fn wait_for(&self, images: &[VulkanImage], timeout: Duration) -> Result<()> {
        let (semaphores, values): (Vec<_>, Vec<_>) = timelines(images).unzip();
        if semaphores.is_empty() {
            return Ok(());
        }
        let info = vk::SemaphoreWaitInfo::default()
            .semaphores(&semaphores)
            .values(&values);
        // SAFETY: the semaphores are timelines of this device.
        match unsafe { self.0.raw.wait_semaphores(&info, timeout.as_nanos() as u64) } {
            Err(vk::Result::TIMEOUT) => Err(Error::ProducerTimeout(format!(
                "the producer did not finish its Vulkan image in {timeout:?}"
            ))),
            result => result.map_err(Error::vulkan("vkWaitSemaphores")),
        }
    }

    /// Records the copies, and has `submit` run them between these values of the images' semaphores and the next ones.
    ///
    /// # Safety
    /// `commands` must be recording, for this device's queue. The copies must be of this frame's aspects, and fit `target`.
    pub(super) unsafe fn copy_frame(
        &self,
        frame: &dyn VulkanFrame,
        copies: &[PlaneCopy],
        commands: vk::CommandBuffer,
        target: vk::Buffer,
        submit: impl FnOnce(&[(vk::Semaphore, u64)]) -> Result<()>,
    ) -> Result<()> {
        const READABLE: vk::ImageLayout = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
        let device = &self.0.raw;
        let _turn = TURN.lock();
        let images = frame.images();
        let change_layouts = |layouts: fn(&VulkanImage) -> [vk::ImageLayout; 2]| {
            let barrier = |image: &VulkanImage| {
                let [old, new] = layouts(image);
                vk::ImageMemoryBarrier::default()
                    .image(image.raw)
                    .subresource_range(super::image::WHOLE_IMAGE)
                    .old_layout(old)
                    .new_layout(new)
                    .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                    .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                    .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
                    .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            };
            let barriers: Vec<_> = images.iter().map(barrier).collect();
            let all = vk::PipelineStageFlags::ALL_COMMANDS;
            // SAFETY: the caller's promise, and the frame's.
            unsafe {
                device.cmd_pipeline_barrier(
                    commands,
                    all,
                    all,
                    Default::default(),
                    &[],
                    &[],
                    &barriers,
                )
            };
        };
        change_layouts(|image| [image.layout, READABLE]);
        for copy in copies.iter().filter(|copy| !copy.rows.is_empty()) {
            let ImageAspect {
                image,
                mask,
                texel_bytes,
                size,
            } = copy.aspect;
            let region = super::image::rows_region(mask, size[0], copy.rows.clone())
                .buffer_offset(copy.offset)
                .buffer_row_length(copy.stride / texel_bytes);
            // SAFETY: the caller's promise, and the frame's.
            unsafe {
                device.cmd_copy_image_to_buffer(
                    commands,
                    images[image].raw,
                    READABLE,
                    target,
                    &[region],
                )
            };
        }
        // A decoder expects to find its reference pictures as it left them.
        change_layouts(|image| [READABLE, image.layout]);
        submit(&timelines(&images).collect::<Vec<_>>())?;
        frame.advance_semaphores();
        Ok(())
    }
}

fn timelines(images: &[VulkanImage]) -> impl Iterator<Item = (vk::Semaphore, u64)> {
    images.iter().filter_map(|image| image.timeline)
}
