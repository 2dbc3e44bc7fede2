//! Reading a producer's device memory: linear planes in place, tiled ones through the driver.

use std::ops::Range;
use std::os::fd::BorrowedFd;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use ash::vk;
use rustix::io::Errno;

use super::landing::{LANDING_ALIGNMENT, Landing};
use super::source::Rows;
use super::{FrameLayout, Packing, PerPlane, PixelFormat, Source};
use crate::gpu::{
    Buffer, Commands, Device, ExternalHandle, Foreign, ForeignImage, ImagePlane, Placement,
    TexelFormat, Tiling,
};
use crate::recycler::{Lease, Recycler};

/// A producer's memory as Vulkan sees it. Importing is slow, so callers keep these.
pub struct Import(View);

enum View {
    Shared(Buffer),
    Linear(Buffer),
    Image(ForeignImage),
}

impl Import {
    /// An allocation of `size` bytes that another API of the same driver exported.
    pub fn shared(device: &Arc<Device>, fd: BorrowedFd, size: u64) -> Result<Self> {
        Ok(Self(View::Shared(Buffer::import(
            device,
            ExternalHandle::Opaque(fd, size),
        )?)))
    }

    /// A DMA-BUF that is known to be linear.
    pub fn linear_dma_buf(device: &Arc<Device>, fd: BorrowedFd) -> Result<Self> {
        Ok(Self(View::Linear(Buffer::import(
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
        ensure!(
            layout.format.packing != Packing::V210,
            "v210 has no image format"
        );
        // This bounds the sizes below.
        layout.windows()?;
        let ((right, down), texel) = layout.format.grid(plane);
        let (offset, stride) = (tiling.pixels.offset, tiling.pixels.stride);
        let (mut width, height) = (
            layout.width.div_ceil(1 << right),
            layout.height.div_ceil(1 << down),
        );
        if plane == 0 && texel.channels > 1 {
            // Packed 4:2:2 stores whole pairs of pixels.
            width = width.next_multiple_of(2);
        }
        // No tiling takes less room than this, and not every driver checks.
        let row_bytes = u64::from(width * texel.bytes());
        let (end, size) = (
            offset + stride * u64::from(height - 1) + row_bytes,
            ExternalHandle::DmaBuf(fd).size()?,
        );
        let fits = stride >= row_bytes
            && end <= size
            && tiling.auxiliary.iter().all(|part| part.offset < size);
        ensure!(
            fits,
            "plane {plane} does not fit its DMA-BUF of {size} bytes"
        );
        Ok(Self(View::Image(ForeignImage::import(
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

    /// Whether an import failed for want of memory or of fds, and not because of what was to be imported.
    pub fn may_succeed_after(error: &anyhow::Error) -> bool {
        const SHORTAGES: [vk::Result; 3] = [
            vk::Result::ERROR_OUT_OF_HOST_MEMORY,
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            vk::Result::ERROR_TOO_MANY_OBJECTS,
        ];
        error
            .downcast_ref()
            .is_some_and(|result| SHORTAGES.contains(result))
            || error.downcast_ref().and_then(Errno::from_io_error) == Some(Errno::MFILE)
    }

    pub(super) fn device(&self) -> &Arc<Device> {
        match &self.0 {
            View::Shared(buffer) | View::Linear(buffer) => buffer.device(),
            View::Image(image) => image.device(),
        }
    }

    pub(super) fn foreign(&self) -> Foreign<'_> {
        match &self.0 {
            View::Shared(buffer) => Foreign::SharedBuffer(buffer),
            View::Linear(buffer) => Foreign::DmaBuffer(buffer),
            View::Image(image) => Foreign::DmaImage(image),
        }
    }

    fn buffer(&self) -> Result<&Buffer> {
        match &self.0 {
            View::Shared(buffer) | View::Linear(buffer) => Ok(buffer),
            View::Image(_) => bail!("an image cannot be read as linear memory"),
        }
    }

    fn image(&self) -> Result<&ForeignImage> {
        match &self.0 {
            View::Image(image) => Ok(image),
            View::Shared(_) | View::Linear(_) => bail!("a buffer has no tiling to undo"),
        }
    }
}

/// The DRM modifiers under which the device imports every plane of `format` as an image. Those
/// with auxiliary planes are left out, since a video meta has no place for them.
pub fn importable_modifiers(device: &Device, format: &PixelFormat) -> Vec<u64> {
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

impl Source {
    /// Linear planes, each given as its memory and the offset of its row 0.
    pub fn in_place(layout: &FrameLayout, planes: PerPlane<(Arc<Import>, u64)>) -> Result<Self> {
        let windows = layout.windows()?;
        ensure!(
            planes.len() == windows.len(),
            "the frame needs {} planes",
            windows.len()
        );
        let rows = windows
            .iter()
            .zip(&planes)
            .map(|(window, (import, offset))| {
                let buffer = import.buffer()?;
                let bytes = window.bytes(*offset, buffer.size)?;
                Ok(Rows {
                    address: buffer.address + bytes.start + window.first_row(),
                    stride: window.stride,
                })
            });
        let device = planes[0].0.device();
        let mut source = Self::new(device, layout, rows.collect::<Result<_>>()?)?;
        source.imports = planes.into_iter().map(|(import, _)| import).collect();
        Ok(source)
    }
}

/// Has the driver copy images to linear memory on the device, where ingest reads them.
pub struct Detiler {
    device: Arc<Device>,
    landings: Recycler<Buffer>,
}

pub(super) struct Detile {
    landing: Lease<Buffer>,
    /// For each image, the rows to copy.
    rows: Vec<Range<u32>>,
}

impl Detiler {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            landings: Recycler::default(),
        }
    }

    /// `images` holds a [`Import::dma_buf_image`] for each plane.
    pub fn source(&self, layout: &FrameLayout, images: PerPlane<Arc<Import>>) -> Result<Source> {
        let rows: Vec<_> = layout
            .windows()?
            .into_iter()
            .map(|window| window.rows)
            .collect();
        ensure!(
            images.len() == rows.len(),
            "the frame needs {} planes",
            rows.len()
        );
        let strides = images.iter().map(|import| {
            let plane = import.image()?.plane;
            Ok(u64::from(plane.width * plane.texel.bytes()).next_multiple_of(LANDING_ALIGNMENT))
        });
        let strides = strides.collect::<Result<Vec<_>>>()?;
        let plan = Landing::new(
            strides
                .iter()
                .zip(&rows)
                .map(|(stride, rows)| stride * rows.len() as u64),
        );
        let create = || Buffer::new(&self.device, plan.size, Placement::Device);
        let landing = self
            .landings
            .lease(|buffer| buffer.size >= plan.size, create)?;
        let planes = plan.offsets.iter().zip(strides);
        let planes = planes.map(|(offset, stride)| Rows {
            address: landing.address + offset,
            stride: stride as i32,
        });
        let mut source = Source::new(&self.device, layout, planes.collect())?;
        source.imports = images;
        source.detile = Some(Detile { landing, rows });
        Ok(source)
    }
}

impl Detile {
    pub fn record(&self, source: &Source, commands: &mut Commands) -> Result<()> {
        for ((import, rows), plane) in source.imports.iter().zip(&self.rows).zip(&source.planes) {
            // A picture of one row has none of chroma, and Vulkan forbids an empty copy.
            if !rows.is_empty() {
                let offset = plane.address - self.landing.address;
                commands.copy_rows(
                    import.image()?,
                    rows.clone(),
                    &self.landing,
                    offset,
                    plane.stride as u32,
                );
            }
        }
        Ok(())
    }
}
