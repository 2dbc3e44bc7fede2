//! The ways of pairing that a user chooses between.

/// Which two frames are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pairing {
    /// Those whose running times are nearest.
    #[default]
    Timestamp,
    /// The nth frame with the nth frame.
    Index,
    /// Those whose times since their own stream's first frame are nearest.
    Elapsed,
    /// Those that show the same picture.
    Content,
}

impl Pairing {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Timestamp => "timestamp",
            Self::Index => "index",
            Self::Elapsed => "elapsed",
            Self::Content => "content",
        }
    }
}
