//! Pictures, and the register of those that callers hold.
//!
//! A picture is known by the address of its luma, since its structure has no room that is safe to use.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use vmafcompare::host::{BufferPool, PooledFrame};
use vmafcompare::memory::{CudaBuffer, CudaContext, CudaStream};
use vmafcompare::{Chroma, Frame, FrameFormat, PixelFormat, Plane};
use vmafcompare_core::backend::{Lease, Recycler};

use crate::abi::{self, PictureHead, PictureParameters};
use crate::failure::{Failure, Result};

/// Rows start at multiples of this many bytes, which is more than libvmaf promises.
const ALIGNMENT: usize = 64;

static HELD: Mutex<BTreeMap<usize, Picture>> = Mutex::new(BTreeMap::new());

/// A checked format, and where its planes lie in one block of memory.
#[derive(Clone, Copy)]
pub struct Layout {
    pub format: FrameFormat,
    pixel_format: PixelFormat,
    /// With each plane's offset in the place of its address.
    head: PictureHead,
    bytes: usize,
}

#[derive(Clone)]
pub struct Picture {
    pub layout: Layout,
    head: PictureHead,
    memory: Memory,
}

#[derive(Clone)]
enum Memory {
    Host(Arc<PooledFrame>),
    Cuda(Arc<Lease<CudaBuffer>>),
}

impl Layout {
    pub fn new(parameters: PictureParameters) -> Result<Self> {
        let PictureParameters {
            width,
            height,
            depth,
            ..
        } = parameters;
        let chroma = match parameters.pixel_format {
            abi::YUV420P => Chroma::Yuv420,
            abi::YUV422P => Chroma::Yuv422,
            abi::YUV444P => Chroma::Yuv444,
            abi::YUV400P => Chroma::None,
            other => {
                return Err(Failure::invalid(format!(
                    "there is no pixel format {other}"
                )));
            }
        };
        let pixel_format = PixelFormat::planar(chroma, depth).ok_or_else(|| {
            Failure::invalid(format!(
                "samples must have 8, 10, 12 or 16 bits, not {depth}"
            ))
        })?;
        if width == 0 || height == 0 {
            return Err(Failure::invalid(format!(
                "a picture cannot be {width}x{height}"
            )));
        }
        FrameFormat::check_size(width, height).map_err(Failure::invalid)?;
        let mut head = PictureHead {
            pixel_format: parameters.pixel_format,
            depth,
            ..PictureHead::default()
        };
        let mut bytes = 0;
        for plane in 0..chroma.components() {
            let (right, down) = chroma.subsampling(plane);
            // libvmaf rounds an odd picture's chroma down. The memory has the row and the column that this leaves out.
            let row_bytes = width.div_ceil(1 << right) * depth.div_ceil(8);
            let stride = (row_bytes as usize).next_multiple_of(ALIGNMENT);
            head.widths[plane] = width >> right;
            head.heights[plane] = height >> down;
            head.strides[plane] = stride as isize;
            head.planes[plane] = bytes;
            bytes += stride * height.div_ceil(1 << down) as usize;
        }
        Ok(Self {
            format: FrameFormat {
                width,
                height,
                depth,
                chroma,
            },
            pixel_format,
            head,
            bytes,
        })
    }

    /// Each plane's offset and stride, if the block begins at `start`.
    fn planes(&self, start: usize) -> [(usize, i32); 3] {
        [0, 1, 2].map(|plane| {
            (
                start + self.head.planes[plane],
                self.head.strides[plane] as i32,
            )
        })
    }
}

impl Picture {
    /// Its samples are whatever the pool's memory last held, unless it is to be `zeroed`.
    pub fn on_host(layout: Layout, pool: &BufferPool, zeroed: bool) -> Self {
        let mut buffer = pool.take(layout.bytes + ALIGNMENT);
        if zeroed {
            buffer.fill(0);
        }
        let address = buffer.as_mut_ptr().expose_provenance();
        let start = address.next_multiple_of(ALIGNMENT);
        let planes = layout.planes(start - address);
        Self::at(
            layout,
            start,
            Memory::Host(PooledFrame { buffer, planes }.into()),
        )
    }

    pub fn on_device(
        layout: Layout,
        context: &CudaContext,
        pool: &Recycler<CudaBuffer>,
    ) -> Result<Self> {
        let buffer = pool
            .lease(|_| true, || CudaBuffer::zeroed(context, layout.bytes))
            .map_err(|error| Failure::new(libc::ENOMEM, error))?;
        Ok(Self::at(
            layout,
            buffer.address() as usize,
            Memory::Cuda(buffer.into()),
        ))
    }

    fn at(layout: Layout, start: usize, memory: Memory) -> Self {
        let mut head = layout.head;
        for plane in &mut head.planes[..layout.format.chroma.components()] {
            *plane += start;
        }
        Self {
            layout,
            head,
            memory,
        }
    }

    /// Keeps it until the caller [gives it back](release).
    pub fn hand_out(self) -> PictureHead {
        let head = self.head;
        HELD.lock().insert(head.planes[0], self);
        head
    }

    /// The picture that a caller's structure describes.
    pub fn held(head: &PictureHead) -> Result<Self> {
        match HELD.lock().get(&head.planes[0]) {
            Some(picture) if picture.head == *head => Ok(picture.clone()),
            Some(_) => Err(Failure::invalid(
                "a picture's format, strides or planes have been changed",
            )),
            None => Err(not_held()),
        }
    }

    pub fn is_on_device(&self) -> bool {
        matches!(self.memory, Memory::Cuda(_))
    }

    pub fn frame(&self) -> Frame<'_> {
        let Layout {
            format,
            pixel_format,
            ..
        } = self.layout;
        let [width, height] = format.size();
        match &self.memory {
            Memory::Host(memory) => {
                Frame::from_host_memory(pixel_format, width, height, memory.clone())
            }
            Memory::Cuda(buffer) => {
                let plane = |(offset, stride)| Plane::new(&***buffer, stride).offset(offset);
                let planes = self.layout.planes(0).map(plane);
                Frame::from_cuda(
                    pixel_format,
                    width,
                    height,
                    &planes,
                    CudaStream::default(),
                    buffer.clone(),
                )
            }
        }
    }
}

/// Ends the caller's hold on a picture, and clears its structure.
pub fn release(head: &mut PictureHead) -> Result<()> {
    // libaom releases pictures that it has already handed over.
    let picture = HELD.lock().remove(&head.planes[0]);
    picture.ok_or_else(|| not_held().quiet())?;
    *head = PictureHead::default();
    Ok(())
}

fn not_held() -> Failure {
    Failure::invalid("a picture was not allocated by this library, or has been released")
}
