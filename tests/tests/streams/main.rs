//! Streams as they really come: scaled, delayed, with frames lost, and live.

mod advice;
mod alignment;
mod chaos;
mod harmless;
mod ignoring;
mod live;
mod matching;
mod meta;
mod monitoring;
mod off_air;
mod plain_scaler;
mod scaling;
mod selection;

use gst_video::VideoFormat;
use vmafcompare_tests::clips;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::picture::{Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, Outcome, pass_through};

const SMALL: Geometry = Geometry::new(64, 48, VideoFormat::I420);
/// For tests that are not about the scores. Equal pictures give `psnr_y` its ceiling.
const CHEAP: &str = "model=none features=psnr=enable_chroma=false";
const CEILING: f64 = 60.0;
const BRISK: Shot = Shot::Moving(0.02);

/// Small pictures that all differ.
fn programme(frames: usize) -> Vec<Picture> {
    film(SMALL, &[(BRISK, frames)], 1)
}

/// The pictures at `1 / divisor` of their size, after x264 at a constant quantiser.
fn rendition(pictures: &[Picture], divisor: usize, quantiser: u32) -> Feed {
    let Geometry { width, height, .. } = pictures[0].geometry;
    let size = format!(
        "videoscale ! video/x-raw,width={},height={}",
        width / divisor,
        height / divisor
    );
    let chain = format!(
        "{size} ! {} ! h264parse ! {}",
        clips::encoder(quantiser),
        clips::decoder()
    );
    let feed = Feed::from(&pass_through(&Feed::plain(pictures), &chain)[..]);
    Feed::new(feed.caps, feed.buffers)
}

/// Leaves out the warnings about this machine's GPUs.
fn warnings_about_the_streams(outcome: &Outcome) -> Vec<String> {
    let warnings = outcome.warnings.iter().cloned();
    warnings
        .filter(|text| !text.contains("does the scoring"))
        .collect()
}

/// Under [`CHEAP`]: there are this many pairs, and each is of two equal pictures.
#[track_caller]
fn assert_all_equal(outcome: &Outcome, pairs: usize) {
    assert_eq!(
        Vec::from_iter(outcome.scores().iter().map(|scores| scores["psnr_y"])),
        vec![CEILING; pairs]
    );
}
