//! A driver, a device or a disk that fails: the element gives a right score or a clear message, and nothing leaks.

mod allocation;
mod driver;
mod known_answers;
mod logs;
mod loss;

use gst::prelude::*;
use gst_video::VideoFormat;
use vmafcompare_tests::content;
use vmafcompare_tests::oracle::Scores;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome, Pipeline, source};

const SMALL: Geometry = Geometry::new(64, 48, VideoFormat::I420);
const SIDES: [&str; 2] = ["ref", "dist"];
/// Quick to compile.
const CHEAP: &str = "model=none features=psnr=enable_chroma=false";
/// Likewise, and a pair's scores depend on the frames around it.
const WITH_MOTION: &str = "model=none features=psnr=enable_chroma=false|motion";

fn feeds(geometry: Geometry, frames: usize) -> [Feed; 2] {
    content::moving(geometry, frames, 1).sides().map(Feed::plain)
}

/// Unlike [`Pipeline::new`], this keeps no device open.
fn pipeline(live: [bool; 2], settings: &str) -> Pipeline {
    let [reference, distorted] = [0, 1]
        .map(|side| format!("{} is-live={} min-latency=0 ! c.{}_sink", source(SIDES[side]), live[side], SIDES[side]));
    let sink = "fakesink name=out sync=false async=false";
    let line = format!("{reference} {distorted} vmafcompare name=c {settings} ! {sink}");
    Pipeline { inner: gst::parse::launch(&line).unwrap().downcast().unwrap(), outcome: Outcome::default() }
}

fn of_files(settings: &str) -> Pipeline {
    pipeline([false; 2], settings)
}

/// An element that holds the device open while it lives.
fn keeper() -> Pipeline {
    let keeper = of_files(CHEAP);
    keeper.inner.set_state(gst::State::Paused).unwrap();
    keeper
}

/// A live pipeline that is sent a short clip over and over.
struct Broadcast {
    pipeline: Pipeline,
    feeds: [Feed; 2],
    sent: u64,
}

impl Broadcast {
    const LOOP: usize = 8;

    fn new(settings: &str) -> Self {
        let pipeline = pipeline([true; 2], &format!("max-delay=60000000000 {settings}"));
        pipeline.play();
        Self { pipeline, feeds: feeds(SMALL, Self::LOOP), sent: 0 }
    }

    fn send(&mut self) {
        for (side, feed) in SIDES.into_iter().zip(&self.feeds) {
            let frame = feed.clone().only([self.sent as usize % feed.buffers.len()]);
            self.pipeline.send(side, &frame.timed(|_| (Some(FRAME * self.sent), Some(FRAME))));
        }
        self.sent += 1;
    }

    /// Frames that have left through `src`.
    fn passed(&self) -> u64 {
        self.pipeline.element("out").property::<gst::Structure>("stats").get("rendered").unwrap()
    }

    /// Each frame has to come out before the next goes in.
    #[track_caller]
    fn run_until(&mut self, done: impl Fn(&Outcome) -> bool) {
        const MOST_FRAMES: u64 = 6000;
        let start = self.sent;
        while !done(&self.pipeline.outcome) {
            assert!(self.sent < start + MOST_FRAMES, "{:?}", self.pipeline.outcome.warnings);
            self.send();
            for waited in 0.. {
                std::thread::sleep(std::time::Duration::from_millis(10));
                self.pipeline.read_bus();
                assert_eq!(self.pipeline.outcome.error, None);
                assert!(waited < 3000, "the video has stalled");
                if self.passed() == self.sent {
                    break;
                }
            }
        }
    }

    #[track_caller]
    fn run_for(&mut self, frames: u64) {
        let left = std::cell::Cell::new(frames);
        self.run_until(|_| left.replace(left.get().saturating_sub(1)) == 0);
    }

    /// Until a few of the frames that are yet to be sent have been scored.
    #[track_caller]
    fn score_some(&mut self) {
        let first = self.sent;
        self.run_until(|outcome| outcome.each("index").iter().filter(|&&index| index >= first).count() >= 3);
    }

    /// Every pair must be accounted for.
    #[track_caller]
    fn finish(self) -> Outcome {
        SIDES.into_iter().for_each(|side| self.pipeline.end(side));
        let outcome = self.pipeline.finish().ok();
        assert_eq!(outcome.count("frames"), outcome.frames.len() as u64);
        assert_eq!(outcome.count("frames") + outcome.count("skipped"), self.sent);
        outcome
    }
}

/// Each pair that was scored must have the scores that it has in `sound`.
#[track_caller]
fn assert_right(outcome: &Outcome, sound: &[Scores]) {
    assert_eq!(
        outcome.scores(),
        Vec::from_iter(outcome.each("index").iter().map(|&index| sound[index as usize].clone()))
    );
}

fn read_log(path: &std::path::Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}
