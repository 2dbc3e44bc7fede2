//! Structural similarity of luma, at one scale and at five.

mod multi_scale;

mod single_scale;
mod terms;

pub(super) use multi_scale::DESCRIPTOR as MULTI_SCALE;
pub use multi_scale::MsSsim;
pub(super) use single_scale::DESCRIPTOR as SINGLE_SCALE;
pub use single_scale::Ssim;
pub use terms::{Needed, TERMS, TermSums};

use super::depth::peak;
use super::{Feature, OptionSpec, decibels};
use crate::format::FrameFormat;

const ENABLE_LCS: OptionSpec = OptionSpec::flag("enable_lcs", false);
const ENABLE_DB: OptionSpec = OptionSpec::flag("enable_db", false);
const CLIP_DB: OptionSpec = OptionSpec::flag("clip_db", false);

/// The side of the Gaussian window.
pub const WINDOW: u32 = 11;
/// The fixed point of a map's sums.
pub const MAP_ONE: f64 = (1 << 24) as f64;

/// What a side becomes when libvmaf shrinks it: an odd side gains a sample, whatever the factor.
pub fn shrunk_side(side: u32, factor: u32) -> u32 {
    side / factor + side % 2
}

/// How a similarity is reported.
enum Reporting {
    Ratio,
    Decibels { ceiling: f64 },
}

impl Reporting {
    fn new(feature: &Feature, format: FrameFormat) -> Self {
        if !feature.flag(&ENABLE_DB) {
            return Self::Ratio;
        }
        if !feature.flag(&CLIP_DB) {
            return Self::Decibels {
                ceiling: f64::INFINITY,
            };
        }
        // The PSNR of a picture whose total squared error is half a step.
        let peak = peak(format.depth);
        let smallest_mse = 0.5 / format.pixels() as f64;
        Self::Decibels {
            ceiling: decibels(peak * peak / smallest_mse).ceil(),
        }
    }

    fn express(&self, similarity: f64) -> f64 {
        match *self {
            Self::Ratio => similarity,
            // As in libvmaf, a similarity that is above 1 or undefined gives the ceiling.
            Self::Decibels { ceiling } => (-decibels(1.0 - similarity)).min(ceiling),
        }
    }
}
