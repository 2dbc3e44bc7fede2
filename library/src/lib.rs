//! Measures VMAF and related video quality metrics on the GPU.

#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod device;
mod device_report;
mod frame;
pub mod memory;

pub use device::Device;
pub use device_report::{DeviceReport, RouteSupport, probe_devices};
pub use frame::{Frame, Plane};
pub use vk_shaders::gpu::DeviceChoice;
pub use vmafcompare_core::backend::{BackendError, Delivery, ImportPolicy, Route};
pub use vmafcompare_core::format::{
    ColourMatrix, ColourPrimaries, ColourRange, DisplayInfo, FormatError,
    NamedFormat as PixelFormat, Siting, TransferFunction,
};
