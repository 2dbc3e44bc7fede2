//! Video quality metrics as Vulkan compute kernels: frames in, feature values out.
//!
//! Pixels arrive as a [`frame::Source`], are ingested into the [`engine::Store`], and are scored
//! in batches by an [`engine::Engine`] for a set of [`metrics::Feature`]s.

mod backend;
#[forbid(unsafe_code)]
pub mod engine;
mod error;
pub mod frame;
pub mod gpu;
pub mod import;
#[forbid(unsafe_code)]
pub mod metrics;
mod recycler;

pub use backend::VulkanBackend;
pub use error::backend_error;
