//! What a session is told, whoever tells it.

use std::ops::Range;
use std::time::Duration;

use crate::backend::ImportPolicy;
use crate::format::Filter;
use crate::pairing::{Pairing, Rule, SEARCH_MARGIN};
use crate::stats::{AlarmError, AlarmRule, Trigger, parse_alarms};
use crate::{Cropping, Error, Ignoring, Matching, OnError, PerSide, ScoringSize};

/// Longer offsets and delays are mistakes, and sums of them would overflow.
const A_YEAR: Duration = Duration::from_secs(366 * 24 * 3600);
const MIN_WINDOW: Duration = Duration::from_millis(1);

#[derive(Clone, Debug)]
pub struct Settings {
    /// The models as they were given, for the log.
    pub model: String,
    /// Without a reference, each frame is paired with itself.
    pub has_reference: bool,
    pub import: ImportPolicy,
    pub on_error: OnError,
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
    pub autorotate: bool,
    pub crops: PerSide<Cropping>,
    pub ignore: Ignoring,
    /// Of range and matrix.
    pub colour: Matching,
    /// Of a reference whose frame rate is the higher.
    pub rates: Matching,
    /// The most pairs before its own that the metrics may read for a pair.
    pub earlier_pairs: usize,
    /// Zero is off.
    pub window: Duration,
    pub profile: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: String::new(),
            has_reference: true,
            import: ImportPolicy::Auto,
            on_error: OnError::Skip,
            pairing: Pairing::default(),
            offset: 0,
            max_delay: Self::DEFAULT_MAX_DELAY,
            max_memory: Self::DEFAULT_MAX_MEMORY,
            skip: PerSide::default(),
            range: 0..u64::MAX,
            subsample: 1,
            size: ScoringSize::default(),
            scaler: Filter::Bicubic,
            autorotate: true,
            crops: PerSide::default(),
            ignore: Ignoring::default(),
            colour: Matching::AsIs,
            rates: Matching::Match,
            earlier_pairs: 0,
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

    /// Reads the `alarms` setting, and fails for one that could never be raised with these settings.
    pub fn alarms(&self, text: &str) -> Result<Vec<AlarmRule>, AlarmError> {
        let rules = parse_alarms(text)?;
        if self.pairing != Pairing::Content
            && rules.iter().any(|rule| rule.trigger == Trigger::Mismatch)
        {
            return Err(AlarmError::MismatchWithoutContent);
        }
        Ok(rules)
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
