//! One run: a library session from a start or a flush to its summary, tied to the element's pads and bus.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::{Condvar, Mutex};
use vmafcompare::{
    Device, EndReason, Environment, Error, ErrorKind, Event, EventHandler, Latency, Pushed,
    Session, SessionBuilder, Summary, Track, Warning,
};

use super::enums::OnError;
use super::ladder::{VmafLadder, is_linked};
use super::messages::FrameFields;
use super::output_queue::ScoreSender;
use super::settings::Settings;
use super::surroundings::Liveness;
use super::{VmafMeter, bus};
use crate::memory::DeviceSlot;

pub struct Run {
    pub session: Session,
    link: Arc<Link>,
}

/// What the streaming threads share with the session's handler.
#[derive(Default)]
struct Link {
    ending: Mutex<Ending>,
    finished: Condvar,
    /// With `attach-meta`, one for each distorted frame that has had no event yet, in order.
    score_senders: Mutex<VecDeque<ScoreSender>>,
}

#[derive(Default)]
struct Ending {
    /// The distorted stream's EOS, which leaves after the summary.
    eos: Option<gst::Event>,
    /// Why and when the session ended, once its summary has been posted.
    reason: Option<EndReason>,
    time: Option<Instant>,
    /// An error of its own has been posted.
    has_failed: bool,
    /// An error of its own was made a warning, and a new run is to take over.
    has_broken_down: bool,
}

impl Run {
    pub fn start(
        builder: SessionBuilder,
        element: &VmafMeter,
        device: &Arc<DeviceSlot>,
        liveness: &Arc<Liveness>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let link = Arc::new(Link::default());
        let pipeline = Pipeline {
            element: element.clone(),
            device: device.clone(),
            liveness: liveness.clone(),
        };
        let handler = Handler {
            element: element.clone(),
            link: link.clone(),
            liveness: liveness.clone(),
            on_error: settings.on_error,
            posts_frames: settings.frame_messages && element.imp().event_handler.lock().is_none(),
            frame_fields: FrameFields::new(&[]),
            unposted: Vec::new(),
        };
        let session = builder.environment(pipeline).start(handler)?;
        Ok(Self { session, link })
    }

    /// Has `sender` get the scores of the distorted frame that `push` pushes.
    pub fn push_for(&self, sender: ScoreSender, push: impl FnOnce() -> Pushed) -> Pushed {
        // The frame's event may come before `push` returns.
        self.link.score_senders.lock().push_back(sender);
        let pushed = push();
        if pushed != Pushed::Queued {
            self.link.score_senders.lock().pop_back();
        }
        pushed
    }

    /// Keeps `event` to send after the summary, or gives it back if that has been posted.
    pub fn end_of_stream(&self, track: Track, event: Option<gst::Event>) -> Option<gst::Event> {
        let mut ending = self.link.ending.lock();
        if ending.reason.is_some() {
            return event;
        }
        ending.eos = ending.eos.take().or(event);
        drop(ending);
        self.session.end_track(track);
        None
    }

    /// The statistics so far.
    pub fn summary(&self) -> Summary {
        self.session.summaries().swap_remove(0)
    }

    pub fn discard_eos(&self) {
        self.link.ending.lock().eos = None;
    }

    pub fn is_finished(&self) -> bool {
        self.link.ending.lock().reason.is_some()
    }

    /// Whether its handler has gone, so that dropping it waits for nothing downstream.
    pub fn is_over(&self) -> bool {
        Arc::strong_count(&self.link) == 1
    }

    pub fn has_failed(&self) -> bool {
        self.link.ending.lock().has_failed
    }

    /// When a live session ended of an error that must not end the video.
    pub fn broke_down_at(&self) -> Option<Instant> {
        let ending = self.link.ending.lock();
        ending.time.filter(|_| ending.has_broken_down)
    }

    /// Returns whether the summary was posted by `deadline`.
    pub fn finishes_by(&self, deadline: Instant) -> bool {
        let mut ending = self.link.ending.lock();
        (self.link.finished).wait_while_until(&mut ending, |of| of.reason.is_none(), deadline);
        ending.reason.is_some()
    }

    /// Returns once the summary has been posted. The EOS may still be on its way downstream.
    pub fn wait_until_finished(&self) -> EndReason {
        let mut ending = self.link.ending.lock();
        loop {
            match ending.reason {
                Some(reason) => return reason,
                None => self.link.finished.wait(&mut ending),
            }
        }
    }
}

/// Answers the session's questions by asking the pads.
struct Pipeline {
    element: VmafMeter,
    device: Arc<DeviceSlot>,
    liveness: Arc<Liveness>,
}

impl Environment for Pipeline {
    fn device(&self) -> Device {
        self.device.get()
    }

    fn latency(&self, track: Track) -> Option<Latency> {
        let side = track.side();
        self.liveness.ask(side, self.element.imp().sinks.get(side)?)
    }

    fn is_linked(&self, track: Track) -> bool {
        let sink = self.element.imp().sinks.get(track.side());
        let ladder = VmafLadder::of(&self.element).filter(|_| track == Track::Reference);
        sink.is_some_and(is_linked) && !ladder.is_some_and(|of| of.lacks_reference())
    }

    fn passes_frames_on(&self) -> bool {
        is_linked(&self.element.imp().src)
    }

    fn running_time(&self) -> Option<u64> {
        Some(self.element.current_running_time()?.nseconds())
    }
}

struct Handler {
    element: VmafMeter,
    link: Arc<Link>,
    liveness: Arc<Liveness>,
    on_error: OnError,
    posts_frames: bool,
    frame_fields: FrameFields,
    /// Frame messages that wait for the rest of their batch.
    unposted: Vec<gst::Structure>,
}

impl Handler {
    /// A live session outlasts all that it can. What is left, such as a bug of ours, costs the run and not the video.
    fn report_error(&self, error: Error) {
        let spares_video = self.liveness.is_live()
            && self.on_error == OnError::Skip
            && error.kind() == ErrorKind::Device;
        if spares_video {
            bus::announce(
                &self.element,
                Event::Warning(Warning::Outlasted(error.into())),
            );
            self.link.ending.lock().has_broken_down = true;
        } else if self.on_error == OnError::Skip
            && error.kind() != ErrorKind::Settings
            && VmafLadder::of(&self.element).is_some()
        {
            bus::post_rendition_failure(&self.element, &error);
        } else {
            bus::announce(&self.element, Event::Error(error));
            self.link.ending.lock().has_failed = true;
        }
    }

    fn finish(&self, reason: EndReason) {
        // After an error, some buffers have to leave without their scores.
        self.link.score_senders.lock().clear();
        let mut ending = self.link.ending.lock();
        ending.reason = Some(reason);
        ending.time = Some(Instant::now());
        let eos = ending.eos.take();
        self.link.finished.notify_all();
        drop(ending);
        if let Some(eos) = eos {
            self.element.imp().push_eos(eos);
        }
    }
}

impl EventHandler for Handler {
    fn handle(&mut self, event: Event) {
        match &event {
            Event::Frame(frame) => {
                let sender = self.link.score_senders.lock().pop_front();
                if let Some(sender) = sender {
                    sender.send(self.frame_fields.structure(frame));
                }
                if self.posts_frames {
                    self.unposted.push(self.frame_fields.structure(frame));
                } else {
                    bus::offer_to_handler(&self.element, event);
                }
                return;
            }
            Event::Unscored { .. } => drop(self.link.score_senders.lock().pop_front()),
            Event::Setup(setup) => self.frame_fields = FrameFields::new(&setup.columns),
            _ => {}
        }
        self.flush();
        match event {
            Event::Error(error) => self.report_error(error),
            Event::Finished(reason) => {
                // The next run's events must not overtake it.
                bus::announce(&self.element, event);
                self.finish(reason);
            }
            _ => bus::announce(&self.element, event),
        }
    }

    /// Posts the frames so far in one burst, which wakes the application once and not for each.
    fn flush(&mut self) {
        for structure in self.unposted.drain(..) {
            bus::post(&self.element, structure);
        }
    }
}
