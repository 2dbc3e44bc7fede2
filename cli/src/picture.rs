//! A frame that has been read, wherever its samples are.

use std::sync::{Arc, OnceLock};

pub use vmafcompare::host::{Buffer, BufferPool, HostMemory, HostPlane, PooledFrame};
use vmafcompare::memory::{CudaBuffer, CudaStream, VaSurface};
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

impl Picture {
    pub fn frame(&self) -> Frame<'_> {
        let (format, crop) = (self.format, self.crop);
        let [width, height] = crop.size();
        let frame = match &self.memory {
            Memory::Host(memory) => Frame::from_host_memory(format, width, height, memory.clone()),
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
