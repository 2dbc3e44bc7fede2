//! What a session tells its caller. Bus messages, logs and the terminal all render these.

mod adjustment;
mod message;
mod warning;

use std::ops::Range;
use std::sync::Arc;

pub use crate::end_reason::EndReason;
pub use adjustment::Adjustment;
pub(crate) use adjustment::sentence;
pub use message::{Message, PAIR_FIELDS, Value, check_keys};
pub use warning::Warning;

use crate::backend::{BackendKind, Delivery, Profile};
use crate::format::FrameFormat;
use crate::model::Column;
use crate::pairing::Alignment;
use crate::stats::{AlarmChange, Summary};
use crate::{Error, FrameTimes, PerSide};

/// Something that happened in a session. A `track` is the number of a distorted track.
///
/// Every distorted frame that a session has queued gets one [`Frame`](Self::Frame) or one
/// [`Unscored`](Self::Unscored), in order, unless an error ends the session first. A session ends with
/// a [`Summary`](Self::Summary) for each distorted track, any [`Error`](Self::Error), and
/// [`Finished`](Self::Finished).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// How a track is scored: before its first pair, and again when that changes.
    Setup(Setup),
    /// A pair's scores.
    Frame(FrameScores),
    /// A distorted frame has no partner, or its pair was skipped or not asked for.
    #[non_exhaustive]
    Unscored { track: usize, dist_index: u64 },
    /// The statistics of a `span` of running time, in nanoseconds.
    #[non_exhaustive]
    Window { span: Range<u64>, summary: Summary },
    /// An alarm was raised or cleared.
    #[non_exhaustive]
    Alarm { track: usize, change: AlarmChange },
    /// Pairing by content began to search, found or lost its lock, or saw frames dropped or repeated.
    #[non_exhaustive]
    Alignment { track: usize, alignment: Alignment },
    /// Where the device's time went in scoring this many `frames`, if profiling was asked for.
    Profile { frames: u64, profile: Profile },
    /// The statistics of a whole track.
    Summary(Summary),
    /// The scores may mislead, or a live session has outlasted a failure.
    Warning(Warning),
    /// Why the session ended early.
    Error(Error),
    /// The last event. Every frame has been given back, and the logs are closed.
    Finished(EndReason),
}

/// How a distorted track is scored.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Setup {
    /// The number of the distorted track.
    pub track: usize,
    /// The models, as they were given.
    pub model: String,
    /// The back end that scores.
    pub backend: BackendKind,
    /// The device's name.
    pub device: String,
    /// How each side's frames reach the device.
    pub deliveries: PerSide<Delivery>,
    /// The format that pictures are scored at.
    pub format: FrameFormat,
    /// The formats that they have once they are turned and cropped.
    pub sources: PerSide<FrameFormat>,
    /// What is done to bring the two sides together.
    pub adjustments: Vec<Adjustment>,
    /// The scores that every pair gets.
    pub columns: Arc<[Column]>,
}

/// Which pair some scores belong to.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PairInfo {
    /// The pair's number, which is libvmaf's `frameNum`.
    pub index: u64,
    /// The reference frame's position in its stream.
    pub ref_index: u64,
    /// The distorted frame's position in its stream.
    pub dist_index: u64,
    /// The reference frame's timestamp.
    pub ref_pts: Option<u64>,
    /// The distorted frame's times.
    pub times: FrameTimes,
}

/// The scores of one pair.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FrameScores {
    /// The number of the distorted track.
    pub track: usize,
    /// Which frames were compared.
    pub pair: PairInfo,
    /// What each score is.
    pub columns: Arc<[Column]>,
    /// A score for each column.
    pub scores: Vec<f64>,
    /// The maps that were asked for.
    pub maps: Vec<crate::metrics::map::DamageMap>,
}

impl FrameScores {
    /// The score with this key, such as `vmaf` or `psnr_y`.
    pub fn get(&self, key: &str) -> Option<f64> {
        let position = self.columns.iter().position(|column| column.key == key)?;
        self.scores.get(position).copied()
    }
}

impl Event {
    /// Whether it is rendered as a message, on the bus and in JSON lines.
    pub fn has_message(&self) -> bool {
        !matches!(
            self,
            Self::Unscored { .. } | Self::Warning(_) | Self::Error(_) | Self::Finished(_)
        )
    }

    /// The number of the distorted track whose results this is among. Nothing if it concerns the whole session.
    pub fn track(&self) -> Option<usize> {
        match self {
            Self::Setup(Setup { track, .. })
            | Self::Frame(FrameScores { track, .. })
            | Self::Unscored { track, .. }
            | Self::Alarm { track, .. }
            | Self::Alignment { track, .. } => Some(*track),
            Self::Window { summary, .. } | Self::Summary(summary) => Some(summary.track),
            Self::Profile { .. } | Self::Warning(_) | Self::Error(_) | Self::Finished(_) => None,
        }
    }
}
