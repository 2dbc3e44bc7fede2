//! What a session is told, whoever tells it.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::time::Duration;

use crate::backend::ImportPolicy;
use crate::format::{Filter, FrameFormat};
use crate::pairing::{Rule, SEARCH_MARGIN};
use crate::{Error, PerSide};

/// Longer offsets and delays are mistakes, and sums of them would overflow.
const A_YEAR: Duration = Duration::from_secs(366 * 24 * 3600);
const MIN_WINDOW: Duration = Duration::from_millis(1);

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

#[derive(Clone, Debug)]
pub struct Settings {
    /// The models as they were given, for the log.
    pub model: String,
    pub import: ImportPolicy,
    pub pairing: Pairing,
    /// Nanoseconds by which the distorted stream is later.
    pub offset: i64,
    pub max_delay: Duration,
    /// The most that frames in the store may take, in bytes.
    pub max_memory: u64,
    /// Leading frames to ignore.
    pub skip: PerSide<u64>,
    /// The pairs to score, before subsampling.
    pub range: Range<u64>,
    pub subsample: u64,
    pub size: ScoringSize,
    pub scaler: Filter,
    /// Zero is off.
    pub window: Duration,
    pub profile: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: String::new(),
            import: ImportPolicy::Auto,
            pairing: Pairing::default(),
            offset: 0,
            max_delay: Self::DEFAULT_MAX_DELAY,
            max_memory: Self::DEFAULT_MAX_MEMORY,
            skip: PerSide::default(),
            range: 0..u64::MAX,
            subsample: 1,
            size: ScoringSize::default(),
            scaler: Filter::Bicubic,
            window: Duration::ZERO,
            profile: false,
        }
    }
}

impl Settings {
    pub const DEFAULT_MAX_DELAY: Duration = Duration::from_secs(2);
    pub const DEFAULT_MAX_MEMORY: u64 = 2 << 30;

    pub fn check(&self) -> Result<(), Error> {
        if Duration::from_nanos(self.offset.unsigned_abs()).max(self.max_delay) > A_YEAR {
            return Err(Error::DelayTooLong);
        }
        if self.offset != 0 && self.pairing == Pairing::Index {
            return Err(Error::OffsetWithoutTimes);
        }
        if !self.window.is_zero() && self.window < MIN_WINDOW {
            return Err(Error::WindowTooShort(self.window));
        }
        self.size.check()
    }

    pub(crate) fn rule(&self) -> Rule {
        match self.pairing {
            Pairing::Timestamp | Pairing::Elapsed => Rule::Time,
            Pairing::Index => Rule::Index,
            Pairing::Content => Rule::Content {
                max_delay: self.max_delay.as_nanos() as u64,
            },
        }
    }

    /// How long a frame may have to wait for its partner: the greatest delay, and the stretch that a
    /// search by content needs.
    pub fn longest_wait(&self) -> Duration {
        if self.pairing == Pairing::Content {
            self.max_delay + SEARCH_MARGIN
        } else {
            self.max_delay
        }
    }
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

impl ScoringSize {
    fn check(self) -> Result<(), Error> {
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
