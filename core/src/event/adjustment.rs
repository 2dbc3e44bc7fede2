//! What was done to bring two streams together.

use std::fmt;

use crate::format::{Chroma, Crop, FrameFormat, Orientation};
use crate::metrics::frame_rate;
use crate::{PerSide, Side};

/// Something that is done to a side so that it can be compared with the other. `Display` gives a whole sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Adjustment {
    /// Its pictures are turned or mirrored, as it states.
    Turned {
        side: Side,
        orientation: Orientation,
    },
    /// Only a part of its pictures, whose width and height are `from`, is scored.
    Cropped {
        side: Side,
        from: [u32; 2],
        to: Crop,
    },
    /// It is converted to another range or matrix, or from RGB.
    Recoloured {
        side: Side,
        from: String,
        to: String,
        /// The other side states none.
        is_matrix_assumed: bool,
    },
    /// It states no range, and its pictures show full range.
    TakenForFullRange { side: Side },
    /// Its pictures are scaled from this width and height.
    Scaled { side: Side, from: [u32; 2] },
    /// Its samples are brought to another depth or chroma.
    Reformatted {
        side: Side,
        from: FrameFormat,
        to: FrameFormat,
    },
    /// These rectangles are painted grey on every side, at the size that is scored.
    Masked { rectangles: Vec<Crop> },
    /// The reference is reduced to the frames that the distorted stream kept. These are the nanoseconds from
    /// frame to frame.
    RateReduced { periods: PerSide<u64> },
}

impl Adjustment {
    /// The side that it is done to.
    pub fn side(&self) -> Side {
        match self {
            Self::Turned { side, .. }
            | Self::Cropped { side, .. }
            | Self::Recoloured { side, .. }
            | Self::TakenForFullRange { side }
            | Self::Scaled { side, .. }
            | Self::Reformatted { side, .. } => *side,
            Self::Masked { .. } => Side::Distorted,
            Self::RateReduced { .. } => Side::Reference,
        }
    }

    /// What it changes, as logs name that.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Turned { .. } => "orientation",
            Self::Cropped { .. } => "crop",
            Self::Recoloured { .. } | Self::TakenForFullRange { .. } => "colour",
            Self::Scaled { .. } => "size",
            Self::Reformatted { .. } => "format",
            Self::Masked { .. } => "mask",
            Self::RateReduced { .. } => "rate",
        }
    }

    /// What is said of the side.
    pub(crate) fn predicate(&self) -> String {
        match self {
            Self::Turned { orientation, .. } => {
                format!("was {}, as its tags ask", orientation.participle())
            }
            Self::Cropped {
                from: [width, height],
                to,
                ..
            } => {
                format!("was cropped from {width}x{height} to {to}")
            }
            Self::Recoloured {
                from,
                to,
                is_matrix_assumed,
                ..
            } => {
                let caveat = if *is_matrix_assumed {
                    ", FFmpeg's default matrix, since the other side states none"
                } else {
                    ""
                };
                format!("was converted from {from} to {to}{caveat}")
            }
            Self::TakenForFullRange { .. } => {
                String::from("states no range, and its pictures show full range")
            }
            Self::Scaled {
                from: [width, height],
                ..
            } => {
                format!("was scaled from {width}x{height}")
            }
            Self::Reformatted { from, to, .. } => {
                let [from, to] = [from, to].map(|format| match format.chroma {
                    Chroma::None => format!("{} bits", format.depth),
                    chroma => format!("{}-bit {}", format.depth, chroma.name()),
                });
                format!("was brought from {from} to {to}")
            }
            Self::Masked { rectangles } => format!(
                "was scored with {} painted grey, so the scores are not libvmaf's for the whole picture",
                Vec::from_iter(rectangles.iter().map(Crop::to_string)).join(", ")
            ),
            Self::RateReduced { periods } => {
                let rates = periods.map(frame_rate::of_period);
                format!(
                    "was reduced from {} to {} frames a second, by the frames that the distorted video kept",
                    rates.reference, rates.distorted
                )
            }
        }
    }
}

pub(crate) fn sentence(side: Side, predicate: &str) -> String {
    match side {
        Side::Reference => format!("The reference {predicate}."),
        Side::Distorted => format!("The distorted video {predicate}."),
    }
}

impl fmt::Display for Adjustment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&sentence(self.side(), &self.predicate()))
    }
}
