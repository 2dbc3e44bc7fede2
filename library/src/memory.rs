//! Frames in device memory, which are scored without a copy through the host.
//!
//! Make one handle for each buffer of the producer's pool ([`DmaBuf`], [`VaSurface`] or [`CudaBuffer`]), keep it
//! for as long as the buffer exists, and make a [`Frame`](crate::Frame) of it each time that it is filled. libva and
//! the CUDA driver are loaded only when such a frame comes.
//!
//! A media framework, whose buffers map themselves and may hold any kind of memory, implements [`Lender`] instead.
//! That is also the way in for [`VulkanImages`].

pub use vk_shaders::frame::{HostBuffer, VulkanImages};
pub use vk_shaders::gpu::{VulkanDevice, VulkanFrame, VulkanHandles, VulkanImage, VulkanOwner};
pub use vk_shaders::import::{
    CudaBuffer, CudaContext, CudaExport, CudaPlanes, CudaStream, DmaBuf, DmaBufPlane, DmaBufPlanes,
    ExternalMemory, LINEAR_MODIFIER, VaSurface,
};
pub use vmafcompare_core::backend::{
    BUFFERS_HELD, DeviceMemory, Lender, MappedPlanes, MemoryError,
};
pub use vmafcompare_core::format::PlaneWindow;
