//! The element: its pads, their events and queries, and its state changes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use gst::prelude::*;
use gst::subclass::prelude::*;
use gst::{EventView, QueryViewMut, glib};
use parking_lot::Mutex;
use vmafcompare_core::Side;

use super::late_preroll::PrerollWatch;
use super::outlet::Outlet;
use super::session::Session;
use super::settings::Settings;
use super::{negotiation, pad_name, seeking};
use crate::memory;
use crate::report::{RunStats, messages};

pub struct VmafCompare {
    pub(super) sinks: [gst::Pad; 2],
    pub(super) src: gst::Pad,
    settings: Mutex<Settings>,
    session: Mutex<Option<Arc<Session>>>,
    /// The last run's, for `stats` after the session has gone.
    last_tally: Mutex<Arc<Mutex<RunStats>>>,
    /// The stream ended here, because `src` is not linked.
    ended_as_sink: AtomicBool,
    preroll_watch: Mutex<Option<PrerollWatch>>,
}

/// A pipeline ends when its sinks have. With nothing after it the element is one, and so are the bins around it.
fn act_as_sink(element: &gst::Element, is_sink: bool) {
    const SINK: gst::ElementFlags = gst::ElementFlags::SINK;
    if element.element_flags().contains(SINK) == is_sink {
        return;
    }
    if is_sink {
        element.set_element_flags(SINK)
    } else {
        element.unset_element_flags(SINK)
    }
    if let Some(bin) = element
        .parent()
        .and_downcast::<gst::Bin>()
        .filter(|bin| !bin.suppressed_flags().contains(SINK))
    {
        act_as_sink(
            bin.upcast_ref(),
            bin.iterate_sinks().into_iter().next().is_some(),
        );
    }
}

impl VmafCompare {
    fn session(&self) -> Option<Arc<Session>> {
        self.session.lock().clone()
    }

    fn chain(&self, side: Side, buffer: gst::Buffer) -> Result<gst::FlowSuccess, gst::FlowError> {
        self.session()
            .ok_or(gst::FlowError::Flushing)?
            .chain(side, buffer)
    }

    fn sink_event(&self, side: Side, event: gst::Event) -> bool {
        let Some(session) = self.session() else {
            return false;
        };
        match event.view() {
            EventView::Caps(caps) if !session.set_caps(side, caps.caps()) => return false,
            EventView::Segment(segment) => session.set_segment(side, segment.segment()),
            EventView::StreamStart(_) => session.stream_start(side),
            EventView::FlushStart(_) => session.flush_start(side, Some(event.seqnum())),
            EventView::FlushStop(_) => session.flush_stop(side),
            EventView::Eos(_) => {
                let late = session.end_of_stream(side, (side == Side::Distorted).then_some(event));
                late.into_iter().for_each(|event| self.push_eos(event));
                return true;
            }
            _ => {}
        }
        if side == Side::Reference {
            return true;
        }
        if matches!(
            event.type_(),
            gst::EventType::FlushStop | gst::EventType::StreamStart
        ) {
            self.ended_as_sink.store(false, Ordering::Relaxed);
        }
        let event = match (&session.outlet, event.type_()) {
            (Some(outlet), gst::EventType::FlushStart) => {
                outlet.flush_start();
                Some(event)
            }
            (Some(outlet), gst::EventType::FlushStop) => {
                outlet.flush_stop();
                Some(event)
            }
            (Some(outlet), _) if event.is_serialized() => outlet.queue_event(event),
            _ => Some(event),
        };
        event.is_none_or(|event| self.src.push_event(event) || !self.src.is_linked())
    }

    pub(super) fn push_eos(&self, event: gst::Event) {
        self.session()
            .iter()
            .filter_map(|session| session.outlet.as_ref())
            .for_each(Outlet::drain);
        let message = gst::message::Eos::builder()
            .src(&*self.obj())
            .seqnum(event.seqnum())
            .build();
        self.src.push_event(event);
        if self.obj().element_flags().contains(gst::ElementFlags::SINK) {
            self.ended_as_sink.store(true, Ordering::Relaxed);
            let _ = self.obj().post_message(message);
        }
    }

    fn src_event(&self, event: gst::Event) -> bool {
        match event.view() {
            EventView::Seek(seek) => {
                seeking::seek_both(&self.obj(), self.session().as_deref(), seek)
            }
            // A decoder would answer by dropping frames, on one side only.
            EventView::Qos(_) => true,
            _ => self.sinks[Side::Distorted as usize].push_event(event),
        }
    }

    fn query(&self, pad: &gst::Pad, query: &mut gst::QueryRef) -> bool {
        let (session, beyond) = (self.session(), self.opposite(pad));
        if let QueryViewMut::Caps(query) = query.view_mut() {
            let ours = session.map_or_else(|| pad.pad_template_caps(), |session| session.caps());
            negotiation::answer_caps(query, &ours, beyond);
            return true;
        }
        let side = Side::BOTH
            .into_iter()
            .find(|&side| self.sinks[side as usize] == *pad);
        if side == Some(Side::Distorted) && query.is_serialized() {
            session
                .iter()
                .filter_map(|session| session.outlet.as_ref())
                .for_each(Outlet::settle);
        }
        if let (gst::QueryType::Drain, Some(side), Some(session)) = (query.type_(), side, &session)
        {
            session.sink(side).drain();
            beyond.inspect(|src| _ = src.peer_query(query));
            return true;
        }
        if let (gst::QueryType::Allocation, Some(side), Some(session)) =
            (query.type_(), side, &session)
        {
            let downstream = beyond
                .filter(|src| src.is_linked())
                .inspect(|src| _ = src.peer_query(query))
                .is_some();
            let QueryViewMut::Allocation(query) = query.view_mut() else {
                return false;
            };
            let answered = session.answer_allocation(side, query, pad, downstream);
            if side == Side::Distorted
                && let Some(caps) = query.get_owned().0.filter(|_| answered)
            {
                negotiation::ask_for_buffers(query, session.buffers_awaiting_scores(&caps));
            }
            return answered;
        }
        let answered = gst::Pad::query_default(pad, Some(&*self.obj()), query);
        if let (true, None, QueryViewMut::Latency(query)) = (answered, side, query.view_mut())
            && let Some(added) =
                session.and_then(|session| gst::ClockTime::try_from(session.added_latency()?).ok())
        {
            let (live, least, most) = query.result();
            query.set(
                live,
                least.saturating_add(added),
                most.map(|most| most.saturating_add(added)),
            );
        }
        answered
    }

    /// The other end of the pass-through. The reference has none.
    fn opposite(&self, pad: &gst::Pad) -> Option<&gst::Pad> {
        let distorted = &self.sinks[Side::Distorted as usize];
        [(distorted, &self.src), (&self.src, distorted)]
            .into_iter()
            .find_map(|(one, other)| (one == pad).then_some(other))
    }

    fn start(&self) -> Result<(), gst::StateChangeError> {
        let settings = self.settings.lock().clone();
        let session = Session::start(&self.obj(), settings).map_err(|fault| {
            fault.post(&*self.obj());
            gst::StateChangeError
        })?;
        *self.session.lock() = Some(Arc::new(session));
        self.ended_as_sink.store(false, Ordering::Relaxed);
        act_as_sink(self.obj().upcast_ref(), !self.src.is_linked());
        *self.preroll_watch.lock() = PrerollWatch::new(self.obj().upcast_ref());
        Ok(())
    }

    fn stop(&self) {
        if let Some(session) = self.session() {
            session.interrupt();
            session.join_ended_runs();
            session.outlet.iter().for_each(Outlet::close);
            *self.last_tally.lock() = session.latest_run().tally.clone();
        }
        self.session.lock().take();
        self.preroll_watch.lock().take();
    }

    fn build_pad(class: &<Self as ObjectSubclass>::Class, name: &str) -> gst::PadBuilder<gst::Pad> {
        gst::Pad::builder_from_template(
            &class
                .pad_template(name)
                .expect("the class has this template"),
        )
        .query_function(|pad, parent, query| {
            Self::catch_panic_pad_function(parent, || false, |this| this.query(pad, query))
        })
        .iterate_internal_links_function(|pad, parent| {
            let links = Self::catch_panic_pad_function(parent, Vec::new, |this| {
                Vec::from_iter(this.opposite(pad).cloned())
            });
            gst::Iterator::from_vec(links)
        })
    }
}

#[glib::object_subclass]
impl ObjectSubclass for VmafCompare {
    const NAME: &str = "GstVmafCompare";
    type Type = super::VmafCompare;
    type ParentType = gst::Element;

    fn with_class(class: &Self::Class) -> Self {
        let sinks = Side::BOTH.map(|side| {
            Self::build_pad(class, pad_name(side))
                .chain_function(move |_, parent, buffer| {
                    Self::catch_panic_pad_function(
                        parent,
                        || Err(gst::FlowError::Error),
                        |this| this.chain(side, buffer),
                    )
                })
                .event_function(move |_, parent, event| {
                    Self::catch_panic_pad_function(
                        parent,
                        || false,
                        |this| this.sink_event(side, event),
                    )
                })
                .build()
        });
        let src = Self::build_pad(class, "src")
            .event_function(|_, parent, event| {
                Self::catch_panic_pad_function(parent, || false, |this| this.src_event(event))
            })
            .build();
        src.connect_linked(|src, _| {
            src.parent_element()
                .iter()
                .for_each(|element| act_as_sink(element, false))
        });
        Self {
            sinks,
            src,
            settings: Mutex::default(),
            session: Mutex::default(),
            last_tally: Mutex::default(),
            ended_as_sink: AtomicBool::new(false),
            preroll_watch: Mutex::default(),
        }
    }
}

impl ObjectImpl for VmafCompare {
    fn properties() -> &'static [glib::ParamSpec] {
        static PROPERTIES: LazyLock<Vec<glib::ParamSpec>> = LazyLock::new(Settings::specs);
        &PROPERTIES
    }

    fn set_property(&self, _id: usize, value: &glib::Value, spec: &glib::ParamSpec) {
        self.settings.lock().set(spec.name(), value);
        if let Some(session) = self.session().filter(|_| spec.name() == "alarms") {
            let text = self.settings.lock().alarms.clone();
            session.set_alarms(&text);
        }
    }

    fn property(&self, _id: usize, spec: &glib::ParamSpec) -> glib::Value {
        if spec.name() != "stats" {
            return self.settings.lock().get(spec.name());
        }
        let tally = self.session().map_or_else(
            || self.last_tally.lock().clone(),
            |session| session.latest_run().tally.clone(),
        );
        messages::summary(&tally.lock()).to_value()
    }

    fn constructed(&self) {
        self.parent_constructed();
        for pad in self.sinks.iter().chain([&self.src]) {
            self.obj().add_pad(pad).expect("the pads' names differ");
        }
    }
}

impl GstObjectImpl for VmafCompare {}

impl ElementImpl for VmafCompare {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: LazyLock<gst::subclass::ElementMetadata> = LazyLock::new(|| {
            gst::subclass::ElementMetadata::new(
                "VMAF compare",
                "Filter/Analyzer/Video",
                "Scores a distorted video against its reference on the GPU",
                "The vmafcompare authors",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: LazyLock<Vec<gst::PadTemplate>> = LazyLock::new(|| {
            let sinks = Side::BOTH.map(|side| (pad_name(side), gst::PadDirection::Sink));
            let template = |(name, direction)| {
                gst::PadTemplate::new(
                    name,
                    direction,
                    gst::PadPresence::Always,
                    &memory::caps::template(),
                )
                .expect("the names are valid")
            };
            sinks
                .into_iter()
                .chain([("src", gst::PadDirection::Src)])
                .map(template)
                .collect()
        });
        &TEMPLATES
    }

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
            // Deactivating the pads waits for their threads, so those must be woken first.
            gst::StateChange::PausedToReady => self
                .session()
                .iter()
                .for_each(|session| session.interrupt()),
            // A bin forgets its sinks' EOS when it starts to play.
            gst::StateChange::PausedToPlaying if self.ended_as_sink.load(Ordering::Relaxed) => {
                let _ = self
                    .obj()
                    .post_message(gst::message::Eos::builder().src(&*self.obj()).build());
            }
            _ => {}
        }
        self.session()
            .iter()
            .for_each(|session| session.set_playing(transition.next() == gst::State::Playing));
        let result = self.parent_change_state(transition);
        if transition == gst::StateChange::PausedToReady
            || (transition == gst::StateChange::ReadyToPaused && result.is_err())
        {
            self.stop();
        }
        result
    }
}
