//! One stream of a session.

use crate::Side;

/// One of a session's streams of frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Track {
    /// The stream that the others are compared with.
    Reference,
    /// A stream that is scored. They are numbered from 0.
    Distorted(usize),
}

impl Track {
    /// The side that its frames are on in a pair.
    pub fn side(self) -> Side {
        match self {
            Self::Reference => Side::Reference,
            Self::Distorted(_) => Side::Distorted,
        }
    }

    /// The track on `side` of the comparison that scores distorted track `number`.
    pub fn on(side: Side, number: usize) -> Self {
        match side {
            Side::Reference => Self::Reference,
            Side::Distorted => Self::Distorted(number),
        }
    }
}
