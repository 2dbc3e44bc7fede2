//! The element in the pipelines that people build.

mod analyze;
mod backends;
mod errors;
mod ladder;
mod launch;
mod lifecycle;
mod manual;
mod pairing;
mod passthrough;
mod preroll;
mod recording;
mod reports;
mod vulkan;

use gst_video::VideoFormat;
use vmafcompare_tests::content;
use vmafcompare_tests::oracle::{self, Scores};
use vmafcompare_tests::parity::DEFAULT_MODEL;
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::Feed;

const SMALL: Geometry = Geometry::new(64, 48, VideoFormat::I420);

fn clip(frames: usize) -> Clip {
    content::moving(SMALL, frames, 1)
}

fn feeds(clip: &Clip) -> [Feed; 2] {
    clip.sides().map(Feed::plain)
}

/// What libvmaf gives these frames when it sees the whole clip.
fn expected(clip: &Clip, frames: impl IntoIterator<Item = usize>) -> Vec<Scores> {
    let all = oracle::score(clip, DEFAULT_MODEL, "").frames;
    frames.into_iter().map(|index| all[index].clone()).collect()
}

fn read_log(path: &std::path::Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}
