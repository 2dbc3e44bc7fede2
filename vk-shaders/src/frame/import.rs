//! A producer's device memory, as a Vulkan buffer or image.

use std::os::fd::BorrowedFd;
use std::sync::Arc;

use vmafcompare_core::format::{FrameLayout, PixelFormat};

use crate::error::{Result, refuse, require};
use crate::gpu::{
    Buffer, Device, ExternalHandle, Foreign, ForeignImage, ImagePlane, MemoryPlane, TexelFormat,
    Tiling,
};

/// A producer's memory as Vulkan sees it. Importing is slow, so callers keep these.
pub struct Import(Resource);

enum Resource {
    Shared(Buffer),
    Linear(Buffer),
    Image(ForeignImage),
}

impl Import {
    /// An allocation of `size` bytes that another API of the same driver exported.
    pub fn shared(device: &Arc<Device>, fd: BorrowedFd, size: u64) -> Result<Self> {
        Ok(Self(Resource::Shared(Buffer::import(
            device,
            ExternalHandle::Opaque(fd, size),
        )?)))
    }

    /// A DMA-BUF that is known to be linear.
    pub fn linear_dma_buf(device: &Arc<Device>, fd: BorrowedFd) -> Result<Self> {
        Ok(Self(Resource::Linear(Buffer::import(
            device,
            ExternalHandle::DmaBuf(fd),
        )?)))
    }

    /// One plane of a frame, in a DMA-BUF.
    pub fn dma_buf_image(
        device: &Arc<Device>,
        fd: BorrowedFd,
        layout: &FrameLayout,
        plane: usize,
        tiling: &Tiling,
    ) -> Result<Self> {
        require!(!layout.format.is_v210(), "v210 has no image format");
        // This bounds the sizes below.
        layout.windows()?;
        let ((right, down), texel) = layout.format.grid(plane);
        let MemoryPlane { offset, stride } = tiling.pixels;
        let width = layout.width.div_ceil(1 << right);
        let height = layout.height.div_ceil(1 << down);
        // No tiling takes less room than this, and not every driver checks.
        let row_bytes = u64::from(width * texel.bytes());
        let end = offset + stride * u64::from(height - 1) + row_bytes;
        let size = ExternalHandle::DmaBuf(fd).size()?;
        let fits = stride >= row_bytes
            && end <= size
            && tiling.auxiliary.iter().all(|part| part.offset < size);
        require!(
            fits,
            "plane {plane} does not fit its DMA-BUF of {size} bytes"
        );
        Ok(Self(Resource::Image(ForeignImage::import(
            device,
            fd,
            ImagePlane {
                texel,
                width,
                height,
            },
            tiling,
        )?)))
    }

    pub(super) fn device(&self) -> &Arc<Device> {
        match &self.0 {
            Resource::Shared(buffer) | Resource::Linear(buffer) => buffer.device(),
            Resource::Image(image) => image.device(),
        }
    }

    pub(super) fn foreign(&self) -> Foreign<'_> {
        match &self.0 {
            Resource::Shared(buffer) => Foreign::SharedBuffer(buffer),
            Resource::Linear(buffer) => Foreign::DmaBuffer(buffer),
            Resource::Image(image) => Foreign::DmaImage(image),
        }
    }

    pub(super) fn buffer(&self) -> Result<&Buffer> {
        match &self.0 {
            Resource::Shared(buffer) | Resource::Linear(buffer) => Ok(buffer),
            Resource::Image(_) => refuse!("an image cannot be read as linear memory"),
        }
    }

    pub(super) fn image(&self) -> Result<&ForeignImage> {
        match &self.0 {
            Resource::Image(image) => Ok(image),
            Resource::Shared(_) | Resource::Linear(_) => refuse!("a buffer has no tiling to undo"),
        }
    }
}

/// The DRM modifiers under which the device imports every plane of `format` as an image. Those
/// with auxiliary planes are left out, since a video meta has no place for them.
pub fn importable_modifiers(device: &Device, format: &PixelFormat) -> Vec<u64> {
    if format.is_v210() {
        return Vec::new();
    }
    let each_plane = (0..format.plane_count())
        .map(|plane| TexelFormat(format.grid(plane).1).importable_modifiers(device, 1));
    each_plane
        .reduce(|all, next| {
            all.into_iter()
                .filter(|modifier| next.contains(modifier))
                .collect()
        })
        .unwrap_or_default()
}
