//! Pictures: their size, depth and colour, where their samples lie, and how they are resampled.

mod colour;
mod display;
mod encoding;
mod error;
mod fingerprint;
pub mod hlg;
pub mod ictcp;
mod layout;
mod mask;
pub(crate) mod matrix;
mod named;
mod orientation;
mod planes;
pub mod pq;
mod profiles;
mod resample;
mod tags;
mod tone_map;

pub use colour::{Colorimetry, Colour, Primaries, Transfer};
pub use display::{
    ColourMatrix, ColourPrimaries, ColourRange, DisplayInfo, DisplayWarning, TransferFunction,
};
pub use encoding::{ColourModel, Encoding, Recolouring};
pub use error::FormatError;
pub use fingerprint::Fingerprint;
pub use layout::{
    Component, Crop, FrameLayout, Packing, PerPlane, PixelFormat, PlaneWindow, Texel,
};
pub use mask::Mask;
pub use named::NamedFormat;
pub use orientation::Orientation;
pub use planes::{Chroma, FrameFormat, StorePlane};
pub use profiles::ProjectionProfiles;
pub use resample::{Axis, Conversion, Filter, Grid, PlaneMix, Siting, Taps, Term};
pub use tags::ColourTags;
pub use tone_map::ToneMap;
