//! From a `GstBuffer` to a frame that the device can read, by the best route that its memory allows.

mod attachment;
pub mod caps;
mod colorimetry;
mod cuda;
mod description;
mod device_slot;
mod dmabuf;
mod formats;
mod host_pool;
mod import_cache;
mod importer;
mod library;
mod loans;
mod survey;
mod system;
mod va;

use std::time::Duration;

use gst::glib;
use vk_shaders::frame::Source;

pub use description::{Description, Picture};
pub use device_slot::DeviceSlot;
pub use importer::{BUFFERS_HELD, Importer};
pub use survey::{DeviceSurvey, survey};

/// A frame takes a producer milliseconds. After this long it is not coming.
const PRODUCER_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafCompareImport")]
pub enum ImportPolicy {
    #[default]
    #[enum_value(name = "Import where possible, else copy and say why", nick = "auto")]
    Auto,
    #[enum_value(name = "Any host copy is an error", nick = "zero-copy")]
    ZeroCopy,
    #[enum_value(name = "Map device memory and upload it", nick = "readback")]
    Readback,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    DmaBuf,
    Va,
    Cuda,
    Readback,
    Upload,
}

impl Route {
    pub fn name(self) -> &'static str {
        match self {
            Self::DmaBuf => "dmabuf",
            Self::Va => "va",
            Self::Cuda => "cuda",
            Self::Readback => "readback",
            Self::Upload => "upload",
        }
    }
}

/// How a frame reached the device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delivery {
    pub route: Route,
    /// Why device memory was read back.
    pub reason: Option<String>,
}

pub struct Imported {
    pub source: Source,
    pub delivery: Delivery,
    /// The CPU copied the pixels.
    pub host_copy: bool,
}

pub struct Proposal {
    pub pool: gst::BufferPool,
    pub allocator: Option<gst::Allocator>,
}
