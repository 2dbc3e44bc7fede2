//! Everything that exists from PAUSED until READY: the setup, both sinks, and one run after another.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::Context;
use gst::ClockTime;
use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::{Condvar, Mutex, MutexGuard};
use vk_shaders::gpu::DeviceChoice;
use vmafcompare_core::Side;

use super::fault::{Blame, Cause, Fault};
use super::outlet::Outlet;
use super::run::{Run, Setup};
use super::settings::{Pairing, Settings};
use super::sink::Sink;
use crate::memory::{Description, DeviceSlot};
use crate::report::{LogFile, Reason};
use crate::scoring::{MetricSet, parse_alarms};

/// How long after a seek of ours a side may take to flush.
const SEEK_TIMEOUT: Duration = Duration::from_secs(30);
/// A seek that came by another way, such as an audio sink, flushes one side a moment before the other.
const FLUSH_GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default)]
struct Flow {
    flushing: bool,
    /// A flush is expected by then. What arrives before it is old, and has to wait.
    flush_due: Option<Instant>,
    last_flush: Option<gst::Seqnum>,
    ended: bool,
    /// The current run has had something from this side.
    contributed: bool,
}

struct Runs {
    current: Arc<Run>,
    /// A flush has ended the current run, and the next frame starts another.
    superseded: bool,
    /// Runs whose threads may still be handing on their EOS.
    retired: Vec<Arc<Run>>,
    flows: [Flow; 2],
    stopped: bool,
}

pub struct Session {
    /// With `attach-meta`, distorted buffers leave through this.
    pub outlet: Option<Outlet>,
    setup: Arc<Setup>,
    log: Option<LogFile>,
    sinks: [Mutex<Sink>; 2],
    runs: Mutex<Runs>,
    flow_changed: Condvar,
}

impl Session {
    pub fn start(element: &super::VmafCompare, settings: Settings) -> Result<Self, Fault> {
        settings.check().blame(Cause::Settings)?;
        let size = settings.size.parse().blame(Cause::Settings)?;
        let alarms = Mutex::new(
            parse_alarms(&settings.alarms)
                .blame(Cause::Settings)?
                .into(),
        );
        let recipe =
            Arc::new(MetricSet::new(&settings.model, &settings.features).blame(Cause::Settings)?);
        let log = settings
            .log_path()
            .map(|path| LogFile::new(&path, settings.log_format))
            .transpose()
            .blame(Cause::Settings)?;
        let choice = DeviceChoice::from(settings.device.as_str());
        let slot = DeviceSlot::open(&choice, &element.imp().sinks, settings.import)
            .with_context(|| format!("no Vulkan device for device={}", settings.device))
            .blame(Cause::Device)?;
        let device = slot.get().vulkan();
        if choice == DeviceChoice::Best && device.adapter.is_software() {
            let name = &device.adapter.name;
            gst::element_warning!(
                element,
                gst::ResourceError::NotFound,
                ("no GPU was found, so {name} does the scoring: exactly, but slowly")
            );
        }
        let sink = |side| Sink::new(side, &device, &settings).map(Mutex::new);
        let sinks = [sink(Side::Reference)?, sink(Side::Distorted)?];

        let outlet = settings
            .attach_meta
            .then(|| Outlet::new(element.imp().src.clone()))
            .transpose()
            .blame(Cause::Device)?;
        let setup = Arc::new(Setup {
            element: element.clone(),
            settings,
            size,
            recipe,
            device: slot,
            playing: false.into(),
            alarms,
        });
        let current = start_run(&setup, log.as_ref(), false)?;
        let runs = Runs {
            current,
            superseded: false,
            retired: Vec::new(),
            flows: Default::default(),
            stopped: false,
        };
        Ok(Self {
            outlet,
            setup,
            log,
            sinks,
            runs: Mutex::new(runs),
            flow_changed: Condvar::new(),
        })
    }

    /// What the sinks accept on the device.
    pub fn caps(&self) -> gst::Caps {
        self.setup.device.caps()
    }

    pub fn answer_allocation(
        &self,
        side: Side,
        query: &mut gst::query::Allocation,
        pad: &gst::Pad,
        downstream: bool,
    ) -> bool {
        self.sink(side).importer.drain();
        let Setup {
            device, settings, ..
        } = &*self.setup;
        super::negotiation::answer_allocation(
            query,
            pad,
            &device.get(),
            settings.import,
            downstream,
        )
    }

    pub fn sink(&self, side: Side) -> MutexGuard<'_, Sink> {
        self.sinks[side as usize].lock()
    }

    pub fn latest_run(&self) -> Arc<Run> {
        self.runs.lock().current.clone()
    }

    pub fn set_playing(&self, playing: bool) {
        self.setup.playing.store(playing, Ordering::Relaxed);
    }

    /// A setting that cannot be read is an error on the bus, and the alarms stay as they are.
    pub fn set_alarms(&self, text: &str) {
        match parse_alarms(text).blame(Cause::Settings) {
            Ok(rules) => *self.setup.alarms.lock() = rules.into(),
            Err(fault) => fault.post(&self.setup.element),
        }
    }

    /// What `attach-meta` adds to a live distorted stream's latency.
    pub fn added_latency(&self) -> Option<Duration> {
        let run = self.outlet.as_ref().map(|_| self.latest_run())?;
        run.ask_upstream();
        run.longest_hold()
    }

    /// How many distorted buffers with these caps `attach-meta` may have to hold before one can leave.
    pub fn buffers_awaiting_scores(&self, caps: &gst::Caps) -> u32 {
        /// A frame, and those that pairing and motion look ahead to.
        const WITHOUT_DELAY: u32 = 3;
        let settings = &self.setup.settings;
        let search = (settings.pairing == Pairing::Content).then(|| settings.longest_wait());
        let duration = Description::new(caps)
            .ok()
            .and_then(|description| description.frame_duration());
        let delayed = self
            .added_latency()
            .or(search)
            .zip(duration)
            .map(|(wait, duration)| wait.as_secs_f64() * 1e9 / duration.max(1) as f64);
        if settings.attach_meta {
            WITHOUT_DELAY.saturating_add(delayed.unwrap_or(0.0).ceil() as u32)
        } else {
            0
        }
    }

    /// Waits until it is clear which run `side` feeds.
    fn settle(&self, runs: &mut MutexGuard<Runs>, side: Side) -> Result<(), gst::FlowError> {
        loop {
            let (ours, other) = (runs.flows[side as usize], runs.flows[side.other() as usize]);
            if runs.stopped || ours.flushing {
                return Err(gst::FlowError::Flushing);
            }
            // Whether the other side's EOS still holds also depends on its flush.
            let due = ours.flush_due.max(other.flush_due.filter(|_| other.ended));
            if let Some(due) = due.filter(|&due| due > Instant::now()) {
                self.flow_changed.wait_until(runs, due);
            } else if runs.superseded && !runs.current.is_finished() {
                // Its summary comes before the next run's messages, and its log is closed first.
                let last = runs.current.clone();
                MutexGuard::unlocked(runs, || last.wait_until_finished());
            } else {
                return Ok(());
            }
        }
    }

    /// The run that `side` feeds now.
    fn run_for(&self, side: Side) -> Result<Arc<Run>, gst::FlowError> {
        let mut runs = self.runs.lock();
        self.settle(&mut runs, side)?;
        if runs.superseded {
            let keep_log = runs.current.tally.lock().frames > 0;
            let next = start_run(&self.setup, self.log.as_ref(), keep_log).map_err(|fault| {
                MutexGuard::unlocked(&mut runs, || fault.post(&self.setup.element));
                gst::FlowError::Error
            })?;
            // A side that has ended and was not flushed has nothing more to give.
            if runs.flows[side.other() as usize].ended {
                next.end_of_stream(side.other(), None);
                runs.flows[side.other() as usize].contributed = true;
            }
            let last = std::mem::replace(&mut runs.current, next);
            runs.retired.push(last);
            runs.superseded = false;
        }
        runs.flows[side as usize].contributed = true;
        Ok(runs.current.clone())
    }

    /// Has the buffer scored, and passes a distorted one on.
    pub fn chain(
        &self,
        side: Side,
        buffer: gst::Buffer,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        self.setup.device.settle(&buffer);
        loop {
            let run = self.run_for(side)?;
            let _active = run.enter(side);
            let outlet = self.outlet.as_ref().filter(|_| side == Side::Distorted);
            let (claim, receipt) = outlet.map(Outlet::claim).unzip();
            let offered = self.sink(side).offer(&run, &buffer, claim);
            let src = &self.setup.element.imp().src;
            match offered {
                Ok(true) => {
                    return match outlet.zip(receipt) {
                        Some((outlet, receipt)) => outlet.hold(buffer, receipt, run.longest_hold()),
                        None if side == Side::Distorted && src.is_linked() => src.push(buffer),
                        None => Ok(gst::FlowSuccess::Ok),
                    };
                }
                Ok(false) => {}
                Err(fault) => run.fail(fault),
            }
            match run.wait_until_finished() {
                // If it was the other side that flushed, this frame belongs to the next run.
                _ if self.has_moved_on(&run) => {}
                Reason::Flush | Reason::Stop => return Err(gst::FlowError::Flushing),
                Reason::Eos => return Err(gst::FlowError::Eos),
                Reason::Error => return Err(gst::FlowError::Error),
            }
        }
    }

    fn has_moved_on(&self, run: &Arc<Run>) -> bool {
        let runs = self.runs.lock();
        runs.superseded || !Arc::ptr_eq(&runs.current, run)
    }

    /// Returns false, with an error on the bus, if pictures like these cannot be scored.
    pub fn set_caps(&self, side: Side, caps: &gst::CapsRef) -> bool {
        self.sink(side).drain();
        match Description::new(caps)
            .context(super::pad_name(side))
            .blame(Cause::Format)
        {
            Ok(description) => self.sink(side).caps = Some(description),
            Err(fault) => {
                if let Ok(run) = self.run_for(side) {
                    run.fail(fault);
                    run.wait_until_finished();
                }
                return false;
            }
        }
        true
    }

    pub fn set_segment(&self, side: Side, segment: &gst::Segment) {
        self.sink(side).segment = segment.downcast_ref::<ClockTime>().cloned();
    }

    /// The run sends `event` on after its summary. It comes back here if that has been posted already.
    pub fn end_of_stream(&self, side: Side, event: Option<gst::Event>) -> Option<gst::Event> {
        let run = self.run_for(side).ok()?;
        self.runs.lock().flows[side as usize].ended = true;
        run.end_of_stream(side, event)
    }

    /// A new stream after an EOS starts a new run, as a flush does.
    pub fn stream_start(&self, side: Side) {
        if self.runs.lock().flows[side as usize].ended {
            self.latest_run().wait_until_finished();
            self.flush_start(side, None);
            self.flush_stop(side);
        }
    }

    pub fn expect_flush(&self, side: Side, expected: bool) {
        self.runs.lock().flows[side as usize].flush_due =
            expected.then(|| Instant::now() + SEEK_TIMEOUT);
        self.flow_changed.notify_all();
    }

    /// Whether the seek with this number has reached either side already.
    pub fn has_flushed_for(&self, seek: gst::Seqnum) -> bool {
        self.runs
            .lock()
            .flows
            .iter()
            .any(|flow| flow.last_flush == Some(seek))
    }

    /// Ends the run, unless it has nothing from before the flush: a seek flushes both sides, one after the other.
    pub fn flush_start(&self, side: Side, seek: Option<gst::Seqnum>) {
        let mut runs = self.runs.lock();
        let flushed = Flow {
            flushing: true,
            last_flush: seek,
            ..Flow::default()
        };
        let ours = std::mem::replace(&mut runs.flows[side as usize], flushed);
        if side == Side::Distorted {
            runs.current.discard_eos();
        }
        let other = &mut runs.flows[side.other() as usize];
        let other_is_old = other.contributed && (seek.is_none() || other.last_flush != seek);
        if ours.contributed || other_is_old && other.flush_due.is_some() {
            if other_is_old {
                other.flush_due = other.flush_due.max(Some(Instant::now() + FLUSH_GRACE));
            }
            other.contributed = false;
            runs.superseded = true;
            runs.current.interrupt(Reason::Flush);
        }
        self.flow_changed.notify_all();
    }

    pub fn flush_stop(&self, side: Side) {
        if !self.runs.lock().flows[side as usize].flushing {
            self.flush_start(side, None);
        }
        if side == Side::Distorted {
            // An old EOS must not overtake the flush.
            self.join_ended_runs();
        }
        self.sink(side).drain();
        self.runs.lock().flows[side as usize].flushing = false;
    }

    /// Wakes the streaming threads. What has been queued is still scored and reported.
    pub fn interrupt(&self) {
        let mut runs = self.runs.lock();
        runs.stopped = true;
        self.outlet.iter().for_each(Outlet::flush_start);
        runs.current.discard_eos();
        runs.current.interrupt(Reason::Stop);
        self.flow_changed.notify_all();
    }

    pub fn join_ended_runs(&self) {
        let mut runs = self.runs.lock();
        let current = (runs.superseded || runs.stopped).then(|| runs.current.clone());
        let retired = std::mem::take(&mut runs.retired);
        drop(runs);
        retired
            .into_iter()
            .chain(current)
            .for_each(|run| run.join());
    }
}

fn start_run(
    setup: &Arc<Setup>,
    log: Option<&LogFile>,
    keep_earlier_log: bool,
) -> Result<Arc<Run>, Fault> {
    let log = log
        .map(|log| log.open(keep_earlier_log))
        .transpose()
        .blame(Cause::Log)?;
    Run::start(setup, log)
}
