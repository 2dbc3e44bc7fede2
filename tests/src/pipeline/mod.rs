//! Pipelines around the element.

mod feed;
mod outcome;

use gst::ClockTime;
use gst::prelude::*;
use gst_app::{AppSink, AppSrc};

pub use feed::{FRAME, Feed};
pub use outcome::Outcome;

use crate::environment;

/// Only a hang takes this long.
const TIMEOUT: ClockTime = ClockTime::from_seconds(600);
/// The names of the two sources, and the start of the names of their sinks.
pub const SIDES: [&str; 2] = ["ref", "dist"];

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
        Self {
            inner: parsed.unwrap().downcast().unwrap(),
            outcome: Outcome::default(),
        }
    }

    /// The sources `ref` and `dist` into the element `c`, which has these properties.
    pub fn comparing(properties: &str) -> Self {
        Self::converting("identity", properties, "! fakesink sync=false")
    }

    /// Like [`Self::comparing`], with `filter` before each sink and `tail` after the element.
    pub fn converting(filter: &str, properties: &str, tail: &str) -> Self {
        let [reference, distorted] =
            SIDES.map(|side| format!("{} ! {filter} ! c.{side}_sink", source(side)));
        Self::new(&format!(
            "{reference} {distorted} vmafcompare name=c {properties} {tail}"
        ))
    }

    pub fn element(&self, name: &str) -> gst::Element {
        self.inner.by_name(name).unwrap()
    }

    pub fn app_src(&self, name: &str) -> AppSrc {
        self.element(name).downcast().unwrap()
    }

    /// How many frames the sink called `name` has taken.
    pub fn rendered(&self, name: &str) -> u64 {
        let stats = self.element(name).property::<gst::Structure>("stats");
        stats.get("rendered").unwrap()
    }

    /// A failure shows on the bus.
    pub fn play(&self) {
        let _ = self.inner.set_state(gst::State::Playing);
    }

    pub fn send(&self, source: &str, feed: &Feed) {
        let source = self.app_src(source);
        source.set_caps(Some(&feed.caps));
        for buffer in &feed.buffers {
            // A pipeline that has stopped refuses buffers, and says why on its bus.
            let _ = source.push_buffer(buffer.clone());
        }
    }

    pub fn end(&self, source: &str) {
        let _ = self.app_src(source).end_of_stream();
    }

    /// Reads the bus until `done`, an error or the end.
    pub fn wait_until(&mut self, mut done: impl FnMut(&Outcome) -> bool) {
        let bus = self.inner.bus().unwrap();
        while !(done(&self.outcome) || self.outcome.ended || self.outcome.error.is_some()) {
            let message = bus
                .timed_pop(TIMEOUT)
                .unwrap_or_else(|| panic!("the pipeline hangs after {:?}", self.outcome));
            self.outcome.record(&message);
        }
    }

    /// Reads what has been posted so far.
    pub fn read_bus(&mut self) {
        self.inner
            .bus()
            .unwrap()
            .iter()
            .for_each(|message| self.outcome.record(&message));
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
        if self.inner.current_state() == gst::State::Null
            && self.inner.pending_state() == gst::State::VoidPending
        {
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

    /// Plays, and gives `ref` and `dist` the whole of their streams.
    pub fn feed(&self, feeds: [&Feed; 2]) {
        SIDES
            .into_iter()
            .zip(feeds)
            .for_each(|(source, feed)| self.send_all(source, feed));
    }

    pub fn run(self, feeds: [&Feed; 2]) -> Outcome {
        self.feed(feeds);
        self.finish()
    }

    /// Waits until a change of state or a seek is complete.
    #[track_caller]
    pub fn wait_for_preroll(&self) {
        assert_eq!(
            self.inner.state(TIMEOUT).0,
            Ok(gst::StateChangeSuccess::Success)
        );
    }

    /// The next sample that reaches the `appsink` called `name`, unless its stream ends.
    pub fn pull(&self, name: &str) -> Option<gst::Sample> {
        let sink: AppSink = self.element(name).downcast().unwrap();
        sink.try_pull_sample(TIMEOUT)
    }

    /// Every sample that reaches the `appsink` called `name` until its stream ends.
    pub fn drain(&self, name: &str) -> Vec<gst::Sample> {
        std::iter::from_fn(|| self.pull(name)).collect()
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
    let pipeline = Pipeline::new(&format!(
        "{} ! {filter} ! appsink name=out sync=false",
        source("in")
    ));
    pipeline.send_all("in", feed);
    let samples = pipeline.drain("out");
    assert_eq!(pipeline.finish().error, None);
    samples
}
