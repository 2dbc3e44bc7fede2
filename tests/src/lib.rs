//! What the tests and the benchmark share: pictures, the oracle, and pipelines around the element.

pub mod clips;
pub mod content;
pub mod cuda;
pub mod environment;
pub mod footage;
pub mod graphics;
pub mod hdr;
pub mod oracle;
pub mod packing;
pub mod parity;
pub mod picture;
pub mod pipeline;
pub mod process;
