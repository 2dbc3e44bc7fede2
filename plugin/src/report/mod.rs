//! What a run tells its user: bus messages, the `stats` property and the log.

pub mod log;
pub mod messages;
pub mod meta;
mod tally;

pub use log::{Log, LogFile, LogFormat};
pub use tally::{Conditions, Counts, Reason, RunStats};

/// When a frame is shown, in nanoseconds, as far as its buffer and segment say.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameTimes {
    pub pts: Option<u64>,
    pub running_time: Option<u64>,
    pub stream_time: Option<u64>,
    pub duration: Option<u64>,
    pub discont: bool,
}

/// Which pair some scores belong to.
#[derive(Clone, Copy, Debug, Default)]
pub struct PairInfo {
    pub index: u64,
    pub ref_index: u64,
    pub dist_index: u64,
    pub ref_pts: Option<u64>,

    /// Of the distorted frame.
    pub times: FrameTimes,
}
