//! One attempt at receiving a network stream, whose end or failure the rest of the pipeline never hears of.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gst::prelude::*;
use gst::{EventType, MessageView, PadProbeReturn, PadProbeType};
use parking_lot::Mutex;

use super::restart::{Breakdown, explain};

/// A source can hang without a word. The first picture may have to wait for a playlist, a segment and a key frame.
const FIRST_PICTURE_TIMEOUT: Duration = Duration::from_secs(30);
const NEXT_PICTURE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Connection {
    bin: gst::Bin,
    bus: gst::Bus,
    opened: Instant,
    last_warning: Option<String>,
    flow: Arc<Mutex<Flow>>,
}

#[derive(Clone, Copy, Default)]
struct Flow {
    last_picture: Option<Instant>,
    has_ended: bool,
}

impl Connection {
    /// Adds a decoder of `url` to a pipeline that is playing, and sends its pictures to `target`.
    pub fn open(url: &str, pipeline: &gst::Pipeline, target: &gst::Pad) -> Result<Self> {
        let raw_video = gst::Caps::builder("video/x-raw").any_features().build();
        let decoder = gst::ElementFactory::make("uridecodebin")
            .property("uri", url)
            .property("caps", raw_video)
            .property("expose-all-streams", false)
            .build()?;
        let pacer = gst::ElementFactory::make("clocksync").build()?;
        let inlet = pacer.static_pad("sink").context("no sink")?;
        let connection = Self {
            bin: gst::Bin::builder().async_handling(true).build(),
            bus: gst::Bus::new(),
            opened: Instant::now(),
            last_warning: None,
            flow: Arc::default(),
        };
        connection.bin.add_many([&decoder, &pacer])?;
        let outlet = gst::GhostPad::with_target(&pacer.static_pad("src").context("no src")?)?;
        connection.bin.add_pad(&outlet)?;
        follow_flow(outlet.upcast_ref(), connection.flow.clone());
        decoder.connect_pad_added(move |_, pad| take_video(pad, &inlet));

        connection.bin.set_locked_state(true);
        pipeline.add(&connection.bin)?;
        connection.bin.set_bus(Some(&connection.bus));
        outlet.link(target)?;
        // If this fails, the bus says why.
        let _ = connection.bin.set_state(gst::State::Playing);
        Ok(connection)
    }

    pub fn has_delivered(&self) -> bool {
        self.flow.lock().last_picture.is_some()
    }

    pub fn breakdown(&mut self) -> Option<Breakdown> {
        for message in self.bus.iter() {
            match message.view() {
                MessageView::Error(error) => return Some(error.into()),
                MessageView::Warning(warning) => {
                    self.last_warning = Some(explain(&warning.error(), warning.debug()))
                }
                _ => {}
            }
        }
        let flow = *self.flow.lock();
        let (since, timeout) = match flow.last_picture {
            _ if flow.has_ended => return Some(Breakdown::End),
            Some(time) => (time, NEXT_PICTURE_TIMEOUT),
            None => (self.opened, FIRST_PICTURE_TIMEOUT),
        };
        (since.elapsed() > timeout).then(|| Breakdown::Silence(timeout, self.last_warning.take()))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.bin.set_state(gst::State::Null);
        if let Some(pipeline) = self.bin.parent().and_downcast::<gst::Bin>() {
            let _ = pipeline.remove(&self.bin);
        }
    }
}

/// Notes the pictures, and keeps back the events that would end the element's run.
fn follow_flow(outlet: &gst::Pad, flow: Arc<Mutex<Flow>>) {
    let kinds = PadProbeType::DATA_DOWNSTREAM | PadProbeType::EVENT_FLUSH;
    outlet.add_probe(kinds, move |_, probed| {
        match probed.event().map(|event| event.type_()) {
            None => flow.lock().last_picture = Some(Instant::now()),
            Some(EventType::Eos) => {
                flow.lock().has_ended = true;
                return PadProbeReturn::Handled;
            }
            Some(EventType::FlushStart | EventType::FlushStop) => return PadProbeReturn::Handled,
            Some(_) => {}
        }
        PadProbeReturn::Ok
    });
}

/// Links the decoder's first video. It gets new pads when the programme changes, after it has removed the old ones.
fn take_video(pad: &gst::Pad, inlet: &gst::Pad) {
    let Some(pacer) = inlet.parent_element() else {
        return;
    };
    if inlet.is_linked() || pad.link(inlet).is_err() {
        return;
    }
    let mut latency = gst::query::Latency::new();
    let is_live = pad.query(&mut latency) && latency.result().0;
    // HLS comes a segment at a time, and counts from its own start.
    pacer.set_property("sync", !is_live);
    if !is_live && let Some(now) = pacer.current_running_time() {
        pad.set_offset(now.nseconds() as i64);
    }
}
