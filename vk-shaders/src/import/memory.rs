//! The kinds of memory that the device can read without the host's help.

use std::sync::Arc;

use vmafcompare_core::backend::{DeviceMemory, MemoryError, Picture, Route};

use super::cuda::CudaPlanes;
use super::dmabuf::DmaBufPlanes;
use super::va::VaSurface;
use super::wait::wait_for_fences;
use crate::error::Result;
use crate::frame::{HostBuffer, VulkanImages};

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
    /// The images have a size of their own, so only the frame's crop counts.
    Vulkan(VulkanImages),
}

impl ExternalMemory {
    /// The way by which it is read in place. Host memory has none.
    pub(super) fn route(&self, picture: &Picture) -> Option<Route> {
        Some(match self {
            Self::Host(_) => return None,
            Self::Va(_) if picture.lender().dma_bufs().is_empty() => Route::Va,
            // A producer's DMA-BUFs may be read by way of the surface behind them, which knows their modifier.
            Self::Va(_) | Self::DmaBuf(_) => Route::DmaBuf,
            Self::Cuda(_) => Route::Cuda,
            Self::Vulkan(_) => Route::Vulkan,
        })
    }
}

/// The picture's memory, once its producer has finished it. CUDA's is ordered later, on its stream.
pub(super) fn finished_memory(picture: &Picture) -> Result<Option<ExternalMemory>> {
    let lender = picture.lender();
    let timeout = picture.producer_timeout;
    wait_for_fences(&lender.dma_bufs(), timeout)?;
    let memory = lender.device_memory(picture.layout.format.plane_count())?;
    let memory = memory.and_then(DeviceMemory::downcast);
    match &memory {
        Some(ExternalMemory::Va(surface)) => surface.sync(timeout)?,
        Some(ExternalMemory::Vulkan(images)) => images.wait(timeout)?,
        _ => {}
    }
    Ok(memory)
}

impl From<ExternalMemory> for DeviceMemory {
    fn from(memory: ExternalMemory) -> Self {
        Self::new(memory)
    }
}
