//! What leaves `src`, and what the element tells its neighbours.

use gst::prelude::*;
use gst_video::{VideoCropMeta, VideoFormat, VideoMeta};
use vmafcompare_tests::oracle;
use vmafcompare_tests::parity::assert_matches;
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{FRAME, Feed, Pipeline, source};
use vmafcompare_tests::{clips, content};

use crate::{clip, feeds};

fn running_time(sample: &gst::Sample) -> gst::ClockTime {
    sample
        .segment()
        .unwrap()
        .downcast_ref::<gst::ClockTime>()
        .unwrap()
        .to_running_time(sample.buffer().unwrap().pts())
        .unwrap()
}

/// The encoder takes its whole look-ahead before it gives a frame, and the queues hold less than that.
#[test]
fn a_transcoder_with_default_queues_scores_every_frame() {
    const FRAMES: u64 = 150;
    let reference = content::moving(
        Geometry::new(320, 240, VideoFormat::I420),
        FRAMES as usize,
        2,
    )
    .reference;
    let encode = format!(
        "x264enc ! h264parse ! {} ! videoconvert ! video/x-raw,format=I420",
        clips::decoder()
    );
    let element =
        "vmafcompare name=c model=none features=psnr|motion ! appsink name=out sync=false";
    let pipeline = Pipeline::new(&format!(
        "{} ! tee name=t t. ! queue ! c.ref_sink t. ! queue ! {encode} ! c.dist_sink {element}",
        source("in")
    ));
    pipeline.send_all("in", &Feed::plain(&reference));
    let samples = pipeline.drain("out");
    let outcome = pipeline.finish().ok();

    let times: Vec<_> = (0..FRAMES).map(|index| FRAME * index).collect();
    assert_eq!(samples.iter().map(running_time).collect::<Vec<_>>(), times);
    assert_eq!(
        outcome.each("running-time"),
        times.iter().map(|time| time.nseconds()).collect::<Vec<_>>()
    );
    let clip = Clip {
        reference,
        distorted: clips::pictures(&samples),
    };
    assert_matches(
        &outcome.scores(),
        &oracle::score(&clip, "none", "psnr|motion").frames,
        "a transcoder",
    );
}

#[test]
fn every_distorted_buffer_leaves_untouched_whether_scored_or_not() {
    let [reference, distorted] = feeds(&clip(8));
    let pipeline = Pipeline::converting("identity", "", "! appsink name=out sync=false");
    pipeline.feed([&reference.only(2..5), &distorted]);
    let left = Feed::from(&pipeline.drain("out")[..]);
    let identity = |buffer: &gst::Buffer| {
        (
            buffer.peek_memory(0).as_ptr(),
            buffer.pts(),
            buffer.duration(),
        )
    };
    assert_eq!(left.caps, distorted.caps);
    assert_eq!(
        left.buffers.iter().map(identity).collect::<Vec<_>>(),
        distorted.buffers.iter().map(identity).collect::<Vec<_>>()
    );
    let outcome = pipeline.finish().ok();
    assert_eq!(
        [outcome.count("frames"), outcome.count("dist-unmatched")],
        [3, 5]
    );
}

#[test]
fn an_unlinked_src_still_ends_the_pipeline() {
    assert_eq!(
        Pipeline::converting("identity", "", "")
            .run(feeds(&clip(3)).each_ref())
            .ok()
            .count("frames"),
        3
    );
}

#[test]
fn an_unlinked_src_inside_a_bin_ends_it_too() {
    let line = format!(
        "{} ! c.ref_sink {} ! c.dist_sink ( vmafcompare name=c )",
        source("ref"),
        source("dist")
    );
    assert_eq!(
        Pipeline::new(&line)
            .run(feeds(&clip(3)).each_ref())
            .ok()
            .count("frames"),
        3
    );
}

#[test]
fn a_late_sink_cannot_make_the_decoder_drop_frames() {
    let pipeline = Pipeline::comparing("");
    pipeline.play();
    let (sender, passed) = std::sync::mpsc::channel();
    pipeline
        .element("dist")
        .static_pad("src")
        .unwrap()
        .add_probe(gst::PadProbeType::EVENT_UPSTREAM, move |_, probed| {
            let _ = sender.send(probed.event().unwrap().type_());
            gst::PadProbeReturn::Ok
        });
    let src = pipeline.element("c").static_pad("src").unwrap();
    src.send_event(gst::event::Qos::new(
        gst::QOSType::Underflow,
        2.0,
        1_000_000_000,
        Some(FRAME),
    ));
    src.send_event(gst::event::Navigation::new(gst::Structure::new_empty(
        "click",
    )));
    let passed: Vec<_> = passed.try_iter().collect();
    assert!(passed.contains(&gst::EventType::Navigation) && !passed.contains(&gst::EventType::Qos));
}

#[test]
fn only_the_distorted_side_follows_downstreams_caps() {
    let pipeline = Pipeline::converting("identity", "", "! video/x-raw,format=NV12 ! fakesink");
    let accepts = |pad, format: &str| {
        let caps = gst::Caps::builder("video/x-raw")
            .field("format", format)
            .build();
        pipeline
            .element("c")
            .static_pad(pad)
            .unwrap()
            .query_caps(None)
            .can_intersect(&caps)
    };
    assert!(accepts("dist_sink", "NV12") && !accepts("dist_sink", "I420"));
    assert!(accepts("ref_sink", "I420") && !accepts("ref_sink", "Y41B"));
}

#[test]
fn metas_are_promised_only_where_everyone_understands_them() {
    let [feed, _] = feeds(&clip(1));
    for (tail, distorted_metas) in [("! fakesink", [false; 2]), ("", [true; 2])] {
        let pipeline = Pipeline::converting("identity", "", tail);
        pipeline.play();
        for (pad, metas) in [("ref_sink", [true; 2]), ("dist_sink", distorted_metas)] {
            let mut query = gst::query::Allocation::new(Some(&feed.caps), true);
            assert!(
                pipeline
                    .element("c")
                    .static_pad(pad)
                    .unwrap()
                    .query(&mut query)
            );
            assert_eq!(
                [
                    query.find_allocation_meta::<VideoMeta>().is_some(),
                    query.find_allocation_meta::<VideoCropMeta>().is_some()
                ],
                metas
            );
            let (_, size, min, max) = query.allocation_pools().next().unwrap();
            assert!(size as usize == feed.buffers[0].size() && min > 0 && max == 0);
        }
    }
}

#[test]
fn videocrop_may_crop_by_meta() {
    let clip = content::moving(Geometry::new(96, 64, VideoFormat::I420), 3, 3);
    let crop = "videocrop left=6 top=4 right=10 bottom=2";
    let by_copy = Pipeline::converting(
        &format!("{crop} ! identity drop-allocation=true"),
        "features=psnr",
        "",
    );
    let by_meta = Pipeline::converting(crop, "features=psnr", "");
    let [copied, marked] =
        [by_copy, by_meta].map(|pipeline| pipeline.run(feeds(&clip).each_ref()).ok());
    assert_eq!(marked.setups[0].get::<u64>("width").unwrap(), 80);
    assert_eq!(marked.scores(), copied.scores());
}

#[test]
fn the_meta_has_a_coarse_map_when_asked() {
    let properties =
        "model=none features=psnr=enable_mse=true map=psnr map-cell=16 attach-meta=true";
    let pipeline = Pipeline::converting("identity", properties, "! appsink name=out sync=false");
    pipeline.feed(crate::feeds(&crate::clip(2)).each_ref());
    let samples = pipeline.drain("out");
    let buffer = samples[1].buffer().unwrap();
    let meta = gst::meta::CustomMeta::from_buffer(buffer, "VmafCompareMeta").unwrap();
    let fields = meta.structure();
    assert_eq!(
        ["map-columns", "map-rows"].map(|name| fields.get::<u64>(name).unwrap()),
        [4, 3]
    );
    let cells = fields.get::<gst::ArrayRef>("psnr-map").unwrap();
    let total: f32 = cells.iter().map(|cell| cell.get::<f32>().unwrap()).sum();
    let mse: f64 = fields.get("mse_y").unwrap();
    assert!(
        (f64::from(total) / 12.0 / mse - 1.0).abs() < 1e-6,
        "{fields}"
    );
}
