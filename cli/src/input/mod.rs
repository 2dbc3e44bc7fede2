//! The videos: what kind each is, and how its frames are read.

mod container;
mod decoding;
mod encoded;
mod frames;
mod open;
mod planar;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
mod reader;
mod still;
mod videos;
mod y4m;

pub use open::{Input, OpenOptions};
pub use reader::{Consumer, ReadOptions, Reader, Remark};
pub use still::FramePosition;
pub use videos::Videos;
