//! Owned wrappers over ash. Every child keeps its [`Device`] alive.
//!
//! Vulkan also requires that nothing is destroyed while the device uses it. Whoever submits hands
//! the objects to `SyncPoint::wait_or_leak`, which is the only way to wait. `Device::run` does both.

mod adapter;
mod arena;
mod buffer;
mod commands;
mod device;
mod features;
mod image;
mod image_reader;
mod instance;
mod kernel;
mod kernel_cache;
mod khr_matrices;
mod matrices;
mod matrix_check;
mod memory;
mod open;
mod own_fences;
mod pipelines;
mod producer;
mod producer_image;
mod queues;
mod spirv;
mod statistics;
mod submission;
mod sync_file;
mod timeline;
mod timer;
mod tuning;

pub use adapter::{Adapter, DeviceChoice, Listing};
pub(crate) use buffer::{Buffer, MappedBuffer, Placement};
pub(crate) use commands::{Commands, Foreign};
pub use device::Device;
pub(crate) use image::{ForeignImage, ImagePlane, TexelFormat};
pub use image::{MemoryPlane, Tiling};
pub(crate) use kernel::{Kernel, KernelSpec};
pub(crate) use matrices::{MATRIX_LANES, MatrixExtension};
pub(crate) use memory::ExternalHandle;
pub use open::NoGpu;
pub(crate) use own_fences::own_fences;
pub use producer::{VulkanDevice, VulkanHandles, VulkanOwner};
pub(crate) use producer_image::{PlaneCopy, aspects_of};
pub use producer_image::{VulkanFrame, VulkanImage};
pub(crate) use queues::QueueKind;
pub(crate) use spirv::{Spirv, spirv};
pub use statistics::KernelStatistics;
pub(crate) use sync_file::SyncFile;
pub(crate) use timeline::{SyncPoint, Timeline};
pub(crate) use timer::{CopyClock, GpuTimer};
pub(crate) use tuning::{Tiles, Tuning};

/// Whether an environment variable has a value other than 0.
fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}
