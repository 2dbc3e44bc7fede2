//! Frames in host memory: how they arrive, their fingerprints, and scaling.

mod fingerprint;
mod import;
mod ingest;
mod pixels;
mod plane;
mod profiles;
mod resample;

pub(crate) use fingerprint::fingerprint;
pub(crate) use import::CpuImporter;
pub use import::ReadBack;
pub(crate) use pixels::{Frame, FrameBuffer, FrameBuffers};
pub(crate) use plane::{Plane, PlaneMut, Sample};
pub(crate) use profiles::profiles;
pub(crate) use resample::Resampler;
