//! The two videos: what kind each is, and how it gets to the element.

mod attach;
mod container;
mod decoder;
mod feeder;
mod frames;
mod open;
mod planar;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
mod still;
mod y4m;

pub use attach::{AttachOptions, Attached};
pub use decoder::hardware_decoders;
pub use open::Input;
pub use still::FramePosition;
