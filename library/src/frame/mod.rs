//! One picture, as a caller hands it over.

#[allow(missing_docs)]
pub(crate) mod host;
mod lenders;
#[allow(missing_docs)]
pub(crate) mod pool;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use vk_shaders::import::{CudaBuffer, CudaStream, DmaBuf, VaSurface};
use vmafcompare_core::backend::{Lender, Picture};
use vmafcompare_core::format::{
    self, Chroma, ColourMatrix, ColourModel, ColourPrimaries, ColourRange, Crop, DisplayInfo,
    FormatError, FrameFormat, FrameLayout, NamedFormat as PixelFormat, Orientation, PerPlane,
    TransferFunction,
};

use crate::{Config, Cropping, Matching, Side};
use host::{HostLender, HostMemory};
use lenders::{Memory, PlaneLender, Planes};

/// Where the rows of one plane lie in some memory: a slice of bytes, a [`DmaBuf`] or a [`CudaBuffer`].
pub struct Plane<'a, M: ?Sized = [u8]> {
    memory: &'a M,
    offset: usize,
    stride: i32,
}

impl<'a, M: ?Sized> Plane<'a, M> {
    /// A plane at the start of `memory`. `stride` is the number of bytes from one row to the next, and is
    /// negative for a picture that is stored bottom up.
    pub fn new(memory: &'a M, stride: i32) -> Self {
        Self {
            memory,
            offset: 0,
            stride,
        }
    }

    /// Moves the start of the top row to this byte of the memory.
    #[must_use]
    pub fn offset(mut self, offset: usize) -> Self {
        self.offset = offset;
        self
    }
}

/// One picture, in host or device memory.
///
/// A frame only describes memory that it borrows. Making one reads nothing and cannot fail: a layout that does
/// not fit is reported when the frame is pushed. Host memory has been copied by the time the push returns.
/// Device memory is read later, so those frames take an `owner`, which is dropped when the memory may be
/// written again.
///
/// ```
/// use vmafcompare::{ColourRange, Frame, PixelFormat, Plane};
///
/// let bytes = vec![128; 1920 * 1080 * 3 / 2];
/// let packed = Frame::from_packed(PixelFormat::I420, 1920, 1080, &bytes);
///
/// let luma = vec![128; 2048 * 1088];
/// let chroma = vec![128; 2048 * 544];
/// let planes = [Plane::new(&luma[..], 2048), Plane::new(&chroma[..], 2048)];
/// let padded = Frame::from_planes(PixelFormat::Nv12, 1920, 1088, &planes)
///     .crop(0, 0, 1920, 1080)
///     .range(ColourRange::Full);
/// ```
#[must_use]
pub struct Frame<'a> {
    format: PixelFormat,
    /// The height that the frame was made with.
    nominal_height: u32,
    coded_size: (u32, u32),
    crop: Crop,
    strides: PerPlane<i32>,
    display: DisplayInfo,
    lender: Box<dyn Lender + 'a>,
    /// What its constructor found to be wrong.
    error: Option<FormatError>,
    pub(crate) share: Option<crate::FrameShare>,
}

impl<'a> Frame<'a> {
    /// The most pixels that a frame may have in a row or a column.
    pub const MAX_SIDE: u32 = FrameFormat::MAX_SIDE;

    /// A frame as a raw YUV file holds it: the planes follow each other, and rows have no padding.
    /// Chroma sizes round up.
    pub fn from_packed(format: PixelFormat, width: u32, height: u32, bytes: &'a [u8]) -> Self {
        let mut planes = PerPlane::new();
        let mut expected = 0;
        let checked = FrameFormat::check_size(width, height).and_then(|()| {
            for (row_bytes, rows) in format::PixelFormat::from(format).packed_planes(width, height)
            {
                planes.push(Plane::new(bytes, row_bytes as i32).offset(expected as usize));
                expected += row_bytes * rows;
            }
            let found = bytes.len();
            if found as u64 != expected {
                return Err(FormatError::WrongLength { found, expected });
            }
            Ok(())
        });
        Self {
            error: checked.err(),
            ..Self::from_planes(format, width, height, &planes)
        }
    }

    /// A frame in host memory, with a stride for each plane.
    pub fn from_planes(format: PixelFormat, width: u32, height: u32, planes: &[Plane<'a>]) -> Self {
        let lender = PlaneLender {
            memory: Memory::Host(places(planes)),
            owner: None,
        };
        Self::from_lender(format, width, height, &strides(planes), lender)
    }

    /// A frame in host memory that the session keeps, in place of a copy.
    #[doc(hidden)]
    pub fn from_host_memory(
        format: PixelFormat,
        width: u32,
        height: u32,
        memory: Arc<dyn HostMemory>,
    ) -> Self {
        let strides = [0, 1, 2].map(|plane| memory.plane(plane).stride);
        Self::from_lender(format, width, height, &strides, HostLender(memory))
    }

    /// A frame in one DMA-BUF or several, tiled as the DRM format modifier says. It is read once the
    /// implicit fences of its writers have signalled.
    pub fn from_dma_bufs(
        format: PixelFormat,
        width: u32,
        height: u32,
        planes: &[Plane<'a, DmaBuf>],
        modifier: u64,
        owner: impl Send + Sync + 'static,
    ) -> Self {
        let lender = PlaneLender {
            memory: Memory::DmaBuf {
                planes: places(planes),
                modifier,
            },
            owner: Some(Arc::new(owner)),
        };
        Self::from_lender(format, width, height, &strides(planes), lender)
    }

    /// A frame in the top left corner of a VA surface, which its decoder need not have finished.
    pub fn from_va_surface(
        format: PixelFormat,
        width: u32,
        height: u32,
        surface: &'a VaSurface,
        owner: impl Send + Sync + 'static,
    ) -> Self {
        let lender = PlaneLender {
            memory: Memory::Va(surface),
            owner: Some(Arc::new(owner)),
        };
        // The driver tells the true strides when the surface is read. These fit any frame.
        let strides = [i32::MAX & !3; 3];
        Self::from_lender(format, width, height, &strides, lender)
    }

    /// A frame in the memory of one CUDA context. It is read after the work that is queued on `stream`
    /// when it is pushed.
    pub fn from_cuda(
        format: PixelFormat,
        width: u32,
        height: u32,
        planes: &[Plane<'a, CudaBuffer>],
        stream: CudaStream,
        owner: impl Send + Sync + 'static,
    ) -> Self {
        let lender = PlaneLender {
            memory: Memory::Cuda {
                planes: places(planes),
                stream,
            },
            owner: Some(Arc::new(owner)),
        };
        Self::from_lender(format, width, height, &strides(planes), lender)
    }

    /// A frame in a media framework's buffer, with a stride for each plane.
    pub fn from_lender(
        format: PixelFormat,
        width: u32,
        height: u32,
        strides: &[i32],
        lender: impl Lender + 'a,
    ) -> Self {
        Self {
            format,
            nominal_height: height,
            coded_size: (width, height),
            crop: Crop::whole([width, height]),
            strides: PerPlane::from_slice(strides),
            display: DisplayInfo::default(),
            lender: Box::new(lender),
            error: None,
            share: None,
        }
    }

    /// Says that the planes hold a picture of this size, where that is not the size that the frame was made with.
    /// What is scored stays the same.
    pub fn coded_size(mut self, width: u32, height: u32) -> Self {
        self.coded_size = (width, height);
        self
    }

    /// Scores only this rectangle, in luma pixels.
    pub fn crop(mut self, x: u32, y: u32, width: u32, height: u32) -> Self {
        self.crop = Crop {
            x,
            y,
            width,
            height,
        };
        self
    }

    /// States everything about how the picture is shown, in place of what was stated before.
    pub fn display(mut self, display: DisplayInfo) -> Self {
        self.display = display;
        self
    }

    /// States how the picture is to be turned, once it is cropped.
    pub fn orientation(mut self, orientation: Orientation) -> Self {
        self.display.orientation = orientation;
        self
    }

    /// States the range. Otherwise grey is full range and all else limited.
    pub fn range(mut self, range: ColourRange) -> Self {
        self.display.range = Some(range);
        self
    }

    /// States the colour. Otherwise frames of up to 576 lines are BT.601, and higher ones BT.709.
    pub fn colour(
        mut self,
        matrix: ColourMatrix,
        transfer: TransferFunction,
        primaries: ColourPrimaries,
    ) -> Self {
        self.display.matrix = Some(matrix);
        self.display.transfer = Some(transfer);
        self.display.primaries = Some(primaries);
        self
    }

    /// Has it imported once for all the sessions that get this picture with the same `share`.
    pub fn shared(mut self, share: &crate::FrameShare) -> Self {
        self.share = Some(share.clone());
        self
    }

    /// The frame as a session with this configuration reads it on that side. It checks the layout, but does not
    /// touch the memory.
    pub(crate) fn picture(&self, config: &Config, side: Side) -> Result<Picture<'_>, FormatError> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        let mut format = format::PixelFormat::from(self.format);
        let found = self.strides.len();
        let needed = format.plane_count();
        if found < needed {
            return Err(FormatError::TooFewPlanes { found, needed });
        }
        let settings = &config.settings;
        // Luma under another matrix is made of all three components.
        let may_be_mixed = self.format.model() == ColourModel::Rgb
            || settings.colour == Matching::Match
                && side == Side::Distorted
                && self.display.matrix.is_some();
        if !config.needs_chroma && !may_be_mixed {
            format.chroma = Chroma::None;
        }
        let mut display = self.display;
        if !settings.autorotate {
            display.orientation = Orientation::Upright;
        }
        let (width, height) = self.coded_size;
        let mut layout = FrameLayout {
            format,
            width,
            height,
            crop: self.crop,
            orientation: display.orientation,
            strides: std::array::from_fn(|plane| self.strides.get(plane).copied().unwrap_or(0)),
        };
        layout.windows()?;
        if let Cropping::Fixed(part) = settings.crops[side] {
            layout = layout.narrowed(part)?;
        }
        Ok(Picture::lent(
            layout,
            display,
            &*self.lender,
            self.format,
            self.nominal_height,
        ))
    }

    /// Its width and height as they are stored, before a session's own crop.
    pub(crate) fn size(&self) -> [u32; 2] {
        self.crop.size()
    }
}

fn places<'a, M: ?Sized>(planes: &[Plane<'a, M>]) -> Planes<'a, M> {
    planes
        .iter()
        .map(|plane| (plane.memory, plane.offset as u64))
        .collect()
}

fn strides<M: ?Sized>(planes: &[Plane<M>]) -> PerPlane<i32> {
    planes.iter().map(|plane| plane.stride).collect()
}
