//! Everything that exists from PAUSED until READY: the configuration, the device, both sinks and their runs.

use std::sync::Arc;
use std::time::Duration;

use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::Mutex;
use vmafcompare::{Config, EndReason, Error, Event, PerSide, Pushed, Session, Side};

use super::enums::Pairing;
use super::output_queue::OutputQueue;
use super::run::Run;
use super::runs::{NoRun, Runs};
use super::settings::Settings;
use super::sink::{Sink, TaggedOrientation};
use super::{VmafCompare, bus, negotiation, track};
use crate::memory::{Description, DeviceSlot, orientation_in};
use crate::workarounds::stale_orientation::is_turned_upstream;

pub struct Streaming {
    pub runs: Runs,
    /// With `attach-meta`, distorted buffers leave through this.
    pub output: Option<OutputQueue>,
    setup: RunSetup,
    sinks: PerSide<Mutex<Sink>>,
}

/// What every run starts from.
struct RunSetup {
    element: VmafCompare,
    settings: Settings,
    /// Its alarms may change at any time.
    config: Mutex<Config>,
    device: Arc<DeviceSlot>,
}

impl RunSetup {
    fn start_run(&self, keep_earlier_log: bool) -> Result<Run, Error> {
        let settings = &self.settings;
        let mut builder = Session::builder(self.config.lock().clone())
            .playing(false)
            .keep_earlier_logs(keep_earlier_log);
        if let Some(path) = settings.log_location.as_ref().filter(|of| !of.is_empty()) {
            builder = builder.log(0, path, settings.log_format.into());
        }
        Run::start(
            builder,
            &self.element,
            &self.device,
            settings.frame_messages,
        )
    }
}

impl Streaming {
    pub fn start(element: &VmafCompare, settings: Settings) -> Result<Self, Error> {
        let config = settings.config()?;
        let slot = DeviceSlot::open(&settings.device(), &element.imp().sinks, settings.import)?;
        for warning in slot.get().warnings() {
            bus::announce(element, Event::Warning(warning.clone()));
        }
        let src = &element.imp().src;
        let output = settings.attach_meta.then(|| OutputQueue::new(src.clone()));
        let output = output
            .transpose()
            .map_err(|cause| Error::Device(format!("cannot start a thread: {cause}")))?;
        let setup = RunSetup {
            element: element.clone(),
            settings,
            config: Mutex::new(config),
            device: Arc::new(slot),
        };
        Ok(Self {
            runs: Runs::new(setup.start_run(false)?),
            output,
            setup,
            sinks: PerSide::default(),
        })
    }

    /// What the sinks accept on the device.
    pub fn caps(&self) -> gst::Caps {
        self.setup.device.caps()
    }

    /// A bad setting is an error on the bus, and the alarms stay as they are.
    pub fn set_alarms(&self, text: &str) {
        let set = || {
            self.runs.latest().session.set_alarms(text)?;
            self.setup.config.lock().set_alarms(text)?;
            // A seek may have started another run meanwhile.
            self.runs.latest().session.set_alarms(text)
        };
        if let Err(error) = set() {
            bus::announce(&self.setup.element, Event::Error(error));
        }
    }

    /// What `attach-meta` adds to a live distorted stream's latency.
    pub fn added_latency(&self) -> Option<Duration> {
        self.output.as_ref()?;
        let session = &self.runs.latest().session;
        session.update_latencies();
        session.longest_delay(0)
    }

    /// Returns when a sink's producer has all its buffers back.
    pub fn release_buffers(&self, side: Side) {
        self.runs.latest().session.release_buffers(track(side));
    }

    /// `downstream` says whether the query has been to an element that gets the same buffers.
    pub fn answer_allocation(
        &self,
        side: Side,
        query: &mut gst::query::Allocation,
        downstream: bool,
    ) -> bool {
        self.release_buffers(side);
        let setup = &self.setup;
        let pad = &setup.element.imp().sinks[side];
        let device = setup.device.get();
        if !negotiation::answer_allocation(query, pad, &device, setup.settings.import, downstream) {
            return false;
        }
        if side == Side::Distorted
            && self.output.is_some()
            && let Some(caps) = query.get_owned().0
        {
            negotiation::ask_for_buffers(query, self.buffers_awaiting_scores(&caps));
        }
        true
    }

    /// How many distorted buffers with these caps `attach-meta` may have to hold before one can leave.
    fn buffers_awaiting_scores(&self, caps: &gst::Caps) -> u32 {
        /// A frame, and those that pairing and motion look ahead to.
        const WITHOUT_DELAY: u32 = 3;
        let is_search = self.setup.settings.pairing == Pairing::Content;
        let search = is_search.then(|| self.setup.config.lock().longest_wait());
        let duration = Description::new(caps)
            .ok()
            .and_then(|of| of.frame_duration());
        let Some((wait, duration)) = self.added_latency().or(search).zip(duration) else {
            return WITHOUT_DELAY;
        };
        let delayed = wait.as_secs_f64() * 1e9 / duration.max(1) as f64;
        WITHOUT_DELAY.saturating_add(delayed.ceil() as u32)
    }

    fn run_for(&self, side: Side) -> Result<Arc<Run>, gst::FlowError> {
        let start = |last: &Run| self.setup.start_run(last.summary().frames > 0);
        self.runs
            .run_for(side, start)
            .map_err(|no_run| match no_run {
                NoRun::Flushing => gst::FlowError::Flushing,
                NoRun::CannotStart(error) => {
                    bus::announce(&self.setup.element, Event::Error(error));
                    gst::FlowError::Error
                }
            })
    }

    /// Has the buffer scored, and passes a distorted one on.
    pub fn chain(
        &self,
        side: Side,
        buffer: gst::Buffer,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        self.setup.device.finalize(&buffer);
        let output = self.output.as_ref().filter(|_| side == Side::Distorted);
        let src = &self.setup.element.imp().src;
        loop {
            let run = self.run_for(side)?;
            // Downstream may hold this thread up, which is no silence.
            let _busy = run.session.busy(track(side));
            let push = || {
                self.sinks[side]
                    .lock()
                    .push(&run.session, track(side), &buffer)
            };
            if let Some(output) = output {
                let (sender, receiver) = output.channel();
                if run.push_for(sender, push) != Pushed::Ended {
                    return output.hold(buffer, receiver, run.session.longest_delay(0));
                }
            } else if push() != Pushed::Ended {
                if side == Side::Distorted && src.is_linked() {
                    return src.push(buffer);
                }
                return Ok(gst::FlowSuccess::Ok);
            }
            match run.wait_until_finished() {
                // If it was the other side that flushed, this frame belongs to the next run.
                _ if self.runs.has_moved_on(&run) => {}
                EndReason::Flush | EndReason::Stop => return Err(gst::FlowError::Flushing),
                EndReason::Eos => return Err(gst::FlowError::Eos),
                _ => return Err(gst::FlowError::Error),
            }
        }
    }

    /// Returns false, with an error on the bus, if pictures like these cannot be scored.
    pub fn set_caps(&self, side: Side, caps: &gst::CapsRef) -> bool {
        gst::debug!(
            crate::CAT,
            obj = self.setup.element,
            "{side:?} caps: {caps}"
        );
        self.release_buffers(side);
        match Description::new(caps) {
            Ok(description) => {
                self.sinks[side].lock().description = Some(description);
                true
            }
            Err(cause) => {
                if let Ok(run) = self.run_for(side) {
                    run.session.fail(Error::Input {
                        track: track(side),
                        cause: cause.to_string(),
                    });
                    run.wait_until_finished();
                }
                false
            }
        }
    }

    pub fn set_segment(&self, side: Side, segment: &gst::Segment) {
        self.sinks[side].lock().segment = segment.downcast_ref().cloned();
    }

    pub fn set_tags(&self, side: Side, tags: &gst::TagListRef) {
        let pad = &self.setup.element.imp().sinks[side];
        let Some(orientation) = orientation_in(tags).filter(|_| !is_turned_upstream(pad)) else {
            return;
        };
        let tagged = &mut self.sinks[side].lock().orientation;
        match tags.scope() {
            gst::TagScope::Global => tagged.global = Some(orientation),
            _ => tagged.stream = Some(orientation),
        }
    }

    /// The run sends `event` on after its summary. It comes back here if that has been posted already.
    pub fn end_of_stream(&self, side: Side, event: Option<gst::Event>) -> Option<gst::Event> {
        let run = self.run_for(side).ok()?;
        self.runs.note_end(side);
        run.end_of_stream(track(side), event)
    }

    /// A new stream after an EOS starts a new run, as a flush does.
    pub fn stream_start(&self, side: Side) {
        self.sinks[side].lock().orientation = TaggedOrientation::default();
        if self.runs.has_ended(side) {
            self.runs.latest().wait_until_finished();
            self.runs.flush_start(side, None);
            self.runs.flush_stop(side);
        }
    }

    /// Wakes the streaming threads. What has been queued is still scored and reported.
    pub fn interrupt(&self) {
        if let Some(output) = &self.output {
            output.flush_start();
        }
        self.runs.stop();
    }
}
