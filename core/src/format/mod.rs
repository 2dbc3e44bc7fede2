//! Pictures: their size, depth and colour, where their samples lie, and how they are resampled.

mod colour;
mod fingerprint;
mod layout;
mod planes;
mod resample;

pub use colour::{Colorimetry, Colour, Primaries, Transfer};
pub use fingerprint::Fingerprint;
pub use layout::{
    Component, Crop, FrameLayout, Packing, PerPlane, PixelFormat, PlaneWindow, Texel,
};
pub use planes::{Chroma, FrameFormat, StorePlane};
pub use resample::{Axis, Conversion, Filter, Grid, Siting, Taps};
