//! What a session's threads share: the scheduler behind its lock, and the device.
//!
//! Locks are taken in this order: a track's intake, `state`, a track's activity. `reports` is held alone.
//! None is held while events are handled, and `state` is not held while the device works.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex, MutexGuard};
use vmafcompare_core::backend::{Backend, FrameStore};
use vmafcompare_core::session::{Activity, Phase, Scheduler, TrackReporter};
use vmafcompare_core::{PerTrack, Tracks};

use super::Environment;
use crate::{Config, Device, EndReason, Error, Summary, Track};

/// Where a session keeps its frames. One that outlasts its device gets another.
pub struct DeviceContext {
    pub device: Device,
    pub backend: Arc<dyn Backend>,
    pub store: Box<dyn FrameStore>,
}

pub struct State {
    pub scheduler: Scheduler,
    /// It is made for the first frame, which may still decide the device.
    pub context: Option<Arc<DeviceContext>>,
}

/// What has been reported so far.
pub struct Reports {
    /// By the number of the distorted track.
    pub tracks: Vec<TrackReporter>,
    /// Why the session ended, once its summaries have been made.
    pub reason: Option<EndReason>,
}

/// It has cache lines of its own, since a track's thread writes it several times a frame.
#[derive(Default)]
#[repr(align(128))]
pub struct ActivityCell(pub Mutex<Activity>);

pub struct Shared {
    pub config: Config,
    pub tracks: Tracks,
    pub environment: Box<dyn Environment>,
    pub state: Mutex<State>,
    /// Wakes the submitter.
    pub work: Condvar,
    /// Wakes the tracks' threads.
    pub room: Condvar,
    /// These are apart from `state`, which all threads contend for.
    pub activities: PerTrack<ActivityCell>,
    pub reports: Mutex<Reports>,
}

impl Reports {
    pub fn summaries(&self) -> Vec<Summary> {
        self.tracks
            .iter()
            .map(|of| of.summary(self.reason))
            .collect()
    }
}

impl DeviceContext {
    pub fn new(device: Device, config: &Config) -> Arc<Self> {
        let backend = device.backend();
        log::info!("scoring on {}", backend.name());
        let store = backend.store(config.settings.max_memory);
        Arc::new(Self {
            device,
            backend,
            store,
        })
    }
}

impl Shared {
    pub fn new(config: Config, tracks: Tracks, environment: Box<dyn Environment>) -> Self {
        let reporter = |track| TrackReporter::new(tracks, track, &config.settings, &config.alarms);
        Self {
            state: Mutex::new(State {
                scheduler: Scheduler::new(&config.settings, tracks),
                context: None,
            }),
            reports: Mutex::new(Reports {
                tracks: (0..tracks.distorted).map(reporter).collect(),
                reason: None,
            }),
            work: Condvar::new(),
            room: Condvar::new(),
            activities: PerTrack::new(tracks),
            config,
            tracks,
            environment,
        }
    }

    /// Takes over what outlives the `last` session. No other thread has this one yet.
    pub fn follow(&self, last: &Self) {
        last.ask(|last| self.state.lock().scheduler.follow(last));
        let last_reports = last.reports.lock();
        for (ours, last) in self
            .reports
            .lock()
            .tracks
            .iter_mut()
            .zip(&last_reports.tracks)
        {
            ours.follow(last);
        }
    }

    /// Reads the scheduler.
    pub fn ask<T>(&self, question: impl FnOnce(&Scheduler) -> T) -> T {
        question(&self.state.lock().scheduler)
    }

    /// Changes the scheduler, and wakes whoever may have something to do then.
    pub fn update<T>(&self, change: impl FnOnce(&mut Scheduler, Instant) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state.scheduler, Instant::now());
        self.wake(&mut state.scheduler);
        result
    }

    pub fn wake(&self, scheduler: &mut Scheduler) {
        if scheduler.is_past_range() && !self.environment.passes_frames_on() {
            scheduler.end(EndReason::Eos, Instant::now());
        }
        let is_ending = scheduler.phase() != Phase::Running;
        // Waking a thread costs more than the rest of a frame's way in, and the submitter could only go back to sleep.
        if is_ending || scheduler.can_submit() {
            self.work.notify_all();
        }
        // Frames that were discarded have made room, which the device's work does not announce.
        if is_ending || scheduler.is_idle() {
            self.room.notify_all();
        }
    }

    pub fn fail(&self, error: Error) {
        self.update(|scheduler, now| scheduler.fail(error, now));
    }

    pub fn context<'a>(&self, state: &'a mut State) -> &'a Arc<DeviceContext> {
        let open = || DeviceContext::new(self.environment.device(), &self.config);
        state.context.get_or_insert_with(open)
    }

    /// Returns whether the session has lost its device and goes on without it.
    pub fn notice_loss(&self, state: &mut State) -> bool {
        if !state.scheduler.has_outage()
            && let Some(context) = &state.context
            && let Err(cause) = context.backend.check_loss()
        {
            state.scheduler.lose_device(cause.into(), Instant::now());
            self.work.notify_all();
        }
        state.scheduler.has_outage()
    }

    /// Gives nothing for a loss or a failure of the device that the session outlasts.
    pub fn unless_outlasted<T>(
        &self,
        result: Result<T, impl Into<Error>>,
    ) -> Result<Option<T>, Error> {
        let error = match result {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error.into(),
        };
        let mut state = self.state.lock();
        if !self.notice_loss(&mut state) {
            (state.scheduler).outlast_device_failure(error, Instant::now())?;
            self.work.notify_all();
        }
        Ok(None)
    }

    /// Counts a frame that has come. For a track's first, `state` is let go while the sources are asked.
    pub fn offer(&self, state: &mut MutexGuard<State>, track: Track) {
        if state.scheduler.offer(track) {
            MutexGuard::unlocked(state, || self.ask_latencies());
        }
    }

    /// Asks every source whether it is live. An encoder on the way knows its latency only once it has started.
    pub fn ask_latencies(&self) {
        for track in self.tracks.iter() {
            if let Some(latency) = self.environment.latency(track) {
                self.state.lock().scheduler.set_latency(track, latency);
            }
        }
        self.work.notify_all();
    }

    /// Turns an error or a panic into the session's error. What has not been submitted by then never will be.
    pub fn guard(&self, work: impl FnOnce() -> Result<(), Error>) {
        if let Err(error) = without_panic(work) {
            self.update(|scheduler, now| {
                scheduler.fail(error, now);
                scheduler.abandon();
            });
        }
    }
}

/// Turns a panic into an error.
pub fn without_panic<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let panicked = |_| Error::Internal("a panic, whose message is on standard error");
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(panicked)?
}
