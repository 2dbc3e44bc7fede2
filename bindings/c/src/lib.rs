//! A drop-in `libvmaf.so.3`. The headers in `include/` state each function's contract, and `exports/` has the functions.

mod abi;
mod context;
mod device;
mod exports;
mod extraction;
mod failure;
mod features;
mod logging;
mod model;
mod output;
mod picture;
mod scores;
