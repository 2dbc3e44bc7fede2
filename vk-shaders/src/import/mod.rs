//! From a producer's memory to a frame that the device can read, by the best route that the memory allows.
//!
//! The handles here last as long as the producer's memory, and each keeps its own imports. File descriptors
//! and surface ids get reused, but a handle that is dropped takes its imports with it.

mod cache;
mod cuda;
mod dmabuf;
mod handle;
mod importer;
mod loader;
mod memory;
mod read_back;
mod va;
mod wait;

pub(crate) use cuda::visible_cuda_devices;
pub use cuda::{CudaBuffer, CudaContext, CudaExport, CudaPlanes, CudaStream, cuda_ordinal};
pub use dmabuf::{DmaBuf, DmaBufMapping, DmaBufPlane, DmaBufPlanes, LINEAR_MODIFIER};
pub(crate) use importer::VulkanImporter;
pub use memory::ExternalMemory;
pub use read_back::read_back;
pub use va::{VaSurface, check_libva};
