//! One run: from a start or a flush to its summary.
//!
//! The sinks' threads queue frames here. A submitter sends whatever has gathered to the device
//! as a batch, and a reporter collects the batches and tells the user.

mod admission;
mod reporter;
mod rig;
mod submitter;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use anyhow::Context;
use gst::prelude::*;
use parking_lot::{Condvar, Mutex};
use vk_shaders::engine::{Frame, Side};
use vk_shaders::frame::{Shape, Source};
use vk_shaders::gpu::Device;

use super::fault::{Blame, Cause, Fault};
use super::pad_name;
use super::settings::Settings;
use crate::memory::{Delivery, Imported};
use crate::pairing::{Pairer, Timing};
use crate::report::{Conditions, Counts, FrameTimes, Log, Reason, Tally, messages};
use crate::scoring::Recipe;
use admission::{Admission, STALL, Verdict};
use rig::Rig;

/// What all of a session's runs share.
pub struct Setup {
    pub element: super::VmafCompare,
    pub settings: Settings,
    pub recipe: Arc<Recipe>,
    pub device: Arc<Device>,
    pub playing: AtomicBool,
}

pub enum Admitted {
    /// The place in the store that the picture is to go to.
    Frame(Frame),
    /// Nothing can be paired with it. It has been counted.
    Surplus,
    Ended,
}

struct State {
    rig: Option<Arc<Rig>>,
    admission: Admission,
    pairer: Pairer<(Frame, FrameTimes)>,
    ingests: Vec<(Source, Frame)>,
    batches_in_flight: usize,
    host_copies: u64,
    /// Set once. From then on nothing is admitted, and what is queued is scored.
    ending: Option<Reason>,
    /// The first thing that went wrong.
    fault: Option<Fault>,
    /// The distorted stream's EOS, which leaves after the summary.
    eos: Option<gst::Event>,
    /// The summary has been posted, with this reason.
    finished: Option<Reason>,
}

pub struct Run {
    pub setup: Arc<Setup>,
    pub tally: Arc<Mutex<Tally>>,
    state: Mutex<State>,
    /// Wakes the submitter, and the reporter before there is a rig.
    work: Condvar,
    /// Wakes the sinks' threads.
    room: Condvar,
    /// Held while the rig is built, which compiles kernels, and while a setup message is posted.
    deliveries: Mutex<[Option<Delivery>; 2]>,
    /// Each source that has a landing buffer holds a clone, so the count says how many there are.
    landings: [Arc<()>; 2],
    reporter: Mutex<Option<JoinHandle<()>>>,
}

/// While this lives, its side is not silent.
pub struct Active<'a>(&'a Run, Side);

impl Drop for Active<'_> {
    fn drop(&mut self) {
        self.0.state.lock().admission.leave(self.1, Instant::now());
    }
}

impl State {
    fn has_work(&self) -> bool {
        !(self.ingests.is_empty() && self.pairer.pairs.is_empty() && self.pairer.references.is_empty())
    }

    fn counts(&self) -> Counts {
        let [ref_unmatched, dist_unmatched] = Side::BOTH.map(|side| self.pairer.census(side).unmatched);
        Counts { ref_unmatched, dist_unmatched, host_copies: self.host_copies, skipped: 0 }
    }
}

impl Run {
    pub fn start(setup: &Arc<Setup>, log: Option<Log>) -> Result<Arc<Self>, Fault> {
        let state = State {
            rig: None,
            admission: Admission::default(),
            pairer: Pairer::new(setup.settings.pairing.into()),
            ingests: Vec::new(),
            batches_in_flight: 0,
            host_copies: 0,
            ending: None,
            fault: None,
            eos: None,
            finished: None,
        };
        let run = Arc::new(Self {
            setup: setup.clone(),
            tally: Arc::default(),
            state: Mutex::new(state),
            work: Condvar::new(),
            room: Condvar::new(),
            deliveries: Mutex::default(),
            landings: Default::default(),
            reporter: Mutex::default(),
        });
        let shared = run.clone();
        let reporter = thread::Builder::new().name("vmaf-report".into()).spawn(move || reporter::report(&shared, log));
        *run.reporter.lock() = Some(reporter.context("cannot start a thread").blame(Cause::Device)?);
        Ok(run)
    }

    pub fn enter(&self, side: Side) -> Active<'_> {
        self.state.lock().admission.enter(side, Instant::now());
        Active(self, side)
    }

    /// The rig, built for `shape` if this is the first picture. None if the run has ended without one.
    fn rig(&self, side: Side, shape: Shape) -> Result<Option<Arc<Rig>>, Fault> {
        let known = || {
            let state = self.state.lock();
            (state.rig.is_some() || state.ending.is_some()).then(|| state.rig.clone())
        };
        if let Some(rig) = known() {
            return Ok(rig);
        }
        let _building = self.deliveries.lock();
        if let Some(rig) = known() {
            return Ok(rig);
        }
        let rig = Arc::new(Rig::new(&self.setup, side, shape)?);
        let mut state = self.state.lock();
        state.rig = state.ending.is_none().then_some(rig);
        self.work.notify_all();
        Ok(state.rig.clone())
    }

    /// Blocks until the store has room for a picture from `side`.
    pub fn admit(&self, side: Side, shape: Shape, timing: Timing) -> Result<Admitted, Fault> {
        let Some(rig) = self.rig(side, shape)? else { return Ok(Admitted::Ended) };
        let mut state = self.state.lock();
        loop {
            if state.ending.is_some() {
                return Ok(Admitted::Ended);
            }
            if side == Side::Distorted && state.pairer.is_exhausted(Side::Reference) {
                state.pairer.push_surplus(timing);
                return Ok(Admitted::Surplus);
            }
            rig.check(side, shape)?;
            if Arc::strong_count(&self.landings[side as usize]) > rig.limits.batch_size.max(2) {
                self.room.wait(&mut state);
                continue;
            }
            let held = Side::BOTH.map(|side| rig.store.held(side));
            // In a paused pipeline, silence means only that the side has prerolled.
            let paused = !self.setup.playing.load(Ordering::Relaxed) && state.pairer.census(side.other()).received > 0;
            let excused = paused || state.has_work() || state.batches_in_flight > 0;
            match state.admission.judge(side, rig.limits, held, excused, Instant::now()) {
                Verdict::Admit => return rig.store.acquire(side).map(Admitted::Frame).blame(Cause::Device),
                Verdict::Wait(time) => _ = self.room.wait_for(&mut state, time),
                Verdict::Stalled => {
                    let (ahead, behind, frames) = (pad_name(side), pad_name(side.other()), held[side as usize]);
                    let text = format!(
                        "stalled: {frames} frames from {ahead} fill max-memory, and {behind} has sent nothing for {STALL:?}"
                    );
                    return Err(Fault::new(Cause::Pairing, text));
                }
            }
        }
    }

    /// Queues an admitted picture. Returns false if the run has ended meanwhile.
    pub fn deliver(&self, side: Side, imported: Imported, frame: Frame, times: FrameTimes, timing: Timing) -> bool {
        let Imported { mut source, delivery, host_copy } = imported;
        self.announce(side, delivery);
        if source.has_landing() {
            source.keep(self.landings[side as usize].clone());
        }
        let mut state = self.state.lock();
        if state.ending.is_some() {
            return false;
        }
        state.host_copies += u64::from(host_copy);
        state.ingests.push((source, frame.clone()));
        state.pairer.push(side, (frame, times), timing);
        self.progress(&mut state);
        true
    }

    /// Posts the setup message once both routes are known, and again when one changes.
    fn announce(&self, side: Side, delivery: Delivery) {
        let mut deliveries = self.deliveries.lock();
        if deliveries[side as usize].as_ref() == Some(&delivery) {
            return;
        }
        deliveries[side as usize] = Some(delivery);
        let rig = self.state.lock().rig.clone();
        if let ([Some(reference), Some(distorted)], Some(rig)) = (&*deliveries, rig) {
            let conditions = Conditions {
                model: self.setup.settings.model.clone(),
                device: self.setup.device.adapter.name.clone(),
                deliveries: [reference.clone(), distorted.clone()],
                shape: rig.plan.shape,
            };
            self.post(messages::setup(&conditions, &rig.scorer.columns));
            self.tally.lock().conditions = Some(conditions);
        }
    }

    /// Keeps `event` to send after the summary, or gives it back if that has been posted.
    pub fn end_of_stream(&self, side: Side, event: Option<gst::Event>) -> Option<gst::Event> {
        let mut state = self.state.lock();
        if state.finished.is_some() {
            return event;
        }
        state.eos = state.eos.take().or(event);
        state.pairer.end(side);
        self.progress(&mut state);
        None
    }

    /// After the pairer has changed.
    fn progress(&self, state: &mut State) {
        let look_ahead = |index| state.rig.as_ref().map_or(index, |rig| rig.plan.last_reference_needed(index));
        if state.pairer.is_complete(look_ahead) {
            self.end(state, Reason::Eos);
        }
        self.work.notify_all();
        // Frames that were discarded have made room, which the device's work does not announce.
        if state.batches_in_flight == 0 {
            self.room.notify_all();
        }
    }

    fn end(&self, state: &mut State, reason: Reason) {
        if state.ending.is_none() {
            state.ending = Some(reason);
            state.pairer.cut_short();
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

    fn post(&self, structure: gst::Structure) {
        let element = &self.setup.element;
        // This fails only when there is no bus to listen on.
        let _ = element.post_message(gst::message::Element::builder(structure).src(element).build());
    }
}
