//! The errors that a live session outlasts, and the warnings that it gives for them.

use std::time::{Duration, Instant};

use super::{Outage, Scheduler};
use crate::event::Warning;
use crate::session::Preparation;
use crate::{Error, ErrorKind, OnError};

/// A fault that has stayed away for this long gets a new warning when it returns.
const QUIET: Duration = Duration::from_secs(10);
/// A cause may name something that differs in every frame, and must not flood the bus.
const MAX_AT_ONCE: usize = 8;

#[derive(Default)]
pub struct Faults {
    /// Each with the time when it last occurred.
    recent: Vec<(Error, Instant)>,
    unreported: Vec<Warning>,
}

impl Faults {
    fn note(&mut self, error: Error, now: Instant) {
        self.recent.retain(|&(_, time)| now < time + QUIET);
        if let Some((_, time)) = self.recent.iter_mut().find(|(known, _)| *known == error) {
            *time = now;
        } else if self.recent.len() < MAX_AT_ONCE {
            self.recent.push((error.clone(), now));
            self.unreported.push(Warning::Outlasted(Box::new(error)));
        }
    }
}

impl Scheduler {
    /// Takes note of an error that the session goes on after, and gives any other back.
    pub fn outlast(&mut self, error: Error, now: Instant) -> Result<(), Error> {
        let is_users_choice = matches!(error, Error::HostCopyForbidden { .. })
            || error.kind() == ErrorKind::Settings && !self.has_started;
        if is_users_choice || self.settings.on_error == OnError::Fail || !self.any_live() {
            return Err(error);
        }
        log::debug!("the session goes on: {error}");
        self.faults.note(error, now);
        Ok(())
    }

    /// Like [`Self::outlast`], for formats that cannot be scored together. Their pairs are skipped.
    pub fn outlast_refusal(
        &mut self,
        preparation: &Preparation,
        error: Error,
        now: Instant,
    ) -> Result<(), Error> {
        self.outlast(error, now)?;
        self.comparisons.all[preparation.track].pairs.refused = Some(preparation.streams.clone());
        Ok(())
    }

    /// Like [`Self::outlast`], for a device that is not lost. What it holds cannot be trusted, so it is set up afresh.
    pub fn outlast_device_failure(&mut self, error: Error, now: Instant) -> Result<(), Error> {
        self.outlast(error, now)?;
        self.begin_outage(None, now);
        Ok(())
    }

    pub(super) fn begin_outage(&mut self, loss: Option<Error>, now: Instant) {
        let prepared_at = self.comparisons.all[0].timeouts.prepared_at;
        self.outage
            .get_or_insert_with(|| Outage::new(loss, prepared_at, now));
        for comparison in &mut self.comparisons.all {
            comparison.pairs.drop_pixels();
        }
    }

    /// Whether a warning has explained the pairs that are skipped now.
    pub fn has_known_trouble(&self, now: Instant) -> bool {
        let mut recent = self.faults.recent.iter();
        self.has_outage() || recent.any(|&(_, time)| now < time + QUIET)
    }

    pub fn take_warnings(&mut self) -> Vec<Warning> {
        std::mem::take(&mut self.faults.unreported)
    }

    /// Goes on from a session whose settings have proved right, and whose sources are the same.
    pub fn follow(&mut self, last: &Self) {
        self.has_started = last.has_started;
        for track in self.inputs.tracks.iter() {
            if last.inputs.tracks.contains(track) {
                self.set_latency(track, last.inputs.each[track].latency);
            }
        }
    }
}
