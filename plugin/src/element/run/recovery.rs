//! How a live run outlasts its device: it gives up all pixels, skips pairs until the device opens again, and goes on there.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::MutexGuard;
use vmafcompare_core::Side;
use vmafcompare_core::backend::Executor;
use vmafcompare_core::metrics::Plan;

use super::rig::Rig;
use super::submitter::new_engine;
use super::{Run, Site, State, known_answers};
use crate::element::fault::{Blame, Cause, Fault};

/// Between attempts to open the device.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

pub struct Outage {
    /// Why the device is lost, until the user has been told.
    cause: Option<Fault>,
    next_attempt: Instant,
    has_failed: bool,
}

impl State {
    /// A run that has had no frame has lost nothing, even if it is of files.
    fn outlasts_loss(&self) -> bool {
        self.upstream.any_live()
            || Side::BOTH
                .into_iter()
                .all(|side| self.lineup.received(side) == 0)
    }

    pub(super) fn is_due_to_move(&self) -> bool {
        let is_due =
            |outage: &Outage| outage.cause.is_some() || outage.next_attempt <= Instant::now();
        self.ingests.is_empty() && self.outage.as_ref().is_some_and(is_due)
    }
}

impl Run {
    /// Returns whether the run has lost its device and goes on without it.
    pub(super) fn notice_loss(&self, state: &mut State) -> bool {
        if state.outage.is_none()
            && let Some(Err(cause)) = state
                .site
                .as_ref()
                .map(|site| site.device.check_loss().blame(Cause::Device))
            && state.outlasts_loss()
        {
            // A device that is lost as soon as it is used must not be reopened without a pause.
            let next_attempt = state
                .upstream
                .rigged_at
                .map_or_else(Instant::now, |rigged| rigged + RETRY_INTERVAL);
            state.outage = Some(Outage {
                cause: Some(cause),
                next_attempt,
                has_failed: false,
            });
            state.lineup.drop_pixels();
            self.work.notify_all();
        }
        state.outage.is_some()
    }

    /// Forgives a live run the failure of something that it did at a site that is lost.
    pub fn unless_lost<T>(
        &self,
        site: &Site,
        result: Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        match result {
            Err(_) if site.device.is_lost() && self.state.lock().upstream.any_live() => Ok(None),
            result => result.map(Some),
        }
    }

    /// Tries to end the outage. No batch may be in flight.
    pub(super) fn move_site(
        &self,
        state: &mut MutexGuard<State>,
        engine: &mut Option<Box<dyn Executor>>,
    ) -> Result<(), Fault> {
        let Some(Outage {
            cause,
            next_attempt,
            has_failed,
        }) = &mut state.outage
        else {
            return Ok(());
        };
        let (cause, next_attempt, has_failed) = (cause.take(), *next_attempt, *has_failed);
        let (element, is_live) = (&self.setup.element, state.upstream.any_live());
        let (rig, batch_size) = (state.lineup.rig.clone(), state.limits.batch_size);
        let is_wanted = state.ending.is_none();
        let rebuilt = MutexGuard::unlocked(state, || {
            *engine = None;
            if let Some(cause) = cause.filter(|_| is_live) {
                cause.warn(element, "pairs are skipped until the device works again");
            }
            (is_wanted && next_attempt <= Instant::now())
                .then(|| self.rebuild(rig, batch_size).blame(Cause::Device))
        });
        let retry = |has_failed| Outage {
            cause: None,
            next_attempt: Instant::now() + RETRY_INTERVAL,
            has_failed,
        };
        match rebuilt {
            None => state.outage = Some(retry(has_failed)),
            Some(Ok((site, rig, fresh))) => {
                (state.outage, state.upstream.rigged_at, *engine) =
                    (None, Some(Instant::now()), Some(fresh));
                let old = (
                    state.site.replace(site),
                    std::mem::replace(&mut state.lineup.rig, rig),
                );
                self.room.notify_all();
                // Closing a device takes longer than a live frame can wait.
                MutexGuard::unlocked(state, || drop(old));
            }
            Some(Err(fault)) if is_live => {
                state.outage = Some(retry(true));
                if !has_failed {
                    MutexGuard::unlocked(state, || {
                        fault.warn(element, "the device is tried again every second")
                    });
                }
            }
            Some(Err(fault)) => return Err(fault),
        }
        Ok(())
    }

    #[expect(clippy::type_complexity)]
    fn rebuild(
        &self,
        last: Option<Arc<Rig>>,
        batch_size: usize,
    ) -> Result<(Arc<Site>, Option<Arc<Rig>>, Box<dyn Executor>)> {
        let setup = &self.setup;
        setup.device.get().reopen()?;
        let device = setup.device.get().vulkan();
        let mut engine = new_engine(setup)?;
        let move_rig = |last: Arc<Rig>| {
            let shape = last.plan.format;
            known_answers::check(
                &device,
                &setup.recipe.features,
                last.conditions.sources,
                shape,
            )?;
            let plan = Plan::new(
                shape,
                &setup.recipe.features_for(last.conditions.sources[1], shape),
            )?;
            engine.load(0, &plan)?;
            engine.reserve(0, batch_size)?;
            anyhow::Ok(Arc::new(Rig {
                plan,
                formats: last.formats.clone(),
                scorer: last.scorer.clone(),
                conditions: last.conditions.clone(),
                doubts: Vec::new(),
                ..*last
            }))
        };
        let rig = last.map(move_rig).transpose()?;
        Ok((Site::new(device, &setup.settings), rig, engine))
    }
}
