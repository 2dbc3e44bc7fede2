//! A frame that has been read, wherever its samples are.

#[allow(unsafe_code)]
mod buffer;
mod lender;

use std::sync::{Arc, OnceLock};

pub use buffer::{Buffer, BufferPool, PooledFrame};
use lender::HostLender;
use vmafcompare::memory::{CudaBuffer, CudaStream, HostBuffer, VaSurface};
use vmafcompare::{Crop, Device, DisplayInfo, Frame, PixelFormat, Plane};

/// The device that will score the frames. Reading begins while it is being opened.
pub type FutureDevice = Arc<OnceLock<Device>>;

#[derive(Clone)]
pub struct Picture {
    pub format: PixelFormat,
    /// The width and height that its planes hold.
    pub size: [u32; 2],
    /// The part that is shown.
    pub crop: Crop,
    pub display: DisplayInfo,
    pub memory: Memory,
}

#[derive(Clone)]
pub enum Memory {
    Host(Arc<dyn HostMemory>),
    Cuda {
        buffer: CudaBuffer,
        /// Each plane's offset and stride.
        planes: Vec<(usize, i32)>,
        stream: CudaStream,
    },
    Va {
        surface: VaSurface,
        /// It keeps the decoder from writing to the surface.
        owner: Arc<dyn Send + Sync>,
    },
}

/// Planes that stay as they are for as long as anyone holds them.
pub trait HostMemory: Send + Sync {
    fn plane(&self, index: usize) -> HostPlane<'_>;

    /// The memory that the planes lie in, if a GPU can read it.
    fn home(&self) -> Option<Arc<HostBuffer>> {
        None
    }
}

#[derive(Clone, Copy, Default)]
pub struct HostPlane<'a> {
    pub bytes: &'a [u8],
    /// Where the top row starts in them.
    pub offset: usize,
    /// It is negative for a picture that is stored bottom up.
    pub stride: i32,
}

impl Picture {
    pub fn frame(&self) -> Frame<'_> {
        let (format, crop) = (self.format, self.crop);
        let [width, height] = crop.size();
        let frame = match &self.memory {
            Memory::Host(memory) => {
                let strides = [0, 1, 2].map(|plane| memory.plane(plane).stride);
                Frame::from_lender(format, width, height, &strides, HostLender(memory.clone()))
            }
            Memory::Cuda {
                buffer,
                planes,
                stream,
            } => {
                let plane = |&(offset, stride): &_| Plane::new(buffer, stride).offset(offset);
                let planes: Vec<_> = planes.iter().map(plane).collect();
                Frame::from_cuda(format, width, height, &planes, *stream, buffer.clone())
            }
            Memory::Va { surface, owner } => {
                Frame::from_va_surface(format, width, height, surface, owner.clone())
            }
        };
        frame
            .coded_size(self.size[0], self.size[1])
            .crop(crop.x, crop.y, width, height)
            .display(self.display)
    }
}
