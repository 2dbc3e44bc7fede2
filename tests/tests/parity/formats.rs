//! Pixel formats and memory layouts.

use fastrand::Rng;
use gst_video::VideoFormat::{self, *};
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::parity::{DEFAULT_MODEL, assert_matches, check_feeds};
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{Feed, Pipeline, compare};
use vmafcompare_tests::{content, oracle};

/// Each planar format, and the others that hold the same samples.
const FAMILIES: [(VideoFormat, &[VideoFormat]); 12] = [
    (I420, &[Yv12, Nv12, Nv21]),
    (Y42b, &[Nv16, Nv61, Yuy2, Yvyu, Uyvy, Vyuy]),
    (Y444, &[Nv24, Vuya, Ayuv]),
    (Gray8, &[]),
    (I42010le, &[P01010le]),
    (I42210le, &[V210, Y210]),
    (Y44410le, &[Y410]),
    (I42012le, &[P012Le]),
    (I42212le, &[Y212Le]),
    (Y44412le, &[Y412Le]),
    (P016Le, &[]),
    (Y44416le, &[]),
];

#[test]
fn every_format_with_any_stride_offset_and_crop() {
    let mut rng = Rng::with_seed(10);
    for &format in FAMILIES
        .iter()
        .flat_map(|(planar, others)| [planar].into_iter().chain(*others))
    {
        for alignment in [1, 16] {
            let geometry = Geometry::new(
                rng.usize(33..140) | 1 & alignment,
                rng.usize(33..70) | 1 & alignment,
                format,
            );
            let clip = content::moving(geometry, 2, rng.u64(..));
            let feeds = clip.sides().map(|pictures| {
                Feed::laid_out(pictures, &Layout::random(geometry, alignment, &mut rng))
            });
            check_feeds(&clip, feeds.each_ref(), DEFAULT_MODEL, "psnr");
        }
    }
}

/// GStreamer's own converter confirms what each format means.
#[test]
fn a_lossless_conversion_changes_no_score() {
    for (planar, others) in FAMILIES {
        let clip = content::moving(Geometry::new(96, 40, planar), 2, 11);
        let expected = oracle::score(&clip, "none", "psnr|motion").frames;
        for format in others {
            let convert = format!(
                "videoconvert dither=none chroma-mode=none ! video/x-raw,format={}",
                format.to_str()
            );
            let pipeline = Pipeline::converting(
                &convert,
                "model=none features=psnr|motion",
                "! fakesink sync=false",
            );
            assert_matches(
                &pipeline
                    .run(clip.sides().map(Feed::plain).each_ref())
                    .ok()
                    .scores(),
                &expected,
                format.to_str(),
            );
        }
    }
}

#[test]
fn rgb_scores_the_same_in_every_arrangement() {
    let scores = |planar: VideoFormat, format: VideoFormat| {
        let clip = content::moving(Geometry::new(96, 40, planar), 2, 16);
        let convert = format!(
            "videoconvert dither=none ! video/x-raw,format={}",
            format.to_str()
        );
        let pipeline = Pipeline::converting(
            &convert,
            "model=none features=psnr",
            "! fakesink sync=false",
        );
        pipeline
            .run(clip.sides().map(Feed::plain).each_ref())
            .ok()
            .scores()
    };
    for (planar, others) in [(Gbr, [Rgbp, Bgrp]), (Gbr10le, [Rgb10a2Le, Bgr10a2Le])] {
        let expected = scores(planar, planar);
        for format in others {
            assert_eq!(scores(planar, format), expected, "{format:?}");
        }
    }
}

#[test]
fn the_sides_may_differ_in_format() {
    let [planar, packed] =
        [I42210le, V210].map(|format| content::moving(Geometry::new(77, 45, format), 2, 12));
    check_feeds(
        &planar,
        [
            &Feed::plain(&planar.reference),
            &Feed::plain(&packed.distorted),
        ],
        DEFAULT_MODEL,
        "psnr",
    );
}

#[test]
fn rows_may_run_from_the_bottom_up() {
    let geometry = Geometry::new(70, 41, Nv12);
    let clip = content::moving(geometry, 2, 13);
    let layout = Layout::random(geometry, 1, &mut Rng::with_seed(13)).upside_down();
    check_feeds(
        &clip,
        clip.sides()
            .map(|pictures| Feed::laid_out(pictures, &layout))
            .each_ref(),
        DEFAULT_MODEL,
        "psnr",
    );
}

#[test]
fn planes_may_have_a_memory_each() {
    let geometry = Geometry::new(64, 48, I420);
    let clip = content::moving(geometry, 2, 14);
    let layout = Layout::plain(geometry);
    let feeds = clip.sides().map(|pictures| {
        let split = |picture| {
            let bytes = layout.bytes(picture);
            let mut buffer = gst::Buffer::new();
            for ends in [&layout.offsets[..], &[layout.size]].concat().windows(2) {
                buffer
                    .make_mut()
                    .append_memory(gst::Memory::from_slice(bytes[ends[0]..ends[1]].to_vec()));
            }
            buffer
        };
        Feed::new(Feed::plain(pictures).caps, pictures.iter().map(split))
    });
    check_feeds(&clip, feeds.each_ref(), DEFAULT_MODEL, "psnr");
}

#[test]
fn batch_size_changes_no_bit() {
    let feeds = content::moving(Geometry::new(64, 64, Gray8), 40, 15)
        .sides()
        .map(Feed::plain);
    let [roomy, cramped] = ["", "max-memory=40960"]
        .map(|limit| compare(feeds.each_ref(), &format!("profile=true {limit}")).ok());
    assert_eq!(roomy.scores(), cramped.scores());
    assert!(cramped.profile.unwrap().get::<u64>("batches").unwrap() >= 40);
}
