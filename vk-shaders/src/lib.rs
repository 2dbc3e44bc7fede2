//! Video quality metrics as Vulkan compute kernels: frames in, raw sums out.
//!
//! [`VulkanBackend`] implements the core crate's back-end traits. Pixels arrive as a [`frame::Source`], are
//! ingested into its store, and are measured in batches by its executor.

mod backend;
#[forbid(unsafe_code)]
mod engine;
mod error;
pub mod frame;
pub mod gpu;
pub mod import;
#[forbid(unsafe_code)]
mod metrics;

pub use backend::VulkanBackend;
pub use error::Error;
