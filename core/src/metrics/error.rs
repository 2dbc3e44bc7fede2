//! Why features cannot be set up, planned or scored.

use super::Feature;
use super::map::MAPPED;
use crate::format::FrameFormat;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MetricError {
    #[error("there is no feature {0:?}; the features are {names}", names = Vec::from_iter(Feature::names()).join(", "))]
    UnknownFeature(String),
    #[error("it needs {0:?}, which this version does not compute")]
    UnknownModelInput(String),
    #[error("{feature} has no option {option:?}; {}", list_options(valid))]
    UnknownOption {
        feature: &'static str,
        option: String,
        valid: Vec<&'static str>,
    },
    /// An option's value is of the wrong kind, or out of range.
    #[error("{0}")]
    BadValue(String),
    #[error("{feature} is asked for twice, with different values of {option}")]
    Conflict {
        feature: &'static str,
        option: &'static str,
    },
    #[error("{0:?} has no map; these have one: {names}. VMAF itself has none, but vif and adm are what it mostly goes by", names = MAPPED.join(", "))]
    NoMap(String),
    #[error("a map's cells have 8, 16, 32 or 64 pixels a side, not {0}")]
    BadMapCell(u32),
    #[error("there is nothing to measure: set model or features")]
    NoFeatures,
    #[error("{0} cannot be scored: samples must have 8 to 16 bits")]
    BadDepth(FrameFormat),
    #[error("{0} is too large: neither side may exceed {max}", max = FrameFormat::MAX_SIDE)]
    TooLarge(FrameFormat),
    #[error("{format} is too small for {feature}, which needs at least {min_side}x{min_side}")]
    TooSmall {
        format: FrameFormat,
        feature: &'static str,
        min_side: u32,
    },
    /// The feature is not defined for this format with these options.
    #[error("{feature}: {reason}")]
    Unsupported {
        feature: &'static str,
        reason: String,
    },
    #[error("{0} needs the frame rate, and the video states none: give it as in {0}=fps=25")]
    NoFrameRate(&'static str),
    #[error(
        "at {rate} frames a second, {feature} keeps so many frames that it must be told the rate: {feature}=fps={rate}"
    )]
    HighFrameRate { feature: &'static str, rate: f64 },
    #[error("internal error: a metric looks further back than it declared")]
    OutsideWindow,
}

fn list_options(names: &[&str]) -> String {
    if names.is_empty() {
        "it has none".to_owned()
    } else {
        format!("its options are {}", names.join(", "))
    }
}
