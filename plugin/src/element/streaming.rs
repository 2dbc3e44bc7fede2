//! Everything that exists from PAUSED until READY: the configuration, the device, both sinks and their runs.

use std::sync::Arc;
use std::time::Duration;

use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::Mutex;
use vmafcompare::{Config, Error, Event, PerSide, Pushed, Session, Side, Warning};
use vmafcompare_core::PadNames;

use super::enums::{OnError, Pairing};
use super::ladder::{VmafLadder, is_linked};
use super::output_queue::OutputQueue;
use super::run::Run;
use super::runs::{NoRun, Runs};
use super::settings::Settings;
use super::sink::{Sink, TaggedOrientation};
use super::surroundings::{self, Liveness};
use super::{VmafMeter, bus, negotiation, track};
use crate::memory::{Description, DeviceSlot, orientation_in};
use crate::workarounds::stale_orientation::is_turned_upstream;

type Flow = Result<gst::FlowSuccess, gst::FlowError>;

pub struct Streaming {
    pub runs: Runs,
    /// With `attach-meta`, distorted buffers leave through this.
    pub output: Option<OutputQueue>,
    setup: RunSetup,
    sinks: PerSide<Mutex<Sink>>,
}

/// What every run starts from.
struct RunSetup {
    element: VmafMeter,
    settings: Settings,
    /// Its alarms may change at any time.
    config: Mutex<Config>,
    device: Arc<DeviceSlot>,
    liveness: Arc<Liveness>,
}

impl RunSetup {
    fn start_run(&self, last: Option<&Run>) -> Result<Run, Error> {
        let settings = &self.settings;
        let start = |log: Option<&String>| {
            let mut builder = Session::builder(self.config.lock().clone()).playing(false);
            if self.element.imp().pad_names() == PadNames::Analyze {
                builder = builder.without_reference();
            }
            builder = match last {
                // A live log may hold alarms, even if it has no scores.
                Some(last) if self.liveness.is_live() => {
                    builder.following(&last.session).keep_earlier_logs(true)
                }
                Some(last) => builder.keep_earlier_logs(last.summary().frames > 0),
                None => builder,
            };
            if let Some(path) = log {
                builder = builder.log(0, path, settings.log_format.into());
            }
            Run::start(
                builder,
                &self.element,
                &self.device,
                &self.liveness,
                settings,
            )
        };
        match start(settings.log_location.as_ref().filter(|of| !of.is_empty())) {
            Err(Error::Log(cause)) if self.spares_video() => {
                let warning = Warning::LogFailed(cause.to_string());
                bus::announce(&self.element, Event::Warning(warning));
                start(None)
            }
            started => started,
        }
    }

    /// Whether the video has to flow whatever goes wrong in measuring it.
    fn spares_video(&self) -> bool {
        self.liveness.is_live() && self.settings.on_error == OnError::Skip
    }
}

impl Streaming {
    pub fn start(element: &VmafMeter, settings: Settings) -> Result<Self, Error> {
        let config = settings.config()?;
        let sinks = element.imp().sinks.iter().cloned().collect();
        let slot = DeviceSlot::open(&settings.device(), sinks, settings.import)?;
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
            liveness: Arc::default(),
        };
        Ok(Self {
            runs: Runs::new(setup.start_run(None)?, setup.liveness.clone()),
            output,
            setup,
            sinks: PerSide::default(),
        })
    }

    /// What a sink accepts on the device.
    pub fn caps(&self, sink: &gst::Pad) -> gst::Caps {
        self.setup.device.caps(sink)
    }

    pub fn is_live(&self) -> bool {
        self.setup.liveness.is_live()
    }

    /// Whether the sinks take even video that they cannot read. This may be asked before any frame has come.
    pub fn lets_anything_flow(&self) -> bool {
        self.runs.latest().session.update_latencies();
        self.setup.spares_video()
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
        pad: &gst::Pad,
        query: &mut gst::query::Allocation,
        downstream: bool,
    ) -> bool {
        self.release_buffers(side);
        let setup = &self.setup;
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

    /// Gives nothing while live video has to pass unmeasured.
    fn run_for(&self, side: Side) -> Result<Option<Arc<Run>>, gst::FlowError> {
        match self
            .runs
            .run_for(side, |last| self.setup.start_run(Some(last)))
        {
            Ok(run) => Ok(Some(run)),
            Err(NoRun::Idle) => Ok(None),
            Err(NoRun::Flushing) => Err(gst::FlowError::Flushing),
            Err(NoRun::CannotStart(error)) if self.setup.spares_video() => {
                gst::warning!(
                    crate::CAT,
                    obj = self.setup.element,
                    "no run starts: {error}"
                );
                Ok(None)
            }
            Err(NoRun::CannotStart(error)) => {
                bus::announce(&self.setup.element, Event::Error(error));
                Err(gst::FlowError::Error)
            }
        }
    }

    /// Has the buffer scored, and passes a distorted one on.
    pub fn chain(&self, side: Side, pad: &gst::Pad, buffer: gst::Buffer) -> Flow {
        self.setup.device.finalize(&buffer);
        let output = self.output.as_ref().filter(|_| side == Side::Distorted);
        let ladder = VmafLadder::of(&self.setup.element).filter(|_| side == Side::Reference);
        let share = ladder.and_then(|ladder| ladder.share());
        while let Some(run) = self.run_for(side)? {
            // Downstream may hold this thread up, which is no silence.
            let _busy = run.session.busy(track(side));
            let push = || {
                self.sinks[side].lock().push(
                    &run.session,
                    track(side),
                    pad,
                    &buffer,
                    share.as_ref(),
                )
            };
            let (pushed, receiver) = match output.map(OutputQueue::channel) {
                Some((sender, receiver)) => (run.push_for(sender, push), Some(receiver)),
                None => (push(), None),
            };
            if pushed != Pushed::Ended {
                let flow = match output.zip(receiver) {
                    Some((output, receiver)) => {
                        output.hold(buffer, receiver, run.session.longest_delay(0))
                    }
                    None => self.pass_on(side, buffer),
                };
                if flow.is_err_and(is_failure) {
                    run.session.mark_incomplete();
                }
                return flow;
            }
            if !self.is_live() {
                run.wait_until_finished();
            }
            self.runs.retry_after(&run);
            // If it was the other side that flushed, this frame belongs to the next run.
            if !self.runs.has_moved_on(&run) {
                self.flow_after(&run, side, pad)?;
                break;
            }
        }
        self.pass_on(side, buffer)
    }

    /// Passes a distorted buffer on without scores, behind any that wait for theirs.
    fn pass_on(&self, side: Side, buffer: gst::Buffer) -> Flow {
        let src = &self.setup.element.imp().src;
        match &self.output {
            _ if side == Side::Reference || !is_linked(src) => Ok(gst::FlowSuccess::Ok),
            Some(output) => output.hold(buffer, output.channel().1, Some(Duration::ZERO)),
            None => src.push(buffer),
        }
    }

    /// What to tell a producer that goes on after the run has ended. It is stopped only if nobody else wants its frames.
    fn flow_after(&self, run: &Run, side: Side, pad: &gst::Pad) -> Flow {
        let element = self.setup.element.imp();
        let is_recorded =
            || !self.is_live() && side == Side::Reference && surroundings::is_shared(pad);
        if run.has_failed() && !is_recorded() {
            return Err(gst::FlowError::Error);
        }
        let is_passed_on = side == Side::Distorted && is_linked(&element.src);
        if !(self.is_live() || is_passed_on || surroundings::is_shared(pad)) {
            return Err(gst::FlowError::Eos);
        }
        if side == Side::Distorted
            && !is_passed_on
            && run.is_finished()
            && run.broke_down_at().is_none()
        {
            // The last pair of `num-frames` has been scored. The pipeline need not wait for an EOS that we have not asked for.
            element.push_eos(gst::event::Eos::new());
        }
        Ok(gst::FlowSuccess::Ok)
    }

    /// Caps that cannot be read are reported with their first frame.
    pub fn set_caps(&self, side: Side, caps: &gst::CapsRef) {
        gst::debug!(
            crate::CAT,
            obj = self.setup.element,
            "{side:?} caps: {caps}"
        );
        self.release_buffers(side);
        self.sinks[side].lock().description =
            Description::new(caps).map_err(|cause| cause.to_string());
    }

    pub fn set_segment(&self, side: Side, segment: &gst::Segment) {
        self.sinks[side].lock().segment = segment.downcast_ref().cloned();
    }

    pub fn set_tags(&self, side: Side, tags: &gst::TagListRef) {
        let pad = self.setup.element.imp().sinks.get(side);
        let Some(orientation) =
            orientation_in(tags).filter(|_| !pad.is_some_and(is_turned_upstream))
        else {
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
        // A run that is still closing has no use for it, but its summary comes first.
        let run = run.unwrap_or_else(|| self.runs.latest());
        run.end_of_stream(track(side), event)
    }

    /// A new stream after an EOS starts a new run, as a flush does.
    pub fn stream_start(&self, side: Side) {
        self.sinks[side].lock().orientation = TaggedOrientation::default();
        if self.runs.has_ended(side) {
            // Two files may both go on with another. A live source comes back while the other is still running.
            if !self.is_live() {
                self.runs.latest().wait_until_finished();
            }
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

fn is_failure(flow: gst::FlowError) -> bool {
    use gst::FlowError::{Eos, Flushing, NotLinked};
    !matches!(flow, Eos | Flushing | NotLinked)
}
