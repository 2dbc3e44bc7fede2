//! Measures VMAF and related video quality metrics on the GPU or the CPU, with libvmaf's exact numbers.
//!
//! - A [`Scorer`] scores pairs of [`Frame`]s that you have matched. Start there.
//! - A [`Session`] takes timed streams, live or not, pairs their frames, and reports [`Event`]s.
//! - Frames may be in host memory or, with no copy through the host, in [device memory](memory).
//!
//! Netflix's models are built in. Decisions are logged through the `log` crate.

#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod config;
mod device;
mod frame;
pub mod memory;
mod scorer;
mod session;

/// Pooled host memory, for the command and the bindings.
#[doc(hidden)]
pub mod host {
    pub use crate::frame::host::{HostMemory, HostPlane};
    pub use crate::frame::pool::{Buffer, BufferPool, PooledFrame};
}

pub use config::{Config, ConfigBuilder};
pub use device::{Device, DeviceBuilder, DeviceReport, RouteSupport, probe_devices};
pub use frame::{Frame, Plane};
pub use scorer::{Results, Scorer, ScorerBuilder};
pub use session::{Busy, Environment, EventHandler, FrameShare, Pushed, Session, SessionBuilder};
pub use vk_shaders::gpu::DeviceChoice;
pub use vmafcompare_core::backend::{BackendKind, Delivery, ImportPolicy, Overlap, Profile, Route};
pub use vmafcompare_core::event::{
    Adjustment, EndReason, Event, FrameScores, PairInfo, Setup, Warning,
};
pub use vmafcompare_core::format::{
    Chroma, ColourMatrix, ColourPrimaries, ColourRange, Crop, DisplayInfo, DisplayWarning,
    Filter as Scaler, FormatError, FrameFormat, NamedFormat as PixelFormat, Orientation, Siting,
    TransferFunction,
};
pub use vmafcompare_core::log::LogFormat;
pub use vmafcompare_core::metrics::Direction;
pub use vmafcompare_core::metrics::map::DamageMap;
pub use vmafcompare_core::model::Column;
pub use vmafcompare_core::pairing::Pairing;
pub use vmafcompare_core::pairing::{Alignment, Lock};
pub use vmafcompare_core::session::Latency;
pub use vmafcompare_core::stats::{
    AlarmChange, Counts, Extreme, LossCause, PooledScore, Statistics, Summary,
};
pub use vmafcompare_core::{
    Cropping, Error, ErrorKind, FrameTimes, Ignoring, Matching, NoScores, OnError, PerSide,
    ScoringSize, Setting, Side, SizeMismatch, StoreLimit, Track, Vocabulary,
};
