//! One frame's arrays, lent to the library.

use std::slice;

use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use vmafcompare::memory::{CudaBuffer, CudaContext, CudaStream};
use vmafcompare::{Chroma, DisplayInfo, Frame, PixelFormat, Plane};

use crate::dlpack::CudaArray;

/// `_frames.Picture`.
#[derive(FromPyObject)]
pub struct PictureDescription<'py> {
    arrangement: String,
    depth: u32,
    width: u32,
    height: u32,
    planes: Vec<Bound<'py, PyAny>>,
}

pub struct Picture {
    pub format: PixelFormat,
    size: [u32; 2],
    memory: Memory,
}

enum Memory {
    Host(Vec<(PyUntypedBuffer, Rows)>),
    Cuda(CudaContext, Vec<(CudaBuffer, Rows)>),
}

/// How a plane lies in memory.
#[derive(Clone, Copy)]
struct Rows {
    stride: i32,
    /// From the start of the first to the end of the last.
    bytes: usize,
}

impl Rows {
    /// Fails unless each row is one run of bytes, and the rows follow each other.
    fn of(lengths: &[usize], strides: &[isize], item_size: usize) -> PyResult<Self> {
        let rows = || {
            let mut row_bytes = item_size;
            for (&length, &stride) in lengths.iter().zip(strides).skip(1).rev() {
                (length == 1 || stride == row_bytes as isize).then_some(())?;
                row_bytes *= length;
            }
            let further_rows = lengths.first()?.checked_sub(1)?;
            let stride = if further_rows == 0 {
                row_bytes
            } else {
                usize::try_from(strides[0]).ok()?
            };
            (stride >= row_bytes).then_some(Self {
                stride: stride.try_into().ok()?,
                bytes: further_rows * stride + row_bytes,
            })
        };
        rows().ok_or_else(|| {
            PyValueError::new_err(format!(
                "a plane of shape {lengths:?} has strides of {strides:?} bytes, but on the GPU its rows must be contiguous"
            ))
        })
    }
}

fn pixel_format(arrangement: &str, depth: u32) -> Option<PixelFormat> {
    use PixelFormat::*;
    let by_depth = |formats: [Option<PixelFormat>; 4]| {
        formats[[8, 10, 12, 16].iter().position(|&known| known == depth)?]
    };
    match arrangement {
        "grey" => PixelFormat::planar(Chroma::None, depth),
        "420" => PixelFormat::planar(Chroma::Yuv420, depth),
        "422" => PixelFormat::planar(Chroma::Yuv422, depth),
        "444" => PixelFormat::planar(Chroma::Yuv444, depth),
        "nv12" => by_depth([Nv12, P010, P012, P016].map(Some)),
        "gbr" => by_depth([Gbr, GbrP10, GbrP12, GbrP16].map(Some)),
        "rgb" => by_depth([Some(Rgb), None, None, Some(Rgb48)]),
        "rgba" => by_depth([Some(Rgba), None, None, Some(Rgba64)]),
        _ => None,
    }
}

impl Picture {
    pub fn new(description: &PictureDescription) -> PyResult<Self> {
        let PictureDescription {
            arrangement,
            depth,
            planes,
            ..
        } = description;
        let format = pixel_format(arrangement, *depth).ok_or_else(|| {
            PyValueError::new_err(format!("there is no format {arrangement} of {depth} bits"))
        })?;
        let on_device = Vec::from_iter(
            planes
                .iter()
                .filter_map(|plane| Some(plane.cast::<CudaArray>().ok()?.get())),
        );
        let memory = match on_device.first() {
            None => Memory::Host(planes.iter().map(host_plane).collect::<PyResult<_>>()?),
            Some(first) => {
                let context = first.context()?;
                if on_device.len() < planes.len() {
                    return Err(PyValueError::new_err(
                        "some of a frame's planes are on the GPU, and some are not",
                    ));
                }
                Memory::Cuda(
                    context,
                    on_device
                        .into_iter()
                        .map(cuda_plane)
                        .collect::<PyResult<_>>()?,
                )
            }
        };
        Ok(Self {
            format,
            size: [description.width, description.height],
            memory,
        })
    }

    pub fn cuda_context(&self) -> Option<&CudaContext> {
        match &self.memory {
            Memory::Host(_) => None,
            Memory::Cuda(context, _) => Some(context),
        }
    }

    pub fn frame(&self, display: DisplayInfo) -> Frame<'_> {
        let [width, height] = self.size;
        let frame = match &self.memory {
            Memory::Host(planes) => {
                let planes = planes.iter().map(|(buffer, rows)| {
                    // SAFETY: the rows span that much of one array's memory, which the buffer keeps in place.
                    let bytes =
                        unsafe { slice::from_raw_parts(buffer.buf_ptr().cast::<u8>(), rows.bytes) };
                    Plane::new(bytes, rows.stride)
                });
                Frame::from_planes(self.format, width, height, &Vec::from_iter(planes))
            }
            Memory::Cuda(_, planes) => {
                let planes = planes
                    .iter()
                    .map(|(buffer, rows)| Plane::new(buffer, rows.stride));
                Frame::from_cuda(
                    self.format,
                    width,
                    height,
                    &Vec::from_iter(planes),
                    CudaStream::default(),
                    (),
                )
            }
        };
        frame.display(display)
    }
}

fn host_plane(array: &Bound<PyAny>) -> PyResult<(PyUntypedBuffer, Rows)> {
    let buffer = PyUntypedBuffer::get(array)?;
    let rows = Rows::of(buffer.shape(), buffer.strides(), buffer.item_size())?;
    Ok((buffer, rows))
}

fn cuda_plane(array: &CudaArray) -> PyResult<(CudaBuffer, Rows)> {
    let rows = Rows::of(&array.lengths, &array.strides, array.item_size)?;
    // SAFETY: that is what its rows span.
    Ok((unsafe { array.buffer(&array.context()?, rows.bytes) }, rows))
}
