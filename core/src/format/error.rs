//! Why a picture cannot be scored as it is described.

/// A picture's size, layout or colour does not fit its memory or what is asked of it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    #[error("a {width}x{height} picture is too large: neither side may exceed {limit}")]
    TooLarge { width: u32, height: u32, limit: u32 },
    #[error("the crop of {width}x{height} is empty")]
    EmptyCrop { width: u32, height: u32 },
    #[error(
        "the crop of {width}x{height} at {x},{y} leaves the {frame_width}x{frame_height} frame"
    )]
    CropOutside {
        x: u32,
        y: u32,
        width: u32,
        height: u32,
        frame_width: u32,
        frame_height: u32,
    },
    #[error("plane {plane} has rows of {row_bytes} bytes, but a stride of {stride}")]
    ShortStride {
        plane: usize,
        row_bytes: u32,
        stride: i32,
    },
    #[error("a stride of {stride} splits a word of three samples")]
    UnalignedStride { stride: i32 },
    #[error("a plane spans bytes {start} to {end}, but its memory has {size}")]
    PlaneOutside { start: i128, end: i128, size: u64 },
    #[error("the frame has too few planes: {found} of {needed}")]
    TooFewPlanes { found: usize, needed: usize },
    #[error("a packed frame of this size and format has {expected} bytes, not {found}")]
    WrongLength { found: usize, expected: u64 },
    #[error("{from} pictures cannot be compared with {to} ones on chroma")]
    ChromaMismatch { from: String, to: String },
    #[error("{from} cannot be scaled to {to}: a side may shrink at most {limit} times")]
    ShrinksTooMuch {
        from: String,
        to: String,
        limit: u32,
    },
    #[error("{from} is too small to scale to {to}")]
    TooSmallToScale { from: String, to: String },
    /// `part` is the matrix, the transfer or the primaries.
    #[error("{metric} cannot score the colorimetry's {part}, {name}")]
    UnsupportedColour {
        metric: String,
        part: &'static str,
        name: String,
    },
    #[error(
        "{metric} is not defined for HDR, and the colorimetry's transfer is {transfer}; tone-map first"
    )]
    Hdr { metric: String, transfer: String },
    /// These parts of the colorimetry are not stated.
    #[error("an HDR model needs the whole colorimetry, and it states no {}", .0.join(", no "))]
    MissingColour(Vec<&'static str>),
    #[error("an HDR model scores PQ and HLG, and the colorimetry's transfer is {0}")]
    NotHdr(String),
    #[error(
        "an HDR model scores pictures whose long side is at most {limit} times the short one, not {width}x{height}"
    )]
    TooOblong { width: u32, height: u32, limit: u32 },
}
