//! Owned wrappers over ash. Every child keeps its [`Device`] alive.
//!
//! Vulkan also requires that nothing is destroyed while the device uses it. Whoever submits hands
//! the objects to `SyncPoint::wait_or_leak`, which is the only way to wait. `Device::run` does both.

mod adapter;
mod arena;
mod buffer;
mod commands;
mod device;
mod image;
mod instance;
mod kernel;
mod kernel_cache;
mod matrices;
mod matrix_check;
mod memory;
mod open;
mod pipelines;
mod queues;
mod spirv;
mod submission;
mod timeline;
mod timer;

pub use adapter::{Adapter, DeviceChoice, Listing};
pub(crate) use buffer::{Buffer, MappedBuffer, Placement};
pub(crate) use commands::{Commands, Foreign};
pub use device::Device;
pub(crate) use image::{ForeignImage, ImagePlane, TexelFormat};
pub use image::{MemoryPlane, Tiling};
pub(crate) use kernel::Kernel;
pub(crate) use matrices::MATRIX_LANES;
pub(crate) use memory::ExternalHandle;
pub use open::NoGpu;
pub(crate) use queues::QueueKind;
pub(crate) use spirv::{Spirv, spirv};
pub(crate) use timeline::{SyncPoint, Timeline};
pub(crate) use timer::{CopyClock, GpuTimer};
