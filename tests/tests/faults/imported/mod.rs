//! Faults that meet frames in a producer's own memory. cuda.rs and the guest bring the kinds of memory.

mod calls;
mod loss;
mod metas;

use std::time::{Duration, Instant};

use gst_video::{VideoFormat, VideoMeta};
use vmafcompare_tests::oracle::{self, Scores};
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, Outcome, Pipeline};
use vmafcompare_tests::process::TIMEOUT;

pub use loss::Show;
pub use metas::{BAD_CROPS, BAD_PLANES, CROPPINGS, REARRANGEMENTS};

pub const GEOMETRY: Geometry = Geometry::new(70, 46, VideoFormat::Nv12);

/// A kind of memory.
pub struct Kind {
    pub name: &'static str,
    pub route: &'static str,
    /// What it needs of the element.
    pub settings: &'static str,
    /// Puts each picture in a new memory, with a video meta.
    pub make: fn(&[Picture]) -> Feed,
}

impl Kind {
    /// `psnr` sees every sample, and compiles quickly.
    fn settings_with(&self, others: &str) -> String {
        format!(
            "model=none features=psnr pairing=index {} {others}",
            self.settings
        )
    }

    #[track_caller]
    fn assert_in_place(&self, outcome: &Outcome, what: &str) {
        let reasons = Vec::from_iter(
            outcome
                .setups
                .iter()
                .filter_map(|setup| setup.get::<&str>("reason").ok()),
        );
        assert_eq!(outcome.count("host-copies"), 0, "{what}: {reasons:#?}");
        assert_eq!(outcome.routes(), [self.route; 2], "{what}");
    }
}

fn sound_scores(clip: &Clip) -> Vec<Scores> {
    oracle::score(clip, "none", "psnr").frames
}

/// As its video meta has it.
fn layout_of(buffer: &gst::BufferRef) -> Layout {
    let meta = buffer.meta::<VideoMeta>().unwrap();
    let frame = Geometry::new(meta.width() as usize, meta.height() as usize, meta.format());
    let mut layout = Layout::plain(frame);
    (layout.offsets, layout.strides, layout.size) = (
        meta.offset().to_vec(),
        meta.stride().to_vec(),
        buffer.size(),
    );
    layout
}

/// Nobody else may hold the buffer.
pub fn draw(buffer: &mut gst::Buffer, picture: &Picture) {
    let bytes = layout_of(buffer).bytes(picture);
    buffer
        .get_mut()
        .unwrap()
        .map_writable()
        .unwrap()
        .copy_from_slice(&bytes);
}

/// `appsrc` may pass on a copy of a buffer, which shares its memory.
fn are_back(buffers: &[gst::Buffer]) -> bool {
    buffers
        .iter()
        .all(|buffer| buffer.is_writable() && buffer.is_all_memory_writable())
}

/// Until `done`, an error or the end. Unlike [`Pipeline::wait_until`], it needs no message to wake it.
#[track_caller]
fn wait_for(pipeline: &mut Pipeline, what: &str, done: impl Fn(&Pipeline) -> bool) {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        pipeline.read_bus();
        let Outcome {
            frames,
            warnings,
            error,
            ended,
            ..
        } = &pipeline.outcome;
        if done(pipeline) || error.is_some() || *ended {
            return;
        }
        assert!(
            Instant::now() < deadline,
            "waited in vain for {what}, after {} scores and {warnings:?}",
            frames.len()
        );
        std::thread::sleep(Duration::from_millis(2));
    }
}
