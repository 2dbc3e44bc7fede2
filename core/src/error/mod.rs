//! Why a session could not start, or ended early.

mod log;

use std::fmt;
use std::time::Duration;

pub use self::log::LogError;
use crate::backend::{BackendError, BackendKind};
use crate::format::{FormatError, FrameFormat};
use crate::ignoring::MAX_REGIONS;
use crate::metrics::MetricError;
use crate::model::ModelError;
use crate::pairing::Pairing;
use crate::stats::AlarmError;
use crate::vocabulary::{PlainWords, either_crop};
use crate::{ScoringSize, Setting, Track, Vocabulary};

/// Why a session could not start, or ended early.
///
/// `Display` gives a whole sentence, causes included. [`describe`](Self::describe) gives it in other words.
/// A `track` that is a number is that of a distorted track.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// A model or a feature cannot be read or used.
    Model(ModelError),
    /// The alarms cannot be read, or name no score.
    Alarm(AlarmError),
    /// The text is no [`ScoringSize`].
    InvalidSize(String),
    /// The text is no [`Cropping`](crate::Cropping).
    InvalidCrop(String),
    /// The text is no entry of an [`Ignoring`](crate::Ignoring), or one too many.
    InvalidIgnore(String),
    /// A rectangle to ignore lies outside the pictures, which are scored at this format.
    IgnoredOutside(FrameFormat),
    /// The offset or the greatest delay is over a year.
    DelayTooLong,
    /// There is an offset, but frames are paired by index.
    OffsetWithoutTimes,
    /// The window is under a millisecond.
    WindowTooShort(Duration),
    /// A score's key is also the name of another field of the messages.
    KeyClash(String),
    /// The session has no reference, and this metric, alarm or setting needs one.
    NeedsReference(String),
    /// The session lacks this track.
    NoSuchTrack(Track),
    /// A scorer got frames after it had finished.
    AlreadyFinished,
    /// The memory limit is below the `needed` bytes.
    MemoryTooSmall { needed: u64 },
    /// Pairing by content would hold more frames than the store can.
    SearchTooLong {
        max_delay: Duration,
        frames: u64,
        format: FrameFormat,
        limit: StoreLimit,
    },

    /// This Vulkan device was chosen together with the CPU back end.
    DeviceOfOtherBackend(String),
    /// An environment variable names no back end.
    UnknownBackend {
        variable: &'static str,
        name: String,
    },
    /// The chosen device cannot be opened.
    NoDevice { choice: String, cause: String },
    /// The device, its driver or the system failed.
    Device(String),
    /// The device gave a wrong score for a test picture.
    SelfTest {
        device: String,
        metric: &'static str,
        key: &'static str,
        found: f64,
        known: f64,
    },
    /// A bug of ours.
    Internal(&'static str),

    /// The log cannot be written.
    Log(LogError),

    /// A track's frame cannot be read.
    Input { track: Track, cause: String },
    /// A track's frame could only be copied by the host, and the import policy forbids that.
    HostCopyForbidden { track: Track, cause: String },
    /// The pictures differ in size, and the scoring size forbids scaling.
    SizesDiffer(SizeMismatch),
    /// The pictures differ in aspect ratio. Scoring at `stretched` would compare them all the same.
    AspectsDiffer {
        sizes: SizeMismatch,
        stretched: ScoringSize,
    },
    /// Pictures of this format cannot be converted or scored.
    Unscorable(String),
    /// The format changed to one that gives other scores.
    KeysChanged {
        before: FrameFormat,
        after: FrameFormat,
    },

    /// A frame has no time, and pairing needs one.
    NoTimestamp(Track),
    /// One track's frames fill the memory limit, and the other sends none.
    Stalled {
        ahead: Track,
        behind: Track,
        frames: usize,
        silence: Duration,
    },
    /// Nothing feeds this track, and another has ended.
    NotLinked(Track),
    /// The streams ended without a score.
    NothingScored { track: usize, cause: NoScores },
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The settings are wrong.
    Settings,
    /// The device or the system failed.
    Device,
    /// The log cannot be written.
    Log,
    /// The pictures cannot be scored as they are.
    Format,
    /// The streams cannot be paired.
    Pairing,
}

/// What stops the store from holding more.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum StoreLimit {
    /// The memory limit, which would have to be this many bytes.
    Memory { needed: u64 },
    /// The most frames that the back end can hold.
    Frames(usize),
}

/// The two pictures of a comparison, each as its size and its aspect ratio.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SizeMismatch {
    /// The number of the distorted track.
    pub track: usize,
    pub(crate) reference: String,
    pub(crate) distorted: String,
}

/// Why no pair was scored. Times are in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum NoScores {
    /// This many pairs were all skipped.
    AllSkipped(u64),
    /// None of this many pairs is in the range to score.
    NoneSelected(u64),
    /// The streams start at these times, and no two frames are near enough.
    TimesNeverMeet { reference: i64, distorted: i64 },
    /// The streams start at these times, and no pictures matched.
    NoMatch {
        reference: i64,
        distorted: i64,
        max_delay: Duration,
    },
    /// The streams had this many frames.
    TooFewFrames { reference: u64, distorted: u64 },
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Model(_)
            | Self::Alarm(_)
            | Self::InvalidSize(_)
            | Self::InvalidCrop(_)
            | Self::InvalidIgnore(_)
            | Self::IgnoredOutside(_)
            | Self::DelayTooLong
            | Self::OffsetWithoutTimes
            | Self::WindowTooShort(_)
            | Self::KeyClash(_)
            | Self::NeedsReference(_)
            | Self::NoSuchTrack(_)
            | Self::AlreadyFinished
            | Self::MemoryTooSmall { .. }
            | Self::DeviceOfOtherBackend(_)
            | Self::UnknownBackend { .. }
            | Self::SearchTooLong { .. } => ErrorKind::Settings,
            Self::NoDevice { .. } | Self::Device(_) | Self::SelfTest { .. } | Self::Internal(_) => {
                ErrorKind::Device
            }
            Self::Log(_) => ErrorKind::Log,
            Self::Input { .. }
            | Self::HostCopyForbidden { .. }
            | Self::SizesDiffer(_)
            | Self::AspectsDiffer { .. }
            | Self::Unscorable(_)
            | Self::KeysChanged { .. } => ErrorKind::Format,
            Self::NoTimestamp(_)
            | Self::Stalled { .. }
            | Self::NotLinked(_)
            | Self::NothingScored { .. } => ErrorKind::Pairing,
        }
    }

    /// The error as a sentence, with tracks and settings in these `words`.
    pub fn describe(&self, words: &dyn Vocabulary) -> String {
        let by_index = || words.setting(&Setting::Pairing(Pairing::Index));
        match self {
            Self::Model(error) => error.to_string(),
            Self::Alarm(error) => error.to_string(),
            Self::Log(error) => error.to_string(),
            Self::Device(cause) | Self::Unscorable(cause) => cause.clone(),
            Self::InvalidSize(text) => format!(
                "size is reference, distorted, same or WIDTHxHEIGHT with sides up to {}, not {text:?}",
                FrameFormat::MAX_SIDE
            ),
            Self::InvalidCrop(text) => {
                format!("a crop is none, auto or WxH+X+Y, such as 1920x800+0+140, and not {text:?}")
            }
            Self::InvalidIgnore(text) => format!(
                "ignore is none, or auto and up to {MAX_REGIONS} rectangles joined by |, such as 200x80+1680+40 \
                 or 100%x10%+0+90%, and not {text:?}"
            ),
            Self::IgnoredOutside(format) => format!(
                "a rectangle to ignore lies outside the {}x{} pictures that are scored",
                format.width, format.height
            ),
            Self::DelayTooLong => {
                "offset and max-delay are in nanoseconds, and may not exceed a year".into()
            }
            Self::OffsetWithoutTimes => format!(
                "offset has no effect with {}; use ref-skip or dist-skip",
                by_index()
            ),
            Self::WindowTooShort(window) => format!(
                "window is in nanoseconds, and {} is under a millisecond",
                window.as_nanos()
            ),
            Self::KeyClash(key) => format!(
                "the name {key:?} clashes with another field of the messages; choose another with name="
            ),
            Self::NeedsReference(what) => format!("{what} needs a reference, and there is none"),
            Self::NoSuchTrack(track) => format!("the session lacks {}", words.track(*track)),
            Self::AlreadyFinished => "the scorer has finished, and takes no more frames".into(),
            Self::MemoryTooSmall { needed } => {
                format!("max-memory is too small for these pictures: they need {needed} bytes")
            }
            Self::SearchTooLong {
                max_delay,
                frames,
                format,
                limit,
            } => {
                let remedy = match limit {
                    StoreLimit::Memory { needed } => format!("raise max-memory to {needed} or"),
                    StoreLimit::Frames(most) => format!("the store holds at most {most}, so"),
                };
                let seconds = max_delay.as_secs_f64();
                format!(
                    "a max-delay of {seconds} s keeps {frames} frames of {format}; {remedy} lower max-delay"
                )
            }
            Self::DeviceOfOtherBackend(choice) => format!(
                "{} chooses a Vulkan device, which {} does not use",
                words.setting(&Setting::Device(choice.clone())),
                words.setting(&Setting::Backend(BackendKind::Cpu))
            ),
            Self::UnknownBackend { variable, name } => {
                format!("{variable} is \"{name}\", and must be auto, vulkan or cpu")
            }
            Self::NoDevice { choice, cause } => format!(
                "no Vulkan device for {}: {cause}",
                words.setting(&Setting::Device(choice.clone()))
            ),
            Self::SelfTest {
                device,
                metric,
                key,
                found,
                known,
            } => format!(
                "{device} computes wrongly in {metric}: {key} of a test picture is {found}, not {known}; \
                 update its driver, or set another device or back end"
            ),
            Self::Internal(what) => format!("internal error: {what}"),
            Self::Input { track, cause } => format!("{}: {cause}", words.track(*track)),
            Self::HostCopyForbidden { track, cause } => format!(
                "{}: {} forbids a host copy, but {cause}",
                words.track(*track),
                words.setting(&Setting::ZeroCopy)
            ),
            Self::SizesDiffer(sizes) => format!(
                "{}, and {} forbids scaling",
                sizes.describe(words),
                words.setting(&Setting::Size(ScoringSize::Same))
            ),
            Self::AspectsDiffer { sizes, stretched } => format!(
                "{}; crop one with {}, or set {} to stretch it",
                sizes.describe(words),
                either_crop(words),
                words.setting(&Setting::Size(*stretched))
            ),
            Self::KeysChanged { before, after } => {
                format!("{after} pictures give other scores than the {before} ones before them")
            }
            Self::NoTimestamp(track) => format!(
                "a buffer on {} has no timestamp; set {}",
                words.track(*track),
                by_index()
            ),
            Self::Stalled {
                ahead,
                behind,
                frames,
                silence,
            } => format!(
                "stalled: {frames} frames from {} fill max-memory, and {} has sent nothing for {silence:?}",
                words.track(*ahead),
                words.track(*behind)
            ),
            Self::NotLinked(track) => format!(
                "no frames were paired: {} is not linked",
                words.track(*track)
            ),
            Self::NothingScored { track, cause } => cause.describe(*track, words),
        }
    }
}

impl SizeMismatch {
    pub(crate) fn describe(&self, words: &dyn Vocabulary) -> String {
        format!(
            "{} has {} pictures and {} {}",
            words.track(Track::Reference),
            self.reference,
            words.track(Track::Distorted(self.track)),
            self.distorted
        )
    }
}

impl NoScores {
    fn describe(self, track: usize, words: &dyn Vocabulary) -> String {
        let reference_name = words.track(Track::Reference);
        let distorted_name = words.track(Track::Distorted(track));
        let starts = |reference: i64, distorted: i64| {
            format!(
                "{reference_name} starts at {:.3} s, {distorted_name} at {:.3} s",
                reference as f64 * 1e-9,
                distorted as f64 * 1e-9
            )
        };
        match self {
            Self::AllSkipped(pairs) => format!("no pair was scored: all {pairs} were skipped"),
            Self::NoneSelected(pairs) => format!(
                "no pair was scored: start-frame, num-frames and subsample select none of the {pairs}"
            ),
            Self::TimesNeverMeet {
                reference,
                distorted,
            } => format!(
                "no frames were paired: their times never meet ({}); {} or offset aligns them, and {} ignores times",
                starts(reference, distorted),
                words.setting(&Setting::Pairing(Pairing::Elapsed)),
                words.setting(&Setting::Pairing(Pairing::Index))
            ),
            Self::NoMatch {
                reference,
                distorted,
                max_delay,
            } => format!(
                "no frames were paired: no moving pictures matched within the max-delay of {} s ({})",
                max_delay.as_secs_f64(),
                starts(reference, distorted)
            ),
            Self::TooFewFrames {
                reference,
                distorted,
            } => format!(
                "no frames were paired: {reference_name} received {reference} and {distorted_name} {distorted}"
            ),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.describe(&PlainWords))
    }
}

impl std::error::Error for Error {}

/// Errors are equal if they say the same. Some hold a cause of the system's, which has no other equality.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        Self::Model(error)
    }
}

impl From<AlarmError> for Error {
    fn from(error: AlarmError) -> Self {
        Self::Alarm(error)
    }
}

impl From<LogError> for Error {
    fn from(error: LogError) -> Self {
        Self::Log(error)
    }
}

impl From<MetricError> for Error {
    fn from(error: MetricError) -> Self {
        Self::Unscorable(error.to_string())
    }
}

impl From<FormatError> for Error {
    fn from(error: FormatError) -> Self {
        Self::Unscorable(error.to_string())
    }
}

/// For a call in which the device has nothing to refuse. An import and a plan tell the cases apart.
impl From<BackendError> for Error {
    fn from(error: BackendError) -> Self {
        Self::Device(error.to_string())
    }
}
