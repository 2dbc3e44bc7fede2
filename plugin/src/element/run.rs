//! One run: a library session from a start or a flush to its summary, tied to the element's pads and bus.

use std::collections::VecDeque;
use std::sync::Arc;

use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::{Condvar, Mutex};
use vmafcompare::{
    Device, EndReason, Environment, Error, Event, EventHandler, Latency, Pushed, Session,
    SessionBuilder, Summary, Track,
};

use super::messages::FrameFields;
use super::output_queue::ScoreSender;
use super::{VmafCompare, bus};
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
    /// Why the session ended, once its summary has been posted.
    reason: Option<EndReason>,
}

impl Run {
    pub fn start(
        builder: SessionBuilder,
        element: &VmafCompare,
        device: &Arc<DeviceSlot>,
        posts_frames: bool,
    ) -> Result<Self, Error> {
        let link = Arc::new(Link::default());
        let pipeline = Pipeline {
            element: element.clone(),
            device: device.clone(),
        };
        let handler = Handler {
            element: element.clone(),
            link: link.clone(),
            posts_frames: posts_frames && element.imp().event_handler.lock().is_none(),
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
    element: VmafCompare,
    device: Arc<DeviceSlot>,
}

impl Environment for Pipeline {
    fn device(&self) -> Device {
        self.device.get()
    }

    fn latency(&self, track: Track) -> Option<Latency> {
        let mut query = gst::query::Latency::new();
        let is_answered = self.element.imp().sinks[track.side()].peer_query(&mut query);
        let (is_live, least, _) = is_answered.then(|| query.result())?;
        Some(Latency::new(is_live, least.into()))
    }

    fn is_linked(&self, track: Track) -> bool {
        self.element.imp().sinks[track.side()].is_linked()
    }

    fn passes_frames_on(&self) -> bool {
        self.element.imp().src.is_linked()
    }

    fn running_time(&self) -> Option<u64> {
        Some(self.element.current_running_time()?.nseconds())
    }
}

struct Handler {
    element: VmafCompare,
    link: Arc<Link>,
    posts_frames: bool,
    frame_fields: FrameFields,
    /// Frame messages that wait for the rest of their batch.
    unposted: Vec<gst::Structure>,
}

impl Handler {
    fn finish(&self, reason: EndReason) {
        // After an error, some buffers have to leave without their scores.
        self.link.score_senders.lock().clear();
        let mut ending = self.link.ending.lock();
        ending.reason = Some(reason);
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
        let Event::Finished(reason) = event else {
            return bus::announce(&self.element, event);
        };
        // The next run's events must not overtake it.
        bus::announce(&self.element, event);
        self.finish(reason);
    }

    /// Posts the frames so far in one burst, which wakes the application once and not for each.
    fn flush(&mut self) {
        for structure in self.unposted.drain(..) {
            bus::post(&self.element, structure);
        }
    }
}
