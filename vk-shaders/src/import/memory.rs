//! The kinds of memory that the device can read without the host's help.

use std::sync::Arc;

use vmafcompare_core::backend::{DeviceMemory, MemoryError};

use super::cuda::CudaPlanes;
use super::dmabuf::DmaBufPlanes;
use super::va::VaSurface;
use crate::frame::HostBuffer;

/// The memory that holds one frame's planes. It converts into a [`DeviceMemory`].
#[non_exhaustive]
pub enum ExternalMemory {
    /// The mapped planes lie in this buffer, from which the device fetches them without a staging copy.
    Host(Arc<HostBuffer>),
    DmaBuf(DmaBufPlanes),
    /// The surface has a layout of its own, so only the frame's crop counts.
    Va(VaSurface),
    /// The function is called only if an import is tried, since asking for an address may start an upload.
    Cuda(Box<dyn FnOnce() -> Result<CudaPlanes, MemoryError>>),
}

impl From<ExternalMemory> for DeviceMemory {
    fn from(memory: ExternalMemory) -> Self {
        Self::new(memory)
    }
}
