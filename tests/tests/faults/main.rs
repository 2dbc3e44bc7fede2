//! A driver, a device or a disk that fails: the element gives a right score or a clear message, and nothing leaks.

mod allocation;
mod backends;
mod cuda;
mod driver;
mod hangs;
mod imported;
mod logs;
mod loss;
mod rig;
mod self_test;

use gst_video::VideoFormat;
use vmafcompare_tests::content;
use vmafcompare_tests::oracle::Scores;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome, Pipeline};

use rig::{SIDES, keeper, of_files, passed, pipeline, read_log};

const SMALL: Geometry = Geometry::new(64, 48, VideoFormat::I420);
/// Quick to compile.
const CHEAP: &str = "model=none features=psnr=enable_chroma=false";
/// Likewise, and a pair's scores depend on the frames around it.
const WITH_MOTION: &str = "model=none features=psnr=enable_chroma=false|motion";

fn feeds(geometry: Geometry, frames: usize) -> [Feed; 2] {
    content::moving(geometry, frames, 1)
        .sides()
        .map(Feed::plain)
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
        Self {
            pipeline,
            feeds: feeds(SMALL, Self::LOOP),
            sent: 0,
        }
    }

    fn send(&mut self) {
        for (side, feed) in SIDES.into_iter().zip(&self.feeds) {
            let frame = feed.clone().only([self.sent as usize % feed.buffers.len()]);
            self.pipeline.send(
                side,
                &frame.timed(|_| (Some(FRAME * self.sent), Some(FRAME))),
            );
        }
        self.sent += 1;
    }

    /// Each frame has to come out before the next goes in.
    #[track_caller]
    fn run_until(&mut self, done: impl Fn(&Outcome) -> bool) {
        const MAX_FRAMES: u64 = 6000;
        let start = self.sent;
        while !done(&self.pipeline.outcome) {
            assert!(
                self.sent < start + MAX_FRAMES,
                "{:?}",
                self.pipeline.outcome.warnings
            );
            self.send();
            for waited in 0.. {
                std::thread::sleep(std::time::Duration::from_millis(10));
                self.pipeline.read_bus();
                assert_eq!(self.pipeline.outcome.error, None);
                assert!(waited < 3000, "the video has stalled");
                if passed(&self.pipeline) == self.sent {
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
        self.run_until(|outcome| {
            outcome
                .each("index")
                .iter()
                .filter(|&&index| index >= first)
                .count()
                >= 3
        });
    }

    /// Every pair must be accounted for.
    #[track_caller]
    fn finish(self) -> Outcome {
        SIDES.into_iter().for_each(|side| self.pipeline.end(side));
        let outcome = self.pipeline.finish().ok();
        assert_eq!(outcome.count("frames"), outcome.frames.len() as u64);
        assert_eq!(
            outcome.count("frames") + outcome.count("skipped"),
            self.sent
        );
        outcome
    }
}

/// Each pair that was scored must have the scores that it has in `sound`.
#[track_caller]
fn assert_right(outcome: &Outcome, sound: &[Scores]) {
    assert_eq!(
        outcome.scores(),
        Vec::from_iter(
            outcome
                .each("index")
                .iter()
                .map(|&index| sound[index as usize].clone())
        )
    );
}

#[test]
fn metas_that_do_not_fit_system_memory_are_refused_and_others_are_followed() {
    const SYSTEM: imported::Kind = imported::Kind {
        name: "system memory",
        route: "upload",
        settings: "",
        make: Feed::plain,
    };
    SYSTEM.refuses(&imported::BAD_CROPS);
    SYSTEM.refuses(&imported::BAD_PLANES);
    SYSTEM.follows(&[imported::CROPPINGS, imported::REARRANGEMENTS].concat());
}
