//! How pixels arrive, and the ingest kernel that turns them into plain planes.

mod batching;
mod detiler;
mod fingerprint;
mod held;
mod host_copy;
mod image_copy;
mod import;
mod ingest;
mod pinned;
mod profiles;
mod resample;
mod shared;
mod source;
mod staging;
mod upload;

pub(crate) use detiler::Detiler;
pub(crate) use fingerprint::Fingerprinter;
pub(crate) use held::HeldBuffers;
pub(crate) use image_copy::ImageCopier;
pub use image_copy::VulkanImages;
pub(crate) use import::Import;
pub use import::importable_modifiers;
pub(crate) use ingest::Ingest;
pub use pinned::PinnedBytes;
pub(crate) use profiles::profiles;
pub(crate) use resample::Resampler;
pub(crate) use shared::{SharedStaging, SharedTimeline};
pub use source::Source;
pub use upload::{HostBuffer, Uploader};
