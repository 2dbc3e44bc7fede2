//! How pixels arrive, and the ingest kernel that turns them into plain planes.

mod errands;
mod fingerprint;
mod import;
mod ingest;
mod landing;
mod resample;
mod shared;
mod source;
mod upload;

pub(crate) use fingerprint::Fingerprinter;
pub use import::{Detiler, Import, importable_modifiers};
pub(crate) use ingest::Ingest;
pub(crate) use resample::Resampler;
pub(crate) use shared::{SharedStaging, SharedTimeline};
pub use source::Source;
pub use upload::{HostBuffer, Uploader};
pub use vmafcompare_core::format::*;
