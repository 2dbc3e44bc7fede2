//! The thread that turns whatever has arrived into batches.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::MutexGuard;
use vmafcompare_core::Side;
use vmafcompare_core::backend::{Backend, Batch, Executor, Pending};

use super::lineup::{Fate, Notice, Step};
use super::rig::Rig;
use super::shelf::Sighting;
use super::{Format, Ingests, Run, Setup, State, known_answers};
use crate::element::fault::{Blame, Cause, Fault};
use crate::element::pad_name;

/// One runs while the next waits behind it, so the device is never idle.
pub const BATCHES_IN_FLIGHT: usize = 2;
/// A demuxer may link its pad a while after the other side has ended.
const LINK_TIMEOUT: Duration = Duration::from_secs(5);
/// How often an idle live run looks at the clock.
pub const TICK: Duration = Duration::from_millis(50);

/// What the reporter gets, in order.
#[derive(Default)]
pub struct Dispatch {
    /// An error here is from a device that is lost.
    pub work: Option<Result<Box<dyn Pending>, Fault>>,
    /// The frames that `work` ingests.
    pub sightings: Vec<(Side, Sighting)>,
    /// Those that are scored take their values from `work`, in order.
    pub notices: Vec<Notice>,
}

struct Submitter<'a> {
    run: &'a Run,
    /// Made for the first frame, which may still decide the device.
    engine: Option<Box<dyn Executor>>,
    reporter: &'a Sender<Dispatch>,
}

impl Run {
    fn step(&self, state: &State) -> Step {
        state.lineup.step(
            state
                .upstream
                .deadlines(&self.setup.settings, Instant::now()),
        )
    }

    pub(super) fn has_work(&self, state: &State) -> bool {
        !state.ingests.is_empty() || !matches!(self.step(state), Step::Wait)
    }
}

/// Returns when the run has ended and all its work has been submitted.
pub fn submit(run: &Run, reporter: &Sender<Dispatch>) -> Result<(), Fault> {
    let mut submitter = Submitter {
        run,
        engine: None,
        reporter,
    };
    let mut state = run.state.lock();
    while !state.abandoned {
        run.expire(&mut state, Instant::now());
        if run.notice_loss(&mut state) && state.is_due_to_move() {
            // The reporter has yet to hear of the old device's batches.
            match state.batches_in_flight {
                0 => run.move_site(&mut state, &mut submitter.engine)?,
                _ => _ = run.work.wait_for(&mut state, TICK),
            }
        } else if state.batches_in_flight < BATCHES_IN_FLIGHT && run.has_work(&state) {
            state.batches_in_flight += 1;
            match run.step(&state) {
                Step::Rig(formats) => {
                    let notices = match submitter.rig(&mut state, formats) {
                        Ok(rig) => vec![Notice::Rigged(rig)],
                        Err(_) if run.notice_loss(&mut state) => Vec::new(),
                        Err(fault) => return Err(fault),
                    };
                    let _ = reporter.send(Dispatch {
                        notices,
                        ..Dispatch::default()
                    });
                }
                Step::Wait | Step::Take(_) => submitter.send_batch(&mut state)?,
            }
            run.progress(&mut state);
        } else if state.ending.is_some() && state.ingests.is_empty() && state.lineup.is_drained() {
            break;
        } else {
            submitter.wait(&mut state);
        }
    }
    Ok(())
}

pub fn new_engine(
    Setup {
        device, settings, ..
    }: &Setup,
) -> anyhow::Result<Box<dyn Executor>> {
    Ok(vk_shaders::VulkanBackend {
        device: device.get().vulkan(),
    }
    .executor(settings.scaler.into(), settings.profile)?)
}

impl Submitter<'_> {
    fn engine(&mut self) -> anyhow::Result<&mut Box<dyn Executor>> {
        let engine = self
            .engine
            .take()
            .map_or_else(|| new_engine(&self.run.setup), Ok)?;
        Ok(self.engine.insert(engine))
    }

    fn rig(
        &mut self,
        state: &mut MutexGuard<State>,
        formats: [Arc<Format>; 2],
    ) -> Result<Arc<Rig>, Fault> {
        let (run, last) = (self.run, state.lineup.rig.clone());
        let rig = Arc::new(MutexGuard::unlocked(state, || {
            Rig::new(&run.setup, formats, last.as_deref())
        })?);
        if last.is_none_or(|last| !Arc::ptr_eq(&last.plan, &rig.plan)) {
            let costs = MutexGuard::unlocked(state, || {
                self.engine()
                    .blame(Cause::Device)?
                    .load(0, &rig.plan)
                    .blame(Cause::Format)
            })?;
            let batch_size = state
                .limits
                .fit_batches(&rig.plan, costs, rig.conditions.sources);
            MutexGuard::unlocked(state, || {
                known_answers::check(
                    &run.setup.device.get().vulkan(),
                    &run.setup.recipe.features,
                    rig.conditions.sources,
                    rig.plan.format,
                )?;
                anyhow::Ok(self.engine()?.reserve(0, batch_size)?)
            })
            .blame(Cause::Device)?;
            state.upstream.rigged_at = Some(Instant::now());
        }
        state.lineup.rig = Some(rig.clone());
        Ok(rig)
    }

    fn send_batch(&mut self, state: &mut MutexGuard<State>) -> Result<(), Fault> {
        let (Ingests { frames, sightings }, batch_size) =
            (state.ingests.take(), state.limits.batch_size);
        let mut batch = Batch {
            ingests: frames,
            track: 0,
            pairs: Vec::with_capacity(batch_size),
        };
        let mut dispatch = Dispatch {
            work: None,
            sightings,
            notices: Vec::with_capacity(batch_size),
        };
        let deadlines = state
            .upstream
            .deadlines(&self.run.setup.settings, Instant::now());
        while let Step::Take(fate) = state.lineup.step(deadlines)
            && (batch.pairs.len() < batch_size || !matches!(fate, Fate::Scored | Fate::Totalled))
        {
            let taken = state.lineup.take(fate);
            let (notice, pair) = taken.ok_or_else(|| {
                Fault::new(Cause::Device, "internal error: a queued frame is missing")
            })?;
            dispatch.notices.push(notice);
            batch.pairs.extend(pair);
        }
        MutexGuard::unlocked(state, || {
            if !batch.ingests.is_empty() || !batch.pairs.is_empty() {
                dispatch.work = match self
                    .engine()
                    .and_then(|engine| Ok(engine.submit(batch)?))
                    .blame(Cause::Device)
                {
                    Err(fault) if !self.run.notice_loss(&mut self.run.state.lock()) => {
                        return Err(fault);
                    }
                    submitted => Some(submitted),
                };
            }
            // A reporter that has gone has abandoned the run.
            let _ = self.reporter.send(dispatch);
            Ok(())
        })
    }

    /// Ends the run if it is waiting for a pad that nothing is linked to.
    fn wait(&self, state: &mut MutexGuard<State>) {
        let run = self.run;
        if state.upstream.any_live() {
            run.work.wait_for(state, TICK);
            return;
        }
        run.work.wait_for(state, LINK_TIMEOUT);
        let is_overdue = |side: &Side| {
            state.ends[*side as usize].is_none()
                && state.ends[side.other() as usize].is_some_and(|end| end.elapsed() > LINK_TIMEOUT)
        };
        let Some(side) = Side::BOTH.into_iter().find(is_overdue) else {
            return;
        };
        let is_linked = MutexGuard::unlocked(state, || {
            run.setup.element.imp().sinks[side as usize].is_linked()
        });
        // An application may unlink a branch as soon as it has ended.
        if !is_linked && state.ends[side as usize].is_none() {
            let text = format!("no frames were paired: {} is not linked", pad_name(side));
            MutexGuard::unlocked(state, || run.fail(Fault::new(Cause::Pairing, text)));
        }
    }
}
