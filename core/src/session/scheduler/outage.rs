//! The time from a device's loss or failure until it is set up again. A live session skips its pairs meanwhile.

use std::time::{Duration, Instant};

use super::Action;
use crate::Error;
use crate::event::Warning;

/// The time between attempts to open the device.
pub const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// A GPU's reset takes a few seconds. One that has failed this many attempts counts as lost for good.
const ATTEMPTS_BEFORE_GIVING_UP: u32 = 5;

pub struct Outage {
    /// Why the device is lost, if it is, until that has been acted on.
    cause: Option<Error>,
    next_attempt: Instant,
    failed_attempts: u32,
}

impl Outage {
    /// `prepared_at` is when the device last became ready.
    pub fn new(cause: Option<Error>, prepared_at: Option<Instant>, now: Instant) -> Self {
        Self {
            cause,
            // A device that is lost as soon as it is used must not be reopened without a pause.
            next_attempt: prepared_at.map_or(now, |time| time + RETRY_INTERVAL),
            failed_attempts: 0,
        }
    }

    pub fn is_due(&self, now: Instant) -> bool {
        self.cause.is_some() || self.next_attempt <= now
    }

    /// A session of files has lost nothing, and is not warned. One that is ending needs no device.
    pub fn act(&mut self, is_live: bool, is_running: bool, now: Instant) -> Action {
        let cause = self.cause.take().filter(|_| is_live);
        let reopen = is_running && self.next_attempt <= now;
        self.next_attempt = now + RETRY_INTERVAL;
        Action::Recover {
            warning: cause.map(|cause| Warning::DeviceLost(cause.to_string())),
            reopen,
        }
    }

    /// Only the first failure earns a warning.
    pub fn attempt_failed(&mut self, cause: &Error, now: Instant) -> Option<Warning> {
        self.next_attempt = now + RETRY_INTERVAL;
        self.failed_attempts = self.failed_attempts.saturating_add(1);
        (self.failed_attempts == 1).then(|| Warning::DeviceStillLost(cause.to_string()))
    }

    pub fn is_for_good(&self) -> bool {
        self.failed_attempts >= ATTEMPTS_BEFORE_GIVING_UP
    }
}
