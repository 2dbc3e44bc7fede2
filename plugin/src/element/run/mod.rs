//! One run: from a start or a flush to its summary.
//!
//! The sinks' threads queue frames here. A submitter sends whatever has gathered to the device
//! as a batch, and a reporter collects the batches and tells the user.

mod admission;
mod advice;
mod intake;
mod known_answers;
mod lineup;
mod monitor;
mod publisher;
mod reconcile;
mod recovery;
mod reporter;
mod rig;
mod scribe;
mod shelf;
mod submitter;
mod upstream;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Context;
use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::{Condvar, Mutex};
use vk_shaders::VulkanBackend;
use vk_shaders::gpu::Device;
use vmafcompare_core::Side;
use vmafcompare_core::backend::{Backend, Counter, Source};
use vmafcompare_core::backend::{FrameStore, StoredFrame};

use super::fault::{Blame, Cause, Fault};
use super::settings::{Pairing, Settings};
use crate::memory::DeviceSlot;
use crate::report::{Log, Reason, RunStats};
use crate::scoring::{AlarmRule, MetricSet};
use admission::{Admission, Limits};
pub use intake::{Admitted, Read};
use lineup::Lineup;
pub use reconcile::{Format, ScoringSize};
use recovery::Outage;
use shelf::Sighting;
pub use shelf::{Arrival, Pixels};
use upstream::{Latency, OVERLOAD, Upstream};

/// What all of a session's runs share.
pub struct Setup {
    pub element: super::VmafCompare,
    pub settings: Settings,
    pub size: ScoringSize,
    pub recipe: Arc<MetricSet>,
    pub device: DeviceSlot,
    pub playing: AtomicBool,
    /// They may change at any time.
    pub alarms: Mutex<Arc<[AlarmRule]>>,
}

/// Frames on their way into the store.
#[derive(Default)]
struct Ingests {
    frames: Vec<(Source, StoredFrame)>,
    /// One for each of them.
    sightings: Vec<(Side, Sighting)>,
}

impl Ingests {
    fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    /// Leaves room for as many again, so that the sinks' threads need not allocate.
    fn take(&mut self) -> Self {
        let room = self.frames.len();
        std::mem::replace(
            self,
            Self {
                frames: Vec::with_capacity(room),
                sightings: Vec::with_capacity(room),
            },
        )
    }
}

/// Where a run keeps its frames. A live run that loses its device moves to another.
pub struct Site {
    pub device: Arc<Device>,
    store: Box<dyn FrameStore>,
    frames: [Counter; 2],
    /// Each source that has a landing buffer holds a clone, so the count says how many there are.
    landings: [Arc<()>; 2],
}

impl Site {
    fn held(&self) -> [usize; 2] {
        self.frames.each_ref().map(Counter::count)
    }

    fn new(device: Arc<Device>, settings: &Settings) -> Arc<Self> {
        Arc::new(Self {
            store: VulkanBackend {
                device: device.clone(),
            }
            .store(settings.max_memory),
            frames: Default::default(),
            device,
            landings: Default::default(),
        })
    }
}

struct State {
    /// Made for the first frame, which may still decide the device.
    site: Option<Arc<Site>>,
    /// The site's device is lost, and no frame is read.
    outage: Option<Outage>,
    lineup: Lineup,
    limits: Limits,
    upstream: Upstream,
    /// Frames that each side has offered, skipped ones included.
    offered: [u64; 2],
    ingests: Ingests,
    /// Also counts a rig that is being built.
    batches_in_flight: usize,
    /// When each stream ended.
    ends: [Option<Instant>; 2],
    /// Set once. From then on nothing is admitted, and what is queued is scored.
    ending: Option<Reason>,
    /// What is queued cannot be scored after all.
    abandoned: bool,
    /// The first thing that went wrong.
    fault: Option<Fault>,
    /// The distorted stream's EOS, which leaves after the summary.
    eos: Option<gst::Event>,
    /// The summary has been posted, with this reason.
    finished: Option<Reason>,
}

pub struct Run {
    pub setup: Arc<Setup>,
    pub tally: Arc<Mutex<RunStats>>,
    /// Apart from `state`, which four threads contend for. So is `live`.
    admission: Admission,
    /// Each side's source says that it is live.
    live: [AtomicBool; 2],
    state: Mutex<State>,
    /// Wakes the submitter.
    work: Condvar,
    /// Wakes the sinks' threads.
    room: Condvar,
    reporter: Mutex<Option<JoinHandle<()>>>,
}

impl Run {
    pub fn start(setup: &Arc<Setup>, log: Option<Log>) -> Result<Arc<Self>, Fault> {
        let state = State {
            site: None,
            outage: None,
            lineup: Lineup::new(&setup.settings),
            limits: Limits::new(setup.settings.pairing == Pairing::Content),
            upstream: Upstream::default(),
            offered: [0; 2],
            ingests: Ingests::default(),
            batches_in_flight: 0,
            ends: [None; 2],
            ending: None,
            abandoned: false,
            fault: None,
            eos: None,
            finished: None,
        };
        let run = Arc::new(Self {
            setup: setup.clone(),
            tally: Arc::default(),
            admission: Admission::default(),
            live: Default::default(),
            state: Mutex::new(state),
            work: Condvar::new(),
            room: Condvar::new(),
            reporter: Mutex::default(),
        });
        let shared = run.clone();
        let reporter = thread::Builder::new()
            .name("vmaf-report".into())
            .spawn(move || reporter::report(&shared, log));
        *run.reporter.lock() = Some(
            reporter
                .context("cannot start a thread")
                .blame(Cause::Device)?,
        );
        Ok(run)
    }

    fn site(&self, state: &mut State) -> Arc<Site> {
        state
            .site
            .get_or_insert_with(|| {
                Site::new(self.setup.device.get().vulkan(), &self.setup.settings)
            })
            .clone()
    }

    /// Asks both sources whether they are live. An encoder on the way knows its latency only once it has started.
    pub fn ask_upstream(&self) {
        let answers = self.setup.element.imp().sinks.each_ref().map(Latency::of);
        let mut state = self.state.lock();
        for (side, latency) in Side::BOTH
            .into_iter()
            .filter_map(|side| Some((side, answers[side as usize]?)))
        {
            state.upstream.latencies[side as usize] = latency;
            state.lineup.pairer.set_live(side, latency.live);
            self.live[side as usize].store(latency.live, Ordering::Relaxed);
        }
        self.note_playing(&mut state);
    }

    fn note_playing(&self, state: &mut State) {
        let since = state.upstream.playing_since.unwrap_or_else(Instant::now);
        state.upstream.playing_since = self.setup.playing.load(Ordering::Relaxed).then_some(since);
    }

    /// The longest that a live distorted buffer may have to wait for its scores. None if it is not live.
    pub fn longest_hold(&self) -> Option<Duration> {
        let upstream = self.state.lock().upstream;
        upstream
            .is_live(Side::Distorted)
            .then(|| upstream.timeout(Side::Distorted, &self.setup.settings) + OVERLOAD)
    }

    /// Keeps `event` to send after the summary, or gives it back if that has been posted.
    pub fn end_of_stream(&self, side: Side, event: Option<gst::Event>) -> Option<gst::Event> {
        let mut state = self.state.lock();
        if state.finished.is_some() {
            return event;
        }
        state.eos = state.eos.take().or(event);
        state.ends[side as usize] = Some(Instant::now());
        if !state.abandoned {
            state.lineup.end(side);
        }
        self.progress(&mut state);
        None
    }

    /// After the lineup has changed.
    fn progress(&self, state: &mut State) {
        // With nothing downstream, nobody wants the frames after the last pair.
        let is_sink = || !self.setup.element.imp().src.is_linked();
        if state.lineup.is_complete() || state.lineup.is_past_range() && is_sink() {
            self.end(state, Reason::Eos);
        }
        // Waking a thread costs more than the rest of a frame's way in, and the submitter could only go back to sleep.
        if state.batches_in_flight < submitter::BATCHES_IN_FLIGHT {
            self.work.notify_all();
        }
        // Frames that were discarded have made room, which the device's work does not announce.
        if state.batches_in_flight == 0 {
            self.room.notify_all();
        }
    }

    /// Gives up on whatever a live run has waited too long for.
    fn expire(&self, state: &mut State, now: Instant) {
        self.note_playing(state);
        let upstream = state.upstream;
        let cut_off = |side| upstream.cut_off(upstream.timeout(side, &self.setup.settings), now);
        if state.ending.is_some() || !upstream.any_live() {
            return;
        }
        // A file as the reference just waits, but nothing may hold up the distorted stream.
        for side in Side::BOTH
            .into_iter()
            .filter(|&side| side == Side::Distorted || upstream.is_live(side))
        {
            cut_off(side)
                .into_iter()
                .for_each(|time| state.lineup.expire(side, time));
        }
        // The last pairs are skipped first, if the reference still owes their look-ahead.
        let is_overdue = state.ends[Side::Distorted as usize]
            .zip(cut_off(Side::Distorted))
            .is_some_and(|(end, cut_off)| end < cut_off);
        if is_overdue && state.lineup.oldest_distorted().is_none() {
            self.end(state, Reason::Eos);
        }
    }

    fn end(&self, state: &mut State, reason: Reason) {
        if state.ending.is_none() {
            state.ending = Some(reason);
            state.lineup.cut_short();
            self.work.notify_all();
            self.room.notify_all();
        }
    }

    pub fn interrupt(&self, reason: Reason) {
        self.end(&mut self.state.lock(), reason);
    }

    /// Ends the run. The error is posted after the summary of what was scored.
    pub fn fail(&self, fault: Fault) {
        let mut state = self.state.lock();
        state.fault.get_or_insert(fault);
        self.end(&mut state, Reason::Error);
    }

    pub fn discard_eos(&self) {
        self.state.lock().eos = None;
    }

    pub fn is_finished(&self) -> bool {
        self.state.lock().finished.is_some()
    }

    pub fn wait_until_finished(&self) -> Reason {
        let mut state = self.state.lock();
        loop {
            match state.finished {
                Some(reason) => return reason,
                None => self.room.wait(&mut state),
            }
        }
    }

    /// For a run that has ended.
    pub fn join(&self) {
        let reporter = self.reporter.lock().take();
        if let Some(reporter) = reporter {
            let _ = reporter.join();
        }
    }
}
