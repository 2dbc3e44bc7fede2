//! The element's pads, and their buffers, events and queries.

use std::sync::atomic::Ordering;

use gst::prelude::*;
use gst::subclass::prelude::*;
use gst::{EventType, EventView, QueryViewMut};
use vmafcompare::{Side, Track, Vocabulary};
use vmafcompare_core::PadNames;

use super::ladder::{VmafLadder, is_linked};
use super::meter::VmafMeter;
use super::streaming::Streaming;
use super::{negotiation, seeking, track};
use crate::memory;
use crate::memory::{has_two_vulkan_decoders, is_shared_context};

type Class = <VmafMeter as ObjectSubclass>::Class;

/// `vmafanalyze` has no reference, and its one sink stands for the distorted stream.
pub struct Sinks {
    pub reference: Option<gst::Pad>,
    pub distorted: gst::Pad,
}

impl Sinks {
    pub fn new(class: &Class) -> Self {
        let has_reference = class
            .pad_template(&PadNames::Compare.track(Track::Reference))
            .is_some();
        let names = pad_names(has_reference);
        Self {
            reference: has_reference.then(|| new_sink(class, names, Side::Reference)),
            distorted: new_sink(class, names, Side::Distorted),
        }
    }

    pub fn names(&self) -> PadNames {
        pad_names(self.reference.is_some())
    }

    pub fn get(&self, side: Side) -> Option<&gst::Pad> {
        match side {
            Side::Reference => self.reference.as_ref(),
            Side::Distorted => Some(&self.distorted),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &gst::Pad> {
        self.reference.iter().chain([&self.distorted])
    }
}

fn pad_names(has_reference: bool) -> PadNames {
    if has_reference {
        PadNames::Compare
    } else {
        PadNames::Analyze
    }
}

pub fn templates(names: PadNames) -> Vec<gst::PadTemplate> {
    let sides: &[_] = match names {
        PadNames::Compare => &Side::BOTH,
        PadNames::Analyze => &[Side::Distorted],
    };
    let sinks = sides
        .iter()
        .map(|&side| (names.track(track(side)), gst::PadDirection::Sink));
    let template = |(name, direction): (String, _)| {
        let caps = memory::caps::template();
        gst::PadTemplate::new(&name, direction, gst::PadPresence::Always, &caps)
            .expect("the names are valid")
    };
    let src = ("src".into(), gst::PadDirection::Src);
    sinks.chain([src]).map(template).collect()
}

fn builder(class: &Class, name: &str) -> gst::PadBuilder<gst::Pad> {
    let template = class.pad_template(name);
    gst::Pad::builder_from_template(&template.expect("the class has this template"))
        .query_function(|pad, parent, query| {
            VmafMeter::catch_panic_pad_function(parent, || false, |this| this.query(pad, query))
        })
        .iterate_internal_links_function(|pad, parent| {
            let links = VmafMeter::catch_panic_pad_function(parent, Vec::new, |this| {
                Vec::from_iter(this.opposite(pad).cloned())
            });
            gst::Iterator::from_vec(links)
        })
}

fn new_sink(class: &Class, names: PadNames, side: Side) -> gst::Pad {
    builder(class, &names.track(track(side)))
        .chain_function(move |pad, parent, buffer| {
            VmafMeter::catch_panic_pad_function(
                parent,
                || Err(gst::FlowError::Error),
                |this| {
                    let streaming = this.streaming().ok_or(gst::FlowError::Flushing)?;
                    streaming.chain(side, pad, buffer)
                },
            )
        })
        .event_function(move |_, parent, event| {
            VmafMeter::catch_panic_pad_function(
                parent,
                || false,
                |this| this.sink_event(side, event),
            )
        })
        .build()
}

pub fn new_src(class: &Class) -> gst::Pad {
    let src = builder(class, "src")
        .event_function(|_, parent, event| {
            VmafMeter::catch_panic_pad_function(parent, || false, |this| this.src_event(event))
        })
        .build();
    src.connect_linked(|src, _| {
        if let Some(element) = src.parent_element() {
            act_as_sink(&element, false);
        }
    });
    src
}

/// A pipeline ends when its sinks have. With nothing after it the element is one, and so are the bins around it.
pub fn act_as_sink(element: &gst::Element, is_sink: bool) {
    const SINK: gst::ElementFlags = gst::ElementFlags::SINK;
    if element.element_flags().contains(SINK) == is_sink {
        return;
    }
    if is_sink {
        element.set_element_flags(SINK);
    } else {
        element.unset_element_flags(SINK);
    }
    if let Some(bin) = element.parent().and_downcast::<gst::Bin>()
        && !bin.suppressed_flags().contains(SINK)
    {
        let has_sinks = bin.iterate_sinks().into_iter().next().is_some();
        act_as_sink(bin.upcast_ref(), has_sinks);
    }
}

impl VmafMeter {
    fn sink_event(&self, side: Side, event: gst::Event) -> bool {
        let Some(streaming) = self.streaming() else {
            return false;
        };
        match event.view() {
            EventView::Caps(caps) => streaming.set_caps(side, caps.caps()),
            EventView::Segment(segment) => streaming.set_segment(side, segment.segment()),
            EventView::Tag(tags) => streaming.set_tags(side, tags.tag()),
            EventView::StreamStart(_) => streaming.stream_start(side),
            EventView::FlushStart(_) => streaming.runs.flush_start(side, Some(event.seqnum())),
            EventView::FlushStop(_) => streaming.runs.flush_stop(side),
            EventView::Eos(_) => {
                let to_pass_on = (side == Side::Distorted).then_some(event);
                if let Some(late) = streaming.end_of_stream(side, to_pass_on) {
                    self.push_eos(late);
                }
                return true;
            }
            _ => {}
        }
        side == Side::Reference || self.pass_on(&streaming, event)
    }

    /// Sends an event of the distorted stream downstream, behind any buffers that wait for their scores.
    fn pass_on(&self, streaming: &Streaming, mut event: gst::Event) -> bool {
        if matches!(event.type_(), EventType::FlushStop | EventType::StreamStart) {
            self.has_ended_as_sink.store(false, Ordering::Relaxed);
        }
        if let Some(output) = &streaming.output {
            match event.type_() {
                EventType::FlushStart => output.flush_start(),
                EventType::FlushStop => output.flush_stop(),
                _ if event.is_serialized() => match output.queue_event(event) {
                    Some(unqueued) => event = unqueued,
                    None => return true,
                },
                _ => {}
            }
        }
        self.src.push_event(event) || !is_linked(&self.src)
    }

    pub(super) fn push_eos(&self, event: gst::Event) {
        if let Some(streaming) = self.streaming()
            && let Some(output) = &streaming.output
        {
            output.drain();
        }
        let element = self.obj();
        let message = gst::message::Eos::builder()
            .src(&*element)
            .seqnum(event.seqnum())
            .build();
        self.src.push_event(event);
        if element.element_flags().contains(gst::ElementFlags::SINK)
            && !self.has_ended_as_sink.swap(true, Ordering::Relaxed)
        {
            let _ = element.post_message(message);
        }
    }

    pub(super) fn src_event(&self, event: gst::Event) -> bool {
        match event.view() {
            EventView::Seek(seek) => match VmafLadder::of(&self.obj()) {
                Some(ladder) => ladder.seek(seek),
                None => seeking::seek_together(&[self.obj().clone()], seek),
            },
            // A decoder would answer by dropping frames, on one side only.
            EventView::Qos(_) => true,
            _ => self.sinks.distorted.push_event(event),
        }
    }

    fn query(&self, pad: &gst::Pad, query: &mut gst::QueryRef) -> bool {
        let streaming = self.streaming();
        if let QueryViewMut::Caps(query) = query.view_mut() {
            let sink = if *pad == self.src {
                &self.sinks.distorted
            } else {
                pad
            };
            let ours =
                (streaming.as_ref()).map_or_else(|| pad.pad_template_caps(), |of| of.caps(sink));
            negotiation::answer_caps(query, &ours, self.opposite(pad));
            // Video that cannot be measured is the last choice, but it still has to flow.
            if query.filter().is_some()
                && query.result().is_some_and(|caps| caps.is_empty())
                && streaming.is_some_and(|of| of.lets_anything_flow())
            {
                negotiation::answer_caps(query, &negotiation::any_video(), self.opposite(pad));
            }
            return true;
        }
        if let QueryViewMut::Context(query) = query.view_mut()
            && *pad != self.src
            && is_shared_context(query)
        {
            let mut others = [&self.src].into_iter().chain(self.sinks.iter());
            return !has_two_vulkan_decoders(self.sinks.iter())
                && others.any(|other| other != pad && other.peer_query(query));
        }
        let side = Side::BOTH
            .into_iter()
            .find(|&of| self.sinks.get(of) == Some(pad));
        match (streaming, side) {
            (Some(streaming), Some(side)) => self.sink_query(&streaming, side, pad, query),
            (Some(streaming), None) => self.src_query(&streaming, query),
            (None, _) => gst::Pad::query_default(pad, Some(&*self.obj()), query),
        }
    }

    fn sink_query(
        &self,
        streaming: &Streaming,
        side: Side,
        pad: &gst::Pad,
        query: &mut gst::QueryRef,
    ) -> bool {
        let src = self.opposite(pad).filter(|src| is_linked(src));
        if side == Side::Distorted
            && query.is_serialized()
            && let Some(output) = &streaming.output
        {
            output.wait_for_ready_buffers();
        }
        match query.view_mut() {
            QueryViewMut::Drain(query) => {
                streaming.release_buffers(side);
                if let Some(src) = src {
                    src.peer_query(query);
                }
                true
            }
            QueryViewMut::Allocation(query) => {
                if let Some(src) = src {
                    src.peer_query(query);
                }
                streaming.answer_allocation(side, pad, query, src.is_some())
            }
            _ => gst::Pad::query_default(pad, Some(&*self.obj()), query),
        }
    }

    fn src_query(&self, streaming: &Streaming, query: &mut gst::QueryRef) -> bool {
        if !gst::Pad::query_default(&self.src, Some(&*self.obj()), query) {
            return false;
        }
        if let QueryViewMut::Latency(query) = query.view_mut()
            && let Some(added) = streaming.added_latency()
            && let Ok(added) = gst::ClockTime::try_from(added)
        {
            let (is_live, least, most) = query.result();
            let most = most.map(|most| most.saturating_add(added));
            query.set(is_live, least.saturating_add(added), most);
        }
        true
    }

    /// The other end of the pass-through. The reference has none.
    fn opposite(&self, pad: &gst::Pad) -> Option<&gst::Pad> {
        if *pad == self.src {
            Some(&self.sinks.distorted)
        } else {
            (*pad == self.sinks.distorted).then_some(&self.src)
        }
    }
}
