//! Arrays in CUDA's memory, as DLPack describes them.

use std::ffi::c_void;
use std::slice;
use std::sync::Arc;

use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCapsule, PyTuple};
use vmafcompare::memory::{CudaBuffer, CudaContext};

use crate::errors::of_cuda;

/// `kDLCUDA` and `kDLCUDAManaged`.
const CUDA_DEVICE_TYPES: [i32; 2] = [2, 13];
/// The producer makes this stream wait for its own work. It is the one that frames are read on.
const DEFAULT_STREAM: i32 = 1;

/// `DLTensor`, with which a `DLManagedTensor` begins.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    dimensions: i32,
    type_code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. It is null for an array in C's order.
    strides: *const i64,
    byte_offset: u64,
}

/// As much of a numpy array's behaviour as it takes to find its frames and planes.
#[pyclass(frozen, module = "vmafcompare._native")]
#[derive(Clone)]
pub struct CudaArray {
    /// It is never marked as used, so it frees the array itself, and on a thread that has the interpreter.
    capsule: Arc<Py<PyCapsule>>,
    device: u16,
    address: u64,
    pub lengths: Vec<usize>,
    /// In bytes.
    pub strides: Vec<isize>,
    pub item_size: usize,
    #[pyo3(get)]
    dtype: String,
}

#[pymethods]
impl CudaArray {
    #[new]
    fn new(array: &Bound<PyAny>) -> PyResult<Self> {
        let arguments = [("stream", DEFAULT_STREAM)].into_py_dict(array.py())?;
        let capsule = array
            .call_method("__dlpack__", (), Some(&arguments))?
            .cast_into::<PyCapsule>()?;
        // SAFETY: a capsule with this name holds a managed tensor for as long as it lives.
        let tensor = unsafe {
            capsule
                .pointer_checked(Some(c"dltensor"))?
                .cast::<Tensor>()
                .as_ref()
        };
        if !Self::is_cuda(tensor.device_type) {
            return Err(PyValueError::new_err("the array is not in CUDA's memory"));
        }
        let count = usize::try_from(tensor.dimensions)?;
        let list = |start: *const i64| {
            // SAFETY: each of a tensor's lists has a number for each dimension.
            (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start, count) })
        };
        let lengths = list(tensor.shape)
            .unwrap_or_default()
            .iter()
            .map(|&length| usize::try_from(length));
        let lengths = lengths.collect::<Result<Vec<_>, _>>()?;
        let item_size = usize::from(tensor.bits / 8) * usize::from(tensor.lanes);
        let stride = |axis: usize| match list(tensor.strides) {
            Some(strides) => strides[axis] as isize * item_size as isize,
            None => (lengths[axis + 1..].iter().product::<usize>() * item_size) as isize,
        };
        let kind = [
            "int", "uint", "float", "handle", "bfloat", "complex", "bool",
        ]
        .get(usize::from(tensor.type_code));
        Ok(Self {
            device: tensor.device_id.try_into()?,
            address: tensor.data.addr() as u64 + tensor.byte_offset,
            strides: (0..lengths.len()).map(stride).collect(),
            lengths,
            item_size,
            dtype: format!("{}{}", kind.unwrap_or(&"number"), 8 * item_size),
            capsule: capsule.unbind().into(),
        })
    }

    #[staticmethod]
    fn is_cuda(device_type: i32) -> bool {
        CUDA_DEVICE_TYPES.contains(&device_type)
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.lengths)
    }

    fn __getitem__(&self, index: usize) -> PyResult<Self> {
        if self.lengths.first().is_none_or(|&length| index >= length) {
            return Err(PyIndexError::new_err("the index is out of range"));
        }
        let mut part = self.clone();
        part.lengths.remove(0);
        part.address = self
            .address
            .wrapping_add_signed(index as i64 * part.strides.remove(0) as i64);
        Ok(part)
    }
}

impl CudaArray {
    /// That of the runtime, which PyTorch, CuPy and JAX use.
    pub fn context(&self) -> PyResult<CudaContext> {
        CudaContext::primary(self.device).map_err(of_cuda)
    }

    /// # Safety
    /// The array's elements must span that many bytes from its first.
    pub unsafe fn buffer(&self, context: &CudaContext, bytes: usize) -> CudaBuffer {
        // SAFETY: the caller's promise. The capsule keeps the memory.
        unsafe { CudaBuffer::from_raw(context, self.address, bytes as u64, self.capsule.clone()) }
    }
}
