//! Pipelines around the element, and what they post.

use gst::prelude::*;
use gst::{ClockTime, MessageView, Structure};

use crate::environment;
use crate::oracle::Scores;
use crate::packing::{Layout, video_info};
use crate::picture::Picture;

/// Only ever reached by a hang.
const PATIENCE: ClockTime = ClockTime::from_seconds(600);
pub const FRAME: ClockTime = ClockTime::from_mseconds(40);

/// What one `appsrc` sends.
#[derive(Clone)]
pub struct Feed {
    pub caps: gst::Caps,
    pub buffers: Vec<gst::Buffer>,
}

impl Feed {
    /// At 25 frames a second.
    pub fn new(caps: gst::Caps, buffers: impl IntoIterator<Item = gst::Buffer>) -> Self {
        Self { caps, buffers: buffers.into_iter().collect() }.timed(|index| (Some(FRAME * index), Some(FRAME)))
    }

    pub fn plain(pictures: &[Picture]) -> Self {
        Self::laid_out(pictures, &Layout::plain(pictures[0].geometry))
    }

    pub fn laid_out(pictures: &[Picture], layout: &Layout) -> Self {
        Self::new(
            video_info(pictures[0].geometry).to_caps().unwrap(),
            pictures.iter().map(|picture| layout.buffer(picture)),
        )
    }

    /// `times` gives each buffer's timestamp and duration.
    pub fn timed(mut self, mut times: impl FnMut(u64) -> (Option<ClockTime>, Option<ClockTime>)) -> Self {
        for (index, buffer) in (0..).zip(&mut self.buffers) {
            let ((pts, duration), buffer) = (times(index), buffer.make_mut());
            buffer.set_pts(pts);
            buffer.set_duration(duration);
        }
        self
    }

    /// Keeps these frames, with their times.
    pub fn only(mut self, indices: impl IntoIterator<Item = usize>) -> Self {
        self.buffers = indices.into_iter().map(|index| self.buffers[index].clone()).collect();
        self
    }

    /// Later by `delay`.
    pub fn delayed(mut self, delay: ClockTime) -> Self {
        for buffer in &mut self.buffers {
            let pts = buffer.pts().map(|pts| pts + delay);
            buffer.make_mut().set_pts(pts);
        }
        self
    }

    /// With these fields, in the syntax of caps, added to its caps.
    pub fn tagged(mut self, fields: &str) -> Self {
        let fields: Structure = format!("tags,{fields}").parse().unwrap();
        fields.iter().for_each(|(name, value)| self.caps.make_mut().set_value(name, value.clone()));
        self
    }

    pub fn with_rate(mut self, numerator: i32, denominator: i32) -> Self {
        self.caps.make_mut().set("framerate", gst::Fraction::new(numerator, denominator));
        self
    }
}

/// What the element, or anything else, has posted.
#[derive(Default, Debug)]
pub struct Outcome {
    pub setups: Vec<Structure>,
    pub frames: Vec<Structure>,
    pub summaries: Vec<Structure>,
    pub windows: Vec<Structure>,
    pub alarms: Vec<Structure>,
    /// Each with the number of frame messages before it.
    pub alignments: Vec<(usize, Structure)>,
    pub profile: Option<Structure>,
    pub warnings: Vec<String>,
    /// The first one.
    pub error: Option<String>,
    pub ended: bool,
}

impl Outcome {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.error, None);
        assert_eq!(self.summary().get::<&str>("reason").unwrap(), "eos");
        assert!(self.ended);
        self
    }

    /// The error must hold all of `causes`.
    #[track_caller]
    pub fn failed(self, causes: &[&str]) -> Self {
        let error = self.error.as_ref().expect("an error");
        assert!(causes.iter().all(|cause| error.contains(cause)), "{error:?} does not name {causes:?}");
        self
    }

    #[track_caller]
    pub fn summary(&self) -> &Structure {
        assert_eq!(self.summaries.len(), 1, "one summary");
        &self.summaries[0]
    }

    pub fn count(&self, field: &str) -> u64 {
        self.summary().get(field).unwrap()
    }

    /// An integer field of every frame message.
    pub fn each(&self, field: &str) -> Vec<u64> {
        self.frames.iter().map(|frame| frame.get(field).unwrap()).collect()
    }

    pub fn scores(&self) -> Vec<Scores> {
        let doubles = |frame: &Structure| {
            frame.iter().filter_map(|(key, value)| Some((key.to_string(), value.get::<f64>().ok()?))).collect()
        };
        self.frames.iter().map(doubles).collect()
    }

    /// The reference's and the distorted stream's, in the only setup message.
    #[track_caller]
    pub fn routes(&self) -> [&str; 2] {
        assert_eq!(self.setups.len(), 1, "one setup: {:?}", self.setups);
        ["ref-import", "dist-import"].map(|field| self.setups[0].get(field).unwrap())
    }

    /// Each alarm message's name, and whether it was a raising.
    pub fn alarm_changes(&self) -> Vec<(&str, bool)> {
        self.alarms.iter().map(|alarm| (alarm.get("alarm").unwrap(), alarm.get("raised").unwrap())).collect()
    }

    /// The states that the alignment has gone through.
    pub fn lock_states(&self) -> Vec<&str> {
        let mut states: Vec<&str> = self.alignments.iter().map(|(_, fields)| fields.get("state").unwrap()).collect();
        states.dedup();
        states
    }

    pub fn warned(&self, text: &str) -> bool {
        self.warnings.iter().any(|warning| warning.contains(text))
    }

    pub fn record(&mut self, message: &gst::Message) {
        match (message.view(), message.structure()) {
            (MessageView::Eos(_), _) => self.ended = true,
            (MessageView::Error(error), _) => {
                _ = self.error.get_or_insert(format!("{} ({:?})", error.error(), error.debug()))
            }
            (MessageView::Warning(warning), _) => self.warnings.push(warning.error().to_string()),
            (MessageView::Element(_), Some(fields)) => match fields.name().as_str() {
                "vmafcompare-setup" => self.setups.push(fields.to_owned()),
                "vmafcompare-frame" => self.frames.push(fields.to_owned()),
                "vmafcompare-summary" => self.summaries.push(fields.to_owned()),
                "vmafcompare-window" => self.windows.push(fields.to_owned()),
                "vmafcompare-alarm" => self.alarms.push(fields.to_owned()),
                "vmafcompare-alignment" => self.alignments.push((self.frames.len(), fields.to_owned())),
                "vmafcompare-profile" => self.profile = Some(fields.to_owned()),
                _ => {}
            },
            _ => {}
        }
    }
}

pub struct Pipeline {
    pub inner: gst::Pipeline,
    pub outcome: Outcome,
}

/// An `appsrc` that never blocks whoever fills it.
pub fn source(name: &str) -> String {
    format!("appsrc name={name} format=time max-bytes=0")
}

impl Pipeline {
    pub fn new(description: &str) -> Self {
        environment::keep_device_open();
        let parsed = gst::parse::launch_full(description, None, gst::ParseFlags::FATAL_ERRORS);
        Self { inner: parsed.unwrap().downcast().unwrap(), outcome: Outcome::default() }
    }

    /// The sources `ref` and `dist` into the element `c`, which has these properties.
    pub fn comparing(properties: &str) -> Self {
        Self::converting("identity", properties, "! fakesink sync=false")
    }

    /// Likewise, with `filter` before each sink and `tail` after the element.
    pub fn converting(filter: &str, properties: &str, tail: &str) -> Self {
        let [reference, distorted] = ["ref", "dist"].map(|side| format!("{} ! {filter} ! c.{side}_sink", source(side)));
        Self::new(&format!("{reference} {distorted} vmafcompare name=c {properties} {tail}"))
    }

    pub fn element(&self, name: &str) -> gst::Element {
        self.inner.by_name(name).unwrap()
    }

    /// A failure shows on the bus.
    pub fn play(&self) {
        let _ = self.inner.set_state(gst::State::Playing);
    }

    pub fn send(&self, source: &str, feed: &Feed) {
        let source = self.element(source);
        source.set_property("caps", &feed.caps);
        feed.buffers.iter().for_each(|buffer| _ = source.emit_by_name::<gst::FlowReturn>("push-buffer", &[buffer]));
    }

    pub fn end(&self, source: &str) {
        let _ = self.element(source).emit_by_name::<gst::FlowReturn>("end-of-stream", &[]);
    }

    /// Reads the bus until `done`, an error or the end.
    pub fn wait_until(&mut self, mut done: impl FnMut(&Outcome) -> bool) {
        let bus = self.inner.bus().unwrap();
        while !(done(&self.outcome) || self.outcome.ended || self.outcome.error.is_some()) {
            let message =
                bus.timed_pop(PATIENCE).unwrap_or_else(|| panic!("the pipeline hangs after {:?}", self.outcome));
            self.outcome.record(&message);
        }
    }

    /// Reads what has been posted so far.
    pub fn read_bus(&mut self) {
        self.inner.bus().unwrap().iter().for_each(|message| self.outcome.record(&message));
    }

    /// Stops at once, and returns everything that was posted.
    pub fn stop(mut self) -> Outcome {
        self.inner.set_auto_flush_bus(false);
        self.inner.set_state(gst::State::Null).unwrap();
        self.read_bus();
        std::mem::take(&mut self.outcome)
    }

    /// Plays to the end, or to an error.
    pub fn finish(mut self) -> Outcome {
        if self.inner.current_state() == gst::State::Null && self.inner.pending_state() == gst::State::VoidPending {
            self.play();
        }
        self.wait_until(|_| false);
        self.stop()
    }

    /// Plays, and gives `source` the whole of its stream.
    pub fn send_all(&self, source: &str, feed: &Feed) {
        self.play();
        self.send(source, feed);
        self.end(source);
    }

    /// Likewise for `ref` and `dist`.
    pub fn feed(&self, feeds: [&Feed; 2]) {
        ["ref", "dist"].into_iter().zip(feeds).for_each(|(source, feed)| self.send_all(source, feed));
    }

    pub fn run(self, feeds: [&Feed; 2]) -> Outcome {
        self.feed(feeds);
        self.finish()
    }

    /// The samples that reach the `appsink` called `name`, from now until its stream ends.
    pub fn drain(&self, name: &str) -> Vec<gst::Sample> {
        let sink = self.element(name);
        let next = || sink.emit_by_name::<Option<gst::Sample>>("try-pull-sample", &[&PATIENCE.nseconds()]);
        std::iter::from_fn(next).collect()
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let _ = self.inner.set_state(gst::State::Null);
    }
}

/// Scores two feeds with an element that has these properties.
pub fn compare(feeds: [&Feed; 2], properties: &str) -> Outcome {
    Pipeline::comparing(properties).run(feeds)
}

/// What comes out of `filter` when `feed` goes in.
pub fn pass_through(feed: &Feed, filter: &str) -> Vec<gst::Sample> {
    let pipeline = Pipeline::new(&format!("{} ! {filter} ! appsink name=out sync=false", source("in")));
    pipeline.send_all("in", feed);
    let samples = pipeline.drain("out");
    assert_eq!(pipeline.finish().error, None);
    samples
}

impl From<&[gst::Sample]> for Feed {
    fn from(samples: &[gst::Sample]) -> Self {
        Self {
            caps: samples[0].caps_owned().unwrap(),
            buffers: samples.iter().map(|sample| sample.buffer_owned().unwrap()).collect(),
        }
    }
}
