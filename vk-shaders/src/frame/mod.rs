//! How pixels arrive, and the ingest kernel that turns them into plain planes.

mod colour;
mod errands;
mod fingerprint;
mod format;
mod import;
mod ingest;
mod landing;
mod layout;
mod resample;
mod shared;
mod source;
mod upload;

pub use colour::{Colorimetry, Colour, Primaries, Transfer};
pub use fingerprint::Fingerprint;
pub(crate) use fingerprint::Fingerprinter;
pub(crate) use format::StorePlane;
pub use format::{Chroma, FrameFormat};
pub use import::{Detiler, Import, importable_modifiers};
pub(crate) use ingest::Ingest;
pub use layout::{Component, Crop, FrameLayout, Packing, PerPlane, PixelFormat, PlaneWindow};
pub(crate) use resample::Resampler;
pub use resample::{Conversion, Filter, Grid, Siting};
pub use shared::{SharedLanding, SharedLandings, SharedTimeline};
pub use source::Source;
pub use upload::{HostBuffer, Uploader};
