//! A DMA-BUF that its producer writes again and again, under fences.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use vmafcompare_tests::content;
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::picture::Clip;
use vmafcompare_tests::pipeline::{Feed, Pipeline};

use crate::dmabuf::Writable;
use crate::feeds::{Style, feed};
use crate::{GEOMETRY, QUICK, assert_scores};

/// One DMA-BUF carries every distorted frame in turn, as in a producer's pool.
struct Recycling {
    pipeline: Pipeline,
    clip: Clip,
    layout: Layout,
    surface: Writable,
    feed: Feed,
}

impl Recycling {
    fn start(frames: usize, style: Style, properties: &str) -> Self {
        let clip = content::moving(GEOMETRY, frames, 5);
        let layout = Layout::random(GEOMETRY, 256, &mut Rng::with_seed(5));
        let surface = Writable::new(&vec![0; layout.size]);
        let feed = feed(&clip.distorted, &layout, style, |_| {
            vec![surface.memory.clone()]
        });
        let pipeline = Pipeline::comparing(&format!("{QUICK} {properties}"));
        pipeline.send_all("ref", &Feed::plain(&clip.reference));
        Self {
            pipeline,
            clip,
            layout,
            surface,
            feed,
        }
    }

    fn draw(&self, frame: usize) {
        self.surface
            .write(&self.layout.bytes(&self.clip.distorted[frame]));
    }

    fn send(&self, frame: usize) {
        self.pipeline.send("dist", &self.feed.clone().only([frame]));
    }

    fn wait_for(&mut self, frame: usize) {
        self.pipeline
            .wait_until(|outcome| outcome.frames.len() > frame);
    }

    fn score(&mut self, frame: usize) {
        self.draw(frame);
        self.send(frame);
        self.wait_for(frame);
    }

    fn finish(self, what: &str) {
        self.pipeline.end("dist");
        assert_scores(&self.pipeline.finish().ok(), &self.clip, what);
    }
}

#[test]
fn an_import_is_made_once_and_shows_the_memorys_new_contents() {
    let imports = Arc::new(Mutex::new(0));
    let mut run = Recycling::start(5, Style::Old, "");
    let counter = imports.clone();
    gst::log::remove_default_log_function();
    gst::log::set_threshold_for_name("vmafcompare", gst::DebugLevel::Debug);
    let listener = gst::log::add_log_function(move |_, _, _, _, _, _, message| {
        *counter.lock().unwrap() += u32::from(
            message
                .get()
                .is_some_and(|text| text.starts_with("imported")),
        );
    });
    (0..5).for_each(|frame| run.score(frame));
    gst::log::remove_log_function(listener);
    run.finish("one recycled DMA-BUF");
    assert_eq!(*imports.lock().unwrap(), 1);
}

#[test]
fn a_late_fence_is_waited_for() {
    for (style, properties) in [
        (Style::Old, ""),
        (Style::Drm("NV12"), ""),
        (Style::Old, "import=readback"),
        (Style::Old, "backend=cpu"),
    ] {
        let mut run = Recycling::start(2, style, properties);
        // With everything compiled and imported, a read that did not wait would be over at once.
        run.score(0);
        let fence = run.surface.fence();
        run.send(1);
        std::thread::sleep(Duration::from_millis(1500));
        run.draw(1);
        fence.signal();
        run.wait_for(1);
        run.finish(&format!("a late fence under {style:?} {properties}"));
    }
}

#[test]
fn a_fence_that_never_signals_is_an_error() {
    let mut run = Recycling::start(2, Style::Old, "");
    run.score(0);
    let _fence = run.surface.fence();
    run.send(1);
    assert_eq!(
        run.pipeline
            .finish()
            .failed(&["dist_sink", "fence did not signal"])
            .count("frames"),
        1
    );
}
