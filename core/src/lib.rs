//! What a score is, with no device open: formats, metrics, models, pairing, statistics and logs.
//!
//! This crate is shared by the back ends and the `vmafcompare` library, and changes with them.
//! Other programs use the library.

#![forbid(unsafe_code)]

pub mod backend;
pub mod duration;
pub mod format;
#[cfg(any(test, feature = "fuzzing"))]
pub mod fuzzing;
pub mod metrics;
pub mod model;
pub mod pairing;
mod refusal;
mod side;
pub mod stats;
pub mod syntax;

pub use side::{PerSide, Side};
