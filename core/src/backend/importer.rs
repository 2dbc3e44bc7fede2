//! Getting a picture to where a back end can read it.

use super::error::BackendError;
use super::handles::Source;
use super::picture::Picture;

/// How many of a producer's buffers an importer may hold: two batches in flight, of two frames each. It is kept
/// to for DMA-BUFs and VA surfaces, whose pools may be fixed. Other pools grow, and there larger batches pay.
pub const BUFFERS_HELD: u32 = 4;

/// How frames in device memory reach the scoring device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImportPolicy {
    /// Import where possible, else copy and say why.
    #[default]
    Auto,
    /// Any host copy is an error.
    ZeroCopy,
    /// Map device memory and upload it.
    Readback,
}

/// The way by which a frame reaches the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// DMA-BUFs are imported.
    DmaBuf,
    /// A VA surface is exported and then imported.
    Va,
    /// CUDA memory is imported, or copied on the device.
    Cuda,
    /// Device memory is read by the host and uploaded.
    Readback,
    /// Host memory is uploaded, or read by the CPU back end.
    Upload,
    /// Vulkan images are read on their own device.
    Vulkan,
}

impl Route {
    /// The name that messages and logs use.
    pub fn name(self) -> &'static str {
        match self {
            Self::DmaBuf => "dmabuf",
            Self::Va => "va",
            Self::Cuda => "cuda",
            Self::Readback => "readback",
            Self::Upload => "upload",
            Self::Vulkan => "vulkan",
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

/// Imports the pictures of one track.
pub trait Importer: Send {
    /// Takes the best route that the picture's memory and the policy allow. This waits for the producer, and
    /// for an earlier buffer to go back if too many are held.
    fn import(&mut self, picture: &Picture, is_live: bool) -> Result<Imported, BackendError>;

    /// Whether a live track must do without this picture, because importing it would wait for an earlier buffer
    /// to go back. It waits half a frame first, so that a burst from a decoder is not taken for overload.
    /// `frame_duration` is in nanoseconds.
    fn is_full_for(&self, picture: &Picture, frame_duration: Option<u64>) -> bool;

    /// Returns when the producer has all its buffers back. That takes no further frame on any track.
    fn drain(&self);
}
