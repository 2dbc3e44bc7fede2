//! A picture on its way to a back end, and how its producer lends the memory.

use std::any::Any;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use crate::format::{
    Chroma, ColourModel, DisplayInfo, FormatError, FrameLayout, NamedFormat, PerPlane, PlaneWindow,
};

/// Why a frame's memory cannot be reached.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MemoryError {
    /// The frame's layout does not fit the memory.
    #[error(transparent)]
    Layout(#[from] FormatError),
    /// The memory has this DRM modifier, which is not the linear one.
    #[error("the buffer is tiled (modifier {0:#018x}), and the CPU cannot read that")]
    Tiled(u64),
    /// The producer or its driver gave this reason.
    #[error("{0}")]
    Unavailable(String),
}

/// Memory that a device may read where it is. Only a back end can make a meaningful one or look inside it,
/// so safe code cannot forge a device address.
pub struct DeviceMemory(Box<dyn Any>);

impl DeviceMemory {
    #[doc(hidden)]
    pub fn new(memory: impl Any) -> Self {
        Self(Box::new(memory))
    }

    /// Gives nothing if another kind of back end made it.
    #[doc(hidden)]
    pub fn downcast<T: Any>(self) -> Option<T> {
        self.0.downcast().ok().map(|memory| *memory)
    }
}

/// Takes a picture's layout, and the [bytes](PlaneWindow::bytes) of each of that layout's windows.
pub type PlaneReader<'a> = &'a mut dyn FnMut(&FrameLayout, &[&[u8]]);

/// The planes of a frame, which stay mapped and unchanged until this is dropped.
pub trait MappedPlanes: Send + Sync {
    /// The [bytes](PlaneWindow::bytes) of a plane's window.
    fn window(&self, plane: usize) -> &[u8];
}

/// A producer's buffer that holds one frame.
///
/// A frame that is skipped is asked only for [`Self::is_scarce`] and [`Self::pool_capacity`], so the other
/// methods may map memory or wait.
pub trait Lender: Send + Sync {
    /// Maps the first planes for the CPU, and calls `read` once with the [bytes](PlaneWindow::bytes) of each
    /// one's window.
    fn map(
        &self,
        windows: &[PlaneWindow],
        read: &mut dyn FnMut(&[&[u8]]),
    ) -> Result<(), MemoryError>;

    /// Like [`Self::map`], for as long as the frame waits for its partner and its scores. The CPU back end then
    /// needs no copy. Gives nothing unless this is host memory that the producer can spare for that long.
    fn keep_mapped(&self, _windows: &[PlaneWindow]) -> Option<Box<dyn MappedPlanes>> {
        None
    }

    /// Where a device finds the first `plane_count` planes, unless they are in ordinary host memory.
    fn device_memory(&self, _plane_count: usize) -> Result<Option<DeviceMemory>, MemoryError> {
        Ok(None)
    }

    /// The DMA-BUFs whose implicit fences must signal before the frame is read.
    fn dma_bufs(&self) -> Vec<BorrowedFd<'_>> {
        Vec::new()
    }

    /// Something that stops the producer from reusing the buffer. If the device reads the frame where it is,
    /// this is kept until it has.
    fn hold(&self) -> Box<dyn Send> {
        Box::new(())
    }

    /// Whether the buffer is a DMA-BUF or a VA surface. Their pools may be fixed, so a live stream skips
    /// a frame rather than have too many held.
    fn is_scarce(&self) -> bool {
        false
    }

    /// How many buffers the producer's pool may grow to, if that is known.
    fn pool_capacity(&self) -> Option<u32> {
        None
    }
}

/// A frame takes a producer milliseconds. After this long it is not coming.
pub const PRODUCER_TIMEOUT: Duration = Duration::from_secs(5);

/// One picture, and where its pixels are.
pub struct Picture<'a> {
    pub layout: FrameLayout,
    pub display: DisplayInfo,
    /// How long its producer may take to finish it.
    pub producer_timeout: Duration,
    memory: Memory<'a>,
}

enum Memory<'a> {
    Planes(HostPlanes<'a>),
    Lent {
        lender: &'a dyn Lender,
        format: NamedFormat,
        nominal_height: u32,
    },
}

struct HostPlanes<'a>(&'a [&'a [u8]]);

impl Lender for HostPlanes<'_> {
    fn map(
        &self,
        windows: &[PlaneWindow],
        read: &mut dyn FnMut(&[&[u8]]),
    ) -> Result<(), MemoryError> {
        let planes = windows.iter().zip(self.0);
        let planes = planes.map(|(window, plane)| window.slice(plane, 0));
        read(&planes.collect::<Result<PerPlane<_>, _>>()?);
        Ok(())
    }
}

impl<'a> Picture<'a> {
    /// A picture in host memory. Each of `planes` starts with its row 0.
    pub fn planar(layout: FrameLayout, display: DisplayInfo, planes: &'a [&'a [u8]]) -> Self {
        Self {
            layout,
            display,
            producer_timeout: PRODUCER_TIMEOUT,
            memory: Memory::Planes(HostPlanes(planes)),
        }
    }

    /// A picture in a producer's buffer. `nominal_height` is the stream's, without padding or crop. It decides
    /// the colour of untagged pictures.
    pub fn lent(
        layout: FrameLayout,
        display: DisplayInfo,
        lender: &'a dyn Lender,
        format: NamedFormat,
        nominal_height: u32,
    ) -> Self {
        Self {
            layout,
            display,
            producer_timeout: PRODUCER_TIMEOUT,
            memory: Memory::Lent {
                lender,
                format,
                nominal_height,
            },
        }
    }

    pub fn lender(&self) -> &dyn Lender {
        match &self.memory {
            Memory::Planes(planes) => planes,
            Memory::Lent { lender, .. } => *lender,
        }
    }

    /// The format of a producer's buffer. Unlike the layout, it tells of chroma that is not wanted.
    pub fn named_format(&self) -> Option<NamedFormat> {
        match self.memory {
            Memory::Planes(_) => None,
            Memory::Lent { format, .. } => Some(format),
        }
    }

    pub fn colour_model(&self) -> ColourModel {
        match self.memory {
            Memory::Lent { format, .. } => format.model(),
            Memory::Planes(_) if self.layout.format.chroma == Chroma::None => ColourModel::Grey,
            Memory::Planes(_) => ColourModel::Yuv,
        }
    }

    /// The stream's height, without padding or crop.
    pub fn nominal_height(&self) -> u32 {
        match self.memory {
            Memory::Planes(_) => self.layout.height,
            Memory::Lent { nominal_height, .. } => nominal_height,
        }
    }
}
