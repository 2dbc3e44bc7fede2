//! The size that pictures are scored at, and its spelling.

use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::format::FrameFormat;

/// The size that pictures are scored at. It parses from `reference`, `distorted`, `same` and `WIDTHxHEIGHT`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScoringSize {
    /// The reference's size.
    #[default]
    Reference,
    /// The distorted stream's size.
    Distorted,
    /// The size that both have. Another size is an error.
    Same,
    /// This width and height.
    Fixed(u32, u32),
}

impl ScoringSize {
    pub(crate) fn check(self) -> Result<(), Error> {
        let sides = 1..=FrameFormat::MAX_SIDE;
        match self {
            Self::Fixed(width, height) if !sides.contains(&width) || !sides.contains(&height) => {
                Err(Error::InvalidSize(self.to_string()))
            }
            _ => Ok(()),
        }
    }
}

impl FromStr for ScoringSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let fixed = |text: &str| {
            let (width, height) = text.split_once(['x', 'X', '×'])?;
            let size = Self::Fixed(width.trim().parse().ok()?, height.trim().parse().ok()?);
            size.check().is_ok().then_some(size)
        };
        match text.trim() {
            "reference" => Ok(Self::Reference),
            "distorted" => Ok(Self::Distorted),
            "same" => Ok(Self::Same),
            other => fixed(other).ok_or_else(|| Error::InvalidSize(text.into())),
        }
    }
}

impl fmt::Display for ScoringSize {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Reference => out.write_str("reference"),
            Self::Distorted => out.write_str("distorted"),
            Self::Same => out.write_str("same"),
            Self::Fixed(width, height) => write!(out, "{width}x{height}"),
        }
    }
}
