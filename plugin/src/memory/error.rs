//! Why caps are refused, and why a producer is offered no pool.

use gst::glib;
use gst::structure::GetError;
use gst_video::VideoFormat;
use vmafcompare::FormatError;
use vmafcompare::memory::MemoryError;

/// The text of a field that is missing or of another type.
fn describe<E: std::error::Error>(error: GetError<E>) -> String {
    match &error {
        GetError::FieldNotFound { .. } => error.to_string(),
        GetError::ValueGetError { error: cause, .. } => format!("{error}: {cause}"),
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CapsError {
    #[error("the caps are empty")]
    Empty,
    /// A field is missing, or has another type.
    #[error("{0}")]
    Field(String),
    #[error("{0:?} cannot be scored")]
    UnsupportedFormat(VideoFormat),
    #[error("drm-format {0:?} is not one that can be scored")]
    UnsupportedDrmFormat(String),
    #[error(transparent)]
    Format(#[from] FormatError),
    /// GStreamer does not take them for video caps.
    #[error(transparent)]
    Invalid(#[from] glib::BoolError),
}

impl<E: std::error::Error> From<GetError<E>> for CapsError {
    fn from(error: GetError<E>) -> Self {
        Self::Field(describe(error))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PoolError {
    #[error("upstream shares no CUDA context")]
    NoCudaContext,
    /// Upstream's answer lacks the context's object.
    #[error("{0}")]
    Field(String),
    #[error("upstream's CUDA context is a {0}")]
    WrongContextType(glib::Type),
    #[error("exporting CUDA memory needs GStreamer 1.24")]
    OldGstreamer,
    #[error("this CUDA device cannot export memory")]
    NotExportable,
    #[error(transparent)]
    Memory(#[from] MemoryError),
    /// The pool refused its configuration.
    #[error(transparent)]
    Config(#[from] glib::BoolError),
}

impl<E: std::error::Error> From<GetError<E>> for PoolError {
    fn from(error: GetError<E>) -> Self {
        Self::Field(describe(error))
    }
}
