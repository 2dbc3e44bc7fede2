//! `attach-meta`.

use gst::meta::CustomMeta;
use gst::prelude::*;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{Feed, Pipeline};

use crate::plain_scaler::scale;
use crate::{CHEAP, SMALL, programme};

pub fn scores_of(sample: &gst::Sample) -> Option<gst::Structure> {
    let mut fields = CustomMeta::from_buffer(sample.buffer().unwrap(), "VmafCompareMeta")
        .ok()?
        .structure()
        .to_owned();
    fields.set_name("vmafcompare-frame");
    Some(fields)
}

#[test]
fn scored_buffers_carry_their_message_and_all_leave_in_order() {
    let pictures = programme(40);
    let halve = |picture| {
        scale(
            picture,
            Geometry {
                width: 32,
                height: 24,
                ..SMALL
            },
            "bicubic",
            [[false; 2]; 2],
        )
    };
    let full = Feed::plain(&pictures);
    let half = Feed::plain(&Vec::from_iter(pictures.iter().map(halve)));
    for settings in [
        "pairing=index",
        "subsample=3",
        "pairing=content dist-skip=2",
    ] {
        let pipeline = Pipeline::converting(
            "identity",
            &format!("attach-meta=true {settings}"),
            "! appsink name=out sync=false max-buffers=1",
        );
        pipeline.send_all("ref", &full.clone().only(0..35));
        pipeline.send("dist", &full.clone().only(0..20));
        pipeline.send_all("dist", &half.clone().only(20..40));
        let samples = pipeline.drain("out");
        let outcome = pipeline.finish().ok();
        let left = |sample: &gst::Sample| {
            (
                sample.buffer().unwrap().pts(),
                sample
                    .caps()
                    .unwrap()
                    .structure(0)
                    .unwrap()
                    .get::<i32>("width")
                    .unwrap(),
            )
        };
        let sent =
            (0..40).map(|index| (full.buffers[index].pts(), if index < 20 { 64 } else { 32 }));
        assert_eq!(
            Vec::from_iter(samples.iter().map(left)),
            Vec::from_iter(sent),
            "{settings}"
        );
        assert!(outcome.frames.len() >= 12, "{settings}");
        assert_eq!(
            Vec::from_iter(samples.iter().filter_map(scores_of)),
            outcome.frames,
            "{settings}"
        );
    }
}

#[test]
fn a_seek_and_a_stop_free_the_held_buffers() {
    let source = "videotestsrc pattern=ball ! video/x-raw,format=I420,width=64,height=48,framerate=25/1 ! queue";
    let element = format!("vmafcompare name=c attach-meta=true {CHEAP}");
    let pipeline = Pipeline::new(&format!(
        "{source} ! c.ref_sink {source} ! c.dist_sink {element} ! appsink name=out sync=false max-buffers=1"
    ));
    pipeline.play();
    for seconds in [0, 7, 2, 30].map(gst::ClockTime::from_seconds) {
        pipeline.wait_for_preroll();
        pipeline
            .inner
            .seek_simple(gst::SeekFlags::FLUSH, seconds)
            .unwrap();
        let sample = pipeline.pull("out").unwrap();
        assert_eq!(
            scores_of(&sample).unwrap().get::<u64>("ref-pts").unwrap(),
            seconds.nseconds()
        );
    }
    assert_eq!(pipeline.stop().error, None);
}
