//! The elements' common parent: their settings and their state changes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gst::glib;
use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::Mutex;
use vmafcompare::{Event, Summary};
use vmafcompare_core::PadNames;
use vmafcompare_core::event::Message;

use super::ladder::is_linked;
use super::pads::{self, Sinks};
use super::properties::{Property, STATS};
use super::settings::Settings;
use super::streaming::Streaming;
use super::{bus, messages, meta, surroundings};
use crate::bus_watch::BusWatch;
use crate::workarounds::late_preroll::PrerollWatch;

type EventHandler = Arc<dyn Fn(Event) + Send + Sync>;

pub struct VmafMeter {
    pub(super) settings: Mutex<Settings>,
    /// The last run's summary, for when the element has stopped.
    last_summary: Mutex<Summary>,
    pub(super) sinks: Sinks,
    pub(super) src: gst::Pad,
    pub(super) event_handler: Mutex<Option<EventHandler>>,
    /// The stream ended here, because `src` is not linked.
    pub(super) has_ended_as_sink: AtomicBool,
    streaming: Mutex<Option<Arc<Streaming>>>,
    preroll_watch: Mutex<Option<PrerollWatch>>,
    error_watch: Mutex<Option<BusWatch>>,
}

impl VmafMeter {
    pub(super) fn pad_names(&self) -> PadNames {
        self.sinks.names()
    }

    pub(super) fn streaming(&self) -> Option<Arc<Streaming>> {
        self.streaming.lock().clone()
    }

    pub(super) fn read(&self, property: &Property) -> glib::Value {
        if property.spec.name() != STATS {
            return property.get(&self.settings.lock());
        }
        let summary = match self.streaming() {
            Some(streaming) => streaming.runs.latest().summary(),
            None => self.last_summary.lock().clone(),
        };
        messages::structure(&Message::summary(&summary)).to_value()
    }

    pub(super) fn write(&self, property: &Property, value: &glib::Value) {
        let mut settings = self.settings.lock();
        property.set(&mut settings, value);
        let alarms = settings.alarms.clone();
        drop(settings);
        if property.spec.name() == "alarms"
            && let Some(streaming) = self.streaming()
        {
            streaming.set_alarms(&alarms);
        }
    }

    fn start(&self) -> Result<(), gst::StateChangeError> {
        let element = self.obj();
        let settings = self.settings.lock().clone();
        let streaming = Streaming::start(&element, settings).map_err(|error| {
            bus::announce(&element, Event::Error(error));
            gst::StateChangeError
        })?;
        *self.streaming.lock() = Some(Arc::new(streaming));
        self.has_ended_as_sink.store(false, Ordering::Relaxed);
        pads::act_as_sink(element.upcast_ref(), !is_linked(&self.src));
        *self.preroll_watch.lock() = PrerollWatch::new(element.upcast_ref());
        *self.error_watch.lock() = surroundings::watch_for_errors(&element);
        Ok(())
    }

    fn stop(&self) {
        // This reference outlives the one below, so that the device closes with no lock held.
        let Some(streaming) = self.streaming() else {
            return;
        };
        streaming.interrupt();
        streaming.runs.join_ended();
        if let Some(output) = &streaming.output {
            output.close();
        }
        *self.last_summary.lock() = streaming.runs.latest().summary();
        *self.streaming.lock() = None;
        *self.preroll_watch.lock() = None;
        *self.error_watch.lock() = None;
    }
}

#[glib::object_subclass]
impl ObjectSubclass for VmafMeter {
    const NAME: &str = "GstVmafMeter";
    const ABSTRACT: bool = true;
    /// A program that links the element may find that GStreamer has loaded an installed copy, to look at it.
    const ALLOW_NAME_CONFLICT: bool = true;
    type Type = super::VmafMeter;
    type ParentType = gst::Element;

    fn class_init(_class: &mut Self::Class) {
        meta::register();
    }

    /// `class` is that of the element itself, whose templates say which pads it has.
    fn with_class(class: &Self::Class) -> Self {
        let sinks = Sinks::new(class);
        Self {
            settings: Mutex::new(Settings::new(sinks.names())),
            last_summary: Mutex::default(),
            sinks,
            src: pads::new_src(class),
            event_handler: Mutex::default(),
            has_ended_as_sink: AtomicBool::new(false),
            streaming: Mutex::default(),
            preroll_watch: Mutex::default(),
            error_watch: Mutex::default(),
        }
    }
}

// SAFETY: the class adds no virtual method, so there is nothing to set up for a subclass.
#[allow(unsafe_code)]
unsafe impl<T: ElementImpl> IsSubclassable<T> for super::VmafMeter {}

impl ObjectImpl for VmafMeter {
    fn constructed(&self) {
        self.parent_constructed();
        for pad in self.sinks.iter().chain([&self.src]) {
            self.obj().add_pad(pad).expect("the pads' names differ");
        }
    }
}

impl GstObjectImpl for VmafMeter {}

impl ElementImpl for VmafMeter {
    fn send_event(&self, event: gst::Event) -> bool {
        if event.type_() == gst::EventType::Seek {
            self.src_event(event)
        } else {
            self.parent_send_event(event)
        }
    }

    fn change_state(
        &self,
        transition: gst::StateChange,
    ) -> Result<gst::StateChangeSuccess, gst::StateChangeError> {
        match transition {
            gst::StateChange::ReadyToPaused => self.start()?,
            // A bin forgets its sinks' EOS when it starts to play.
            gst::StateChange::PausedToPlaying if self.has_ended_as_sink.load(Ordering::Relaxed) => {
                let _ = self
                    .obj()
                    .post_message(gst::message::Eos::builder().src(&*self.obj()).build());
            }
            _ => {}
        }
        let is_stopping = transition == gst::StateChange::PausedToReady;
        if let Some(streaming) = self.streaming() {
            streaming
                .runs
                .set_playing(transition.next() == gst::State::Playing);
            if is_stopping {
                // Deactivating the pads waits for their threads, so those must be woken first.
                streaming.interrupt();
            }
        }
        let result = self.parent_change_state(transition);
        if is_stopping || (transition == gst::StateChange::ReadyToPaused && result.is_err()) {
            self.stop();
        }
        result
    }
}
