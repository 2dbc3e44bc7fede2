//! Pictures: their size, depth and colour, where their samples lie, and how they are resampled.

mod colour;
mod display;
mod error;
mod fingerprint;
mod layout;
mod named;
mod planes;
mod resample;

pub use colour::{Colorimetry, Colour, Primaries, Transfer};
pub use display::{
    ColourMatrix, ColourPrimaries, ColourRange, DisplayInfo, DisplayWarning, TransferFunction,
};
pub use error::FormatError;
pub use fingerprint::Fingerprint;
pub use layout::{
    Component, Crop, FrameLayout, Packing, PerPlane, PixelFormat, PlaneWindow, Texel,
};
pub use named::NamedFormat;
pub use planes::{Chroma, FrameFormat, StorePlane};
pub use resample::{Axis, Conversion, Filter, Grid, Siting, Taps};
