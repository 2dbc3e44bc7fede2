//! Structural similarity of luma, at one scale and at five.

mod multi_scale;
mod passes;
mod single_scale;
mod terms;

pub(super) use multi_scale::EXTRACTOR as MULTI_SCALE;
pub(super) use single_scale::EXTRACTOR as SINGLE_SCALE;

use super::depth::peak;
use super::{Feature, OptionSpec, decibels};
use crate::frame::FrameFormat;

const ENABLE_LCS: OptionSpec = OptionSpec::flag("enable_lcs", false);
const ENABLE_DB: OptionSpec = OptionSpec::flag("enable_db", false);
const CLIP_DB: OptionSpec = OptionSpec::flag("clip_db", false);

/// How a similarity is reported.
enum Unit {
    Ratio,
    Decibels { ceiling: f64 },
}

impl Unit {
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
        let (peak, smallest_mse) = (peak(format.depth), 0.5 / format.pixels() as f64);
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
