//! One plane of a DMA-BUF as an image with a DRM format modifier.

use std::ops::Range;
use std::os::fd::BorrowedFd;
use std::sync::Arc;

use ash::vk;
use vmafcompare_core::format::Texel;

use super::Device;
use super::memory::{ExternalHandle, Memory, Resource};
use crate::error::{Error, Result, require};

const USAGE: vk::ImageUsageFlags = vk::ImageUsageFlags::TRANSFER_SRC;
const IMPORTABLE: vk::ExternalMemoryFeatureFlags = vk::ExternalMemoryFeatureFlags::IMPORTABLE;
const DMA_BUF: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::DMA_BUF_EXT;

pub(super) const WHOLE_IMAGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// The image's side of a copy of whole rows.
pub(super) fn rows_region(
    aspect: vk::ImageAspectFlags,
    width: u32,
    rows: Range<u32>,
) -> vk::BufferImageCopy {
    let layer = vk::ImageSubresourceLayers::default()
        .aspect_mask(aspect)
        .layer_count(1);
    vk::BufferImageCopy::default()
        .image_subresource(layer)
        .image_offset(vk::Offset3D::default().y(rows.start as i32))
        .image_extent(vk::Extent3D {
            width,
            height: rows.end - rows.start,
            depth: 1,
        })
}

/// The Vulkan image format that has a plane's texels.
#[derive(Clone, Copy)]
pub(crate) struct TexelFormat(pub Texel);

impl TexelFormat {
    /// Three channels have none that drivers tile.
    fn format(self) -> vk::Format {
        match (self.0.channels, self.0.channel_bytes) {
            (1, 1) => vk::Format::R8_UNORM,
            (2, 1) => vk::Format::R8G8_UNORM,
            (4, 1) => vk::Format::R8G8B8A8_UNORM,
            (1, 2) => vk::Format::R16_UNORM,
            (2, 2) => vk::Format::R16G16_UNORM,
            (4, 2) => vk::Format::R16G16B16A16_UNORM,
            (1, 4) => vk::Format::A2R10G10B10_UNORM_PACK32,
            _ => vk::Format::UNDEFINED,
        }
    }

    /// The modifiers under which the device imports such images from this many memory planes.
    pub fn importable_modifiers(self, device: &Device, memory_planes: usize) -> Vec<u64> {
        if self.format() == vk::Format::UNDEFINED
            || !device.imports_dma_bufs()
            || !device
                .adapter
                .supports(ash::ext::image_drm_format_modifier::NAME)
        {
            return Vec::new();
        }
        let list = |found: &mut [vk::DrmFormatModifierPropertiesEXT]| {
            let mut list = vk::DrmFormatModifierPropertiesListEXT::default();
            if !found.is_empty() {
                list = list.drm_format_modifier_properties(found);
            }
            let mut properties = vk::FormatProperties2::default().push_next(&mut list);
            // SAFETY: the extension is supported, and the list's count matches its array.
            unsafe {
                device.instance.raw.get_physical_device_format_properties2(
                    device.adapter.raw,
                    self.format(),
                    &mut properties,
                )
            };
            list.drm_format_modifier_count as usize
        };
        let mut found = vec![Default::default(); list(&mut [])];
        list(&mut found);
        found
            .iter()
            .filter(|found| found.drm_format_modifier_plane_count as usize == memory_planes)
            .filter(|found| {
                found
                    .drm_format_modifier_tiling_features
                    .contains(vk::FormatFeatureFlags::TRANSFER_SRC)
            })
            .map(|found| found.drm_format_modifier)
            .filter(|&modifier| {
                self.external_features(device, modifier)
                    .contains(IMPORTABLE)
            })
            .collect()
    }

    /// Drivers list modifiers that they cannot import; only this query is to be trusted.
    fn external_features(self, device: &Device, modifier: u64) -> vk::ExternalMemoryFeatureFlags {
        let mut tiling = vk::PhysicalDeviceImageDrmFormatModifierInfoEXT::default()
            .drm_format_modifier(modifier);
        let mut external =
            vk::PhysicalDeviceExternalImageFormatInfo::default().handle_type(DMA_BUF);
        let query = vk::PhysicalDeviceImageFormatInfo2::default()
            .format(self.format())
            .ty(vk::ImageType::TYPE_2D)
            .tiling(vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT)
            .usage(USAGE)
            .push_next(&mut tiling)
            .push_next(&mut external);
        let mut answer = vk::ExternalImageFormatProperties::default();
        let mut properties = vk::ImageFormatProperties2::default().push_next(&mut answer);
        // SAFETY: both extensions are supported, and the chains outlive the call.
        let supported = unsafe {
            device
                .instance
                .raw
                .get_physical_device_image_format_properties2(
                    device.adapter.raw,
                    &query,
                    &mut properties,
                )
        };
        let features = answer.external_memory_properties.external_memory_features;
        supported.map_or(Default::default(), |()| features)
    }
}

/// A stretch of a DMA-BUF, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryPlane {
    pub offset: u64,
    pub stride: u64,
}

/// How one plane of a picture lies in its DMA-BUF.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// A DRM format modifier.
    pub modifier: u64,
    pub pixels: MemoryPlane,
    /// What a compressed modifier keeps beside the pixels.
    pub auxiliary: Vec<MemoryPlane>,
}

/// Sizes are in texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ImagePlane {
    pub texel: Texel,
    pub width: u32,
    pub height: u32,
}

pub(crate) struct ForeignImage {
    pub(super) raw: vk::Image,
    pub plane: ImagePlane,
    /// The memory is absent only while `import` is at work.
    memory: Option<Memory>,
    device: Arc<Device>,
}

impl ForeignImage {
    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    pub fn import(
        device: &Arc<Device>,
        fd: BorrowedFd,
        plane: ImagePlane,
        tiling: &Tiling,
    ) -> Result<Self> {
        device.require(ash::ext::external_memory_dma_buf::NAME)?;
        let Tiling {
            modifier,
            pixels,
            auxiliary,
        } = tiling;
        require!(
            TexelFormat(plane.texel)
                .importable_modifiers(device, 1 + auxiliary.len())
                .contains(modifier),
            "{} cannot import modifier {modifier:#018x}{}",
            device.adapter.name,
            if auxiliary.is_empty() {
                ""
            } else {
                " with its auxiliary planes"
            }
        );
        let largest = device.adapter.limits.max_image_dimension2_d;
        require!(
            plane.width.max(plane.height) <= largest,
            "images may be at most {largest} wide or high"
        );
        require!(
            pixels.stride.is_multiple_of(plane.texel.bytes().into()),
            "stride {} splits a texel",
            pixels.stride
        );
        let layout = |part: &MemoryPlane| {
            vk::SubresourceLayout::default()
                .offset(part.offset)
                .row_pitch(part.stride)
        };
        let layouts: Vec<_> = [pixels].into_iter().chain(auxiliary).map(layout).collect();
        let mut explicit = vk::ImageDrmFormatModifierExplicitCreateInfoEXT::default()
            .drm_format_modifier(*modifier)
            .plane_layouts(&layouts);
        let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(DMA_BUF);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(TexelFormat(plane.texel).format())
            .extent(vk::Extent3D {
                width: plane.width,
                height: plane.height,
                depth: 1,
            })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .tiling(vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT)
            .usage(USAGE)
            .push_next(&mut explicit)
            .push_next(&mut external);
        // SAFETY: the driver has just confirmed this format, usage and modifier.
        let raw =
            unsafe { device.raw.create_image(&info, None) }.map_err(|result| Error::Vulkan {
                call: format!("vkCreateImage for {plane:?}, {tiling:?}").into(),
                result,
            })?;
        let mut image = Self {
            raw,
            plane,
            memory: None,
            device: device.clone(),
        };
        image.memory = Some(Memory::import(
            device,
            Resource::Image(raw),
            ExternalHandle::DmaBuf(fd),
            TexelFormat(plane.texel).external_features(device, *modifier),
        )?);
        Ok(image)
    }
}

impl Drop for ForeignImage {
    fn drop(&mut self) {
        // SAFETY: submitters keep their images until the work is done.
        unsafe { self.device.raw.destroy_image(self.raw, None) }
    }
}
