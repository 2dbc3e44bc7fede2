//! The thread that does what the scheduler says next: it loads plans, submits batches and reopens the device.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Instant;

use parking_lot::MutexGuard;
use vmafcompare_core::backend::{Backend, BackendError, Executor, Pending};
use vmafcompare_core::format::ProjectionProfiles;
use vmafcompare_core::metrics::Feature;
use vmafcompare_core::self_test;
use vmafcompare_core::session::{
    Action, FrameMeta, Notice, Preparation, Scheduler, ScoringConfig, Work,
};
use vmafcompare_cpu::{CpuBackend, InstructionSet};

use super::share;
use super::shared::{DeviceContext, Shared};
use crate::{Error, PerSide, Track, Warning};

/// What the reporter gets, in order.
pub enum Dispatch {
    Batch(SubmittedBatch),
    Warning(Warning),
}

pub struct SubmittedBatch {
    /// The number of the distorted track that `notices` are for.
    pub track: usize,
    pub submission: Submission,
    pub ingested: Vec<(Track, FrameMeta)>,
    pub notices: Vec<Notice>,
}

pub enum Submission {
    /// There was nothing for the device to do.
    Empty,
    Running(Box<dyn Pending>),
    /// The device is lost, or has failed.
    Failed,
}

struct Submitter<'a> {
    shared: &'a Shared,
    reporter: &'a Sender<Dispatch>,
    /// It is made for the first frame, which may still decide the device.
    executor: Option<Box<dyn Executor>>,
}

/// Holds a device to the CPU's plain kernels.
fn check_kernels(
    backend: &dyn Backend,
    features: &[Feature],
    config: &ScoringConfig,
) -> Result<(), Error> {
    let plain_cpu = || CpuBackend::new(InstructionSet::PLAIN, Some(NonZeroUsize::MIN));
    self_test::check(
        backend,
        plain_cpu,
        features,
        config.setup.format,
        config.converters,
    )
}

/// Returns when the session has ended and all its work has been submitted.
pub fn run(shared: &Shared, reporter: &Sender<Dispatch>) -> Result<(), Error> {
    let mut submitter = Submitter {
        shared,
        reporter,
        executor: None,
    };
    let mut state = shared.state.lock();
    loop {
        shared.notice_loss(&mut state);
        let action = state.scheduler.next_action(Instant::now())?;
        if let Action::Submit(_) = action {
            shared.wake(&mut state.scheduler);
        }
        match action {
            Action::Prepare(what) => MutexGuard::unlocked(&mut state, || submitter.prepare(&what))?,
            Action::Submit(work) => MutexGuard::unlocked(&mut state, || submitter.submit(work))?,
            Action::Recover { warning, reopen } => {
                MutexGuard::unlocked(&mut state, || submitter.recover(warning, reopen))?;
            }
            Action::Wait(time) => {
                shared.work.wait_for(&mut state, time);
                let overdue = state.scheduler.overdue_tracks(Instant::now());
                if !overdue.is_empty() {
                    MutexGuard::unlocked(&mut state, || submitter.check_links(&overdue));
                }
            }
            Action::Stop => return Ok(()),
        }
    }
}

impl Submitter<'_> {
    fn context(&self) -> Arc<DeviceContext> {
        self.shared.context(&mut self.shared.state.lock()).clone()
    }

    fn new_executor(&self, context: &DeviceContext) -> Result<Box<dyn Executor>, BackendError> {
        let settings = &self.shared.config.settings;
        context.backend.executor(settings.scaler, settings.profile)
    }

    fn executor(&mut self) -> Result<&mut dyn Executor, BackendError> {
        let executor = match self.executor.take() {
            Some(executor) => executor,
            None => self.new_executor(&self.context())?,
        };
        Ok(self.executor.insert(executor).as_mut())
    }

    fn send(&self, dispatch: Dispatch) {
        // A reporter that has gone has abandoned the session.
        let _ = self.reporter.send(dispatch);
    }

    fn prepare(&mut self, preparation: &Preparation) -> Result<(), Error> {
        let mut notices = Vec::new();
        if let Some(config) = self.configure(preparation)? {
            notices.push(Notice::Prepared(config.clone()));
            self.shared
                .update(|scheduler, now| scheduler.prepared(config, now));
        }
        self.send(Dispatch::Batch(SubmittedBatch {
            track: preparation.track,
            submission: Submission::Empty,
            ingested: Vec::new(),
            notices,
        }));
        Ok(())
    }

    /// Gives nothing after a failure that the session outlasts.
    fn configure(
        &mut self,
        preparation: &Preparation,
    ) -> Result<Option<Arc<ScoringConfig>>, Error> {
        let shared = self.shared;
        let backend = self.context().backend.clone();
        let Some(profiles) = shared.unless_outlasted(self.profiles(preparation))? else {
            return Ok(None);
        };
        let config = ScoringConfig::new(
            preparation,
            profiles,
            &shared.config.settings,
            &shared.config.metrics,
            backend.kind(),
            backend.name(),
        );
        match config {
            Ok(config) => shared.unless_outlasted(self.load(preparation, config, &*backend)),
            Err(error) => shared
                .update(|scheduler, now| scheduler.outlast_refusal(preparation, error, now))
                .map(|()| None),
        }
    }

    fn profiles(
        &mut self,
        preparation: &Preparation,
    ) -> Result<Option<PerSide<ProjectionProfiles>>, BackendError> {
        let Some((_, frames)) = &preparation.pictures else {
            return Ok(None);
        };
        let executor = self.executor()?;
        Ok(Some(PerSide {
            reference: executor.profiles(&frames.reference)?,
            distorted: executor.profiles(&frames.distorted)?,
        }))
    }

    fn load(
        &mut self,
        preparation: &Preparation,
        config: ScoringConfig,
        backend: &dyn Backend,
    ) -> Result<Arc<ScoringConfig>, Error> {
        let shared = self.shared;
        let metrics = &shared.config.metrics;
        let track = preparation.track;
        let last = preparation.last.as_ref();
        if last.is_none_or(|last| !Arc::ptr_eq(&last.plan, &config.plan)) {
            let executor = self.executor()?;
            let costs = executor
                .load(track, &config.plan)
                .map_err(|error| match error {
                    BackendError::Refused(cause) => Error::Unscorable(cause),
                    other => other.into(),
                })?;
            let batch_size = shared.update(|scheduler, _| scheduler.fit_batches(&config, costs));
            log::info!(
                "track {track} is scored at {}, in batches of {batch_size}",
                config.plan.format
            );
            check_kernels(backend, &metrics.features, &config)?;
            executor.reserve(track, batch_size)?;
        } else if config.converters.scaler || config.converters.ictcp {
            check_kernels(backend, &metrics.features, &config)?;
        }
        Ok(Arc::new(config))
    }

    fn submit(&mut self, work: Work) -> Result<(), Error> {
        let batch = work.batch;
        let track = batch.track;
        let submission = if batch.ingests.is_empty() && batch.pairs.is_empty() {
            Submission::Empty
        } else {
            let submitted = self
                .executor()
                .and_then(|executor| share::submit(executor, batch));
            let pending = self.shared.unless_outlasted(submitted)?;
            pending.map_or(Submission::Failed, Submission::Running)
        };
        self.send(Dispatch::Batch(SubmittedBatch {
            track,
            submission,
            ingested: work.ingested,
            notices: work.notices,
        }));
        Ok(())
    }

    fn recover(&mut self, warning: Option<Warning>, reopen: bool) -> Result<(), Error> {
        self.executor = None;
        if let Some(warning) = warning {
            self.send(Dispatch::Warning(warning));
        }
        if !reopen {
            return Ok(());
        }
        let shared = self.shared;
        match self.reopen() {
            Ok(context) => {
                let is_replaced = context.backend.kind() != self.context().backend.kind();
                if is_replaced {
                    let name = context.backend.name().into();
                    self.send(Dispatch::Warning(Warning::MovedToCpu(name)));
                }
                let mut state = shared.state.lock();
                state.scheduler.device_reopened(Instant::now());
                if is_replaced {
                    state.scheduler.device_replaced();
                }
                let lost = state.context.replace(context);
                shared.room.notify_all();
                // Closing a device takes longer than a live frame can wait.
                drop(state);
                drop(lost);
            }
            Err(cause) => {
                let warning =
                    shared.update(|scheduler, now| scheduler.reopening_failed(cause, now))?;
                if let Some(warning) = warning {
                    self.send(Dispatch::Warning(warning));
                }
            }
        }
        Ok(())
    }

    /// Opens the lost device again, or the CPU in its place, and loads every track's plan there.
    fn reopen(&mut self) -> Result<Arc<DeviceContext>, Error> {
        let config = &self.shared.config;
        let device = self.context().device.clone();
        if self.shared.ask(Scheduler::can_move_to_cpu) {
            device.move_to_cpu()?;
        }
        device.reopen()?;
        let context = DeviceContext::new(device, config);
        let mut executor = self.new_executor(&context)?;
        for scoring in self.shared.ask(Scheduler::configs) {
            check_kernels(&*context.backend, &config.metrics.features, &scoring)?;
            let costs = executor.load(scoring.setup.track, &scoring.plan)?;
            let batch_size = self
                .shared
                .update(|scheduler, _| scheduler.fit_batches(&scoring, costs));
            executor.reserve(scoring.setup.track, batch_size)?;
        }
        self.executor = Some(executor);
        Ok(context)
    }

    /// Ends a session that waits for a track which nothing feeds.
    fn check_links(&self, overdue: &[Track]) {
        for &track in overdue {
            if !self.shared.environment.is_linked(track) {
                self.shared.update(|scheduler, now| {
                    // An application may unlink a branch as soon as it has ended.
                    if scheduler.overdue_tracks(now).contains(&track) {
                        scheduler.fail(Error::NotLinked(track), now);
                    }
                });
            }
        }
    }
}
