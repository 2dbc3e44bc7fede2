//! Measures VMAF and related video quality metrics on the GPU.

#![warn(missing_docs)]
