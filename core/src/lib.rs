//! What a score is, with no device open: formats, metrics, models, pairing, statistics and logs.
//!
//! This crate is shared by the back ends and the `vmafcompare` library, and changes with them.
//! Other programs use the library.

#![forbid(unsafe_code)]

pub mod backend;
mod cropping;
pub mod duration;
mod end_reason;
mod error;
pub mod event;
pub mod format;
mod frame_times;
mod framing;
#[cfg(any(test, feature = "fuzzing"))]
pub mod fuzzing;
mod ignoring;
pub mod log;
mod matching;
pub mod metrics;
pub mod model;
mod on_error;
pub mod pairing;
mod printable;
mod refusal;
mod scoring_size;
pub mod self_test;
pub mod session;
mod side;
pub mod stats;
pub mod syntax;
mod track;
mod tracks;
mod vocabulary;

pub use cropping::Cropping;
pub use error::{Error, ErrorKind, NoScores, SizeMismatch, StoreLimit};
pub use frame_times::FrameTimes;
pub use ignoring::Ignoring;
pub use matching::Matching;
pub use on_error::OnError;
pub use printable::printable;
pub use scoring_size::ScoringSize;
pub use side::{PerSide, Side};
pub use track::Track;
pub use tracks::{PerTrack, Tracks};
pub use vocabulary::{PadNames, Setting, Vocabulary};
