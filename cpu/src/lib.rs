//! Video quality metrics on the CPU: frames in, raw sums out.
//!
//! [`CpuBackend`] implements the core crate's back-end traits. Each metric has a plain kernel, and the costly
//! ones a vector kernel that gives the same bits on every [`InstructionSet`].

mod backend;
#[forbid(unsafe_code)]
mod engine;
#[forbid(unsafe_code)]
mod frame;
#[forbid(unsafe_code)]
mod metrics;
#[forbid(unsafe_code)]
mod scratch;
mod simd;

pub use backend::CpuBackend;
pub use frame::ReadBack;
pub use simd::InstructionSet;
