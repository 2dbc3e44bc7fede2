//! Whatever is wrong, the bus says what, and what was scored is kept.

use gst::ClockTime;
use gst::prelude::*;
use gst_video::VideoFormat::{Gray8, I420};
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{FRAME, Feed, Pipeline, compare, source};
use vmafcompare_tests::{content, environment};

use crate::{SMALL, clip, feeds, read_log};

fn feed(geometry: Geometry, frames: usize) -> Feed {
    Feed::plain(&content::moving(geometry, frames, 1).reference)
}

#[test]
fn bad_settings_are_named() {
    let cases: &[(&str, &[&str])] = &[
        (
            "model=vmaf_v0.61",
            &["vmaf_v0.61", "vmafcompare models install", "vmaf_v0.6.1neg"],
        ),
        (
            "model=/nowhere/model.json",
            &["/nowhere/model.json", "No such file"],
        ),
        (
            "model=vmaf_v0.6.1:enable_transfrom=true",
            &["enable_transfrom", "enable_transform"],
        ),
        (
            "model=vmaf_v0.6.1:vif.gain=1",
            &["\"gain\"", "vif_enhn_gain_limit"],
        ),
        (
            "model=vmaf_v0.6.1:psnr.enable_mse=true",
            &["uses no feature \"psnr\""],
        ),
        ("model=vmaf_v0.6.1:name=pts", &["\"pts\"", "clashes"]),
        (
            "model=vmaf_v0.6.1|vmaf_v0.6.1:name=vmaf-min",
            &["\"vmaf-min\"", "clashes"],
        ),
        (
            "model=vmaf_v0.6.1|vmaf_v0.6.1neg:name=vmaf",
            &["two scores", "\"vmaf\""],
        ),
        ("features=ciede=fast=true", &["\"fast\"", "it has none"]),
        ("model=none", &["nothing to measure"]),
        ("features=pnsr", &["\"pnsr\"", "psnr"]),
        (
            "features=psnr=enable_chrome=true",
            &["enable_chrome", "enable_chroma"],
        ),
        (
            "features=psnr=enable_mse=yes",
            &["enable_mse", "true or false"],
        ),
        (
            "features=vif=vif_enhn_gain_limit=0.5",
            &["vif_enhn_gain_limit", "between 1 and 100"],
        ),
        (
            "features=psnr=min_sse=1|psnr=min_sse=2",
            &["twice", "min_sse"],
        ),
        (
            "features=adm=adm_norm_view_dist=1",
            &["adm_norm_view_dist", "at least 3240"],
        ),
        (
            "features=adm=adm_csf_mode=2:adm_norm_view_dist=4",
            &["adm_csf_mode", "1080 at 3 or 5"],
        ),
        (
            "log-location=/nowhere/log.json",
            &["/nowhere/log.json", "No such file"],
        ),
        ("log-location=/dev/full", &["/dev/full", "No space"]),
        ("device=abacus", &["device=abacus", "the devices are 0: "]),
        ("size=big", &["\"big\"", "WIDTHxHEIGHT"]),
        ("size=0x48", &["\"0x48\"", "16384"]),
        ("pairing=index offset=5", &["offset", "ref-skip"]),
        ("window=5", &["window", "nanoseconds"]),
        ("max-delay=18446744073709551615", &["max-delay", "a year"]),
        (
            "pairing=content max-memory=100000",
            &["max-delay of 2 s", "75 frames", "max-memory to 230400"],
        ),
        ("alarms=\"vmfa<70\"", &["\"vmfa\"", "integer_adm2", "vmaf"]),
        ("alarms=frozen", &["\"frozen\"", "freeze"]),
        ("start-frame=7", &["start-frame", "none of the 2"]),
        ("device=57", &["device=57"]),
        ("max-memory=1000", &["max-memory", "30720 bytes"]),
        ("import=zero-copy", &["zero-copy", "system memory"]),
    ];
    let feeds = feeds(&clip(2));
    for (properties, causes) in cases {
        assert!(
            compare(feeds.each_ref(), properties)
                .failed(causes)
                .frames
                .is_empty()
        );
    }
}

#[test]
fn a_broken_model_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let feeds = feeds(&clip(2));
    let path = folder.path().join("broken.json");
    let good = std::fs::read_to_string(environment::model_path("vmaf_v0.6.1")).unwrap();
    let cases = [
        (String::new(), "not a libvmaf JSON model"),
        (
            good[..good.len() / 2].to_owned(),
            "not a libvmaf JSON model",
        ),
        ("{}".to_owned(), "no model_dict"),
        (good.replace("total_sv 211", "total_sv 212"), "total_sv"),
        (good.replace("\"slopes\"", "\"_slopes\""), "slopes"),
        (good.replace("\"slopes\"", "\"slops\""), "slops"),
        (good.replace("adm2_score", "adm9_score"), "adm9_score"),
    ];
    for (contents, cause) in cases {
        std::fs::write(&path, contents).unwrap();
        compare(feeds.each_ref(), &format!("model={path:?}")).failed(&["broken.json", cause]);
    }
}

#[test]
fn a_picture_too_small_names_the_metric_and_its_smallest_size() {
    let cases = [
        ((64, 16), "", "adm", "33x33"),
        ((32, 64), "", "adm", "33x33"),
        ((15, 64), "model=none features=vif", "vif", "16x16"),
    ];
    for ((width, height), properties, metric, smallest) in cases {
        let feed = feed(Geometry::new(width, height, I420), 1);
        compare([&feed, &feed], properties).failed(&[
            &format!("{width}x{height}"),
            metric,
            smallest,
        ]);
    }
}

#[test]
fn a_picture_too_large_is_refused() {
    let feed = feed(Geometry::new(16386, 34, Gray8), 1);
    compare([&feed, &feed], "").failed(&["16386x34", "too large", "16384"]);
}

#[test]
fn no_pairs_at_all_is_an_error() {
    let [reference, distorted] = feeds(&clip(3));
    let late = distorted
        .clone()
        .timed(|index| (Some(ClockTime::SECOND * 9 + FRAME * index), Some(FRAME)));
    let outcome = compare([&reference, &late], "").failed(&[
        "no frames were paired",
        "9.000 s",
        "pairing=index",
    ]);
    assert_eq!(
        (
            outcome.summary().get::<&str>("reason").unwrap(),
            outcome.count("frames")
        ),
        ("error", 0)
    );
    let nothing = distorted.clone().only([]);
    compare([&reference, &nothing], "").failed(&["no frames were paired", "dist_sink 0"]);
    compare([&nothing, &distorted], "").failed(&["no frames were paired", "ref_sink received 0"]);
    compare([&nothing, &nothing], "").failed(&["no frames were paired"]);
    compare([&reference, &distorted.timed(|_| (None, None))], "")
        .failed(&["dist_sink has no timestamp", "pairing=index"]);
}

#[test]
fn a_sink_that_is_never_linked_is_an_error() {
    let pipeline = Pipeline::new(&format!(
        "{} ! c.dist_sink vmafcompare name=c ! fakesink",
        source("dist")
    ));
    pipeline.send_all("dist", &feed(SMALL, 2));
    pipeline.finish().failed(&["ref_sink is not linked"]);
}

#[test]
fn a_stall_at_the_memory_limit_is_reported_but_a_pause_is_no_stall() {
    let mut paused = Pipeline::converting("identity", "max-memory=100000", "");
    paused.send_all("ref", &feed(SMALL, 40));
    paused.send("dist", &feed(SMALL, 1));
    paused.wait_until(|outcome| !outcome.frames.is_empty());
    paused.inner.set_state(gst::State::Paused).unwrap();

    let pipeline = Pipeline::comparing("max-memory=100000");
    pipeline.play();
    pipeline.send("ref", &feed(SMALL, 40));
    pipeline
        .finish()
        .failed(&["stalled", "max-memory", "dist_sink has sent nothing"]);
    assert_eq!(paused.stop().error, None);
}

#[test]
fn a_bad_buffer_loses_nothing_that_came_before_it() {
    let folder = tempfile::tempdir().unwrap();
    let clip = clip(4);
    let path = folder.path().join("log.json");
    type Spoil = fn(&mut Layout);
    let cases: [(Spoil, &str); 4] = [
        (|layout| layout.strides[0] = 10, "stride of 10"),
        (|layout| layout.strides[0] = 1000, "its memory has 4608"),
        (
            |layout| layout.offsets[0] = usize::MAX,
            "its memory has 4608",
        ),
        (
            |layout| (layout.frame.width, layout.origin) = (66, (4, 0)),
            "crop",
        ),
    ];
    for (spoil, cause) in cases {
        let [reference, distorted] = feeds(&clip);
        let mut layout = Layout::plain(SMALL);
        let mut bad = gst::Buffer::from_slice(layout.bytes(&clip.distorted[3]));
        spoil(&mut layout);
        layout.describe(bad.make_mut(), SMALL);
        let mut pipeline = Pipeline::comparing(&format!("log-location={path:?}"));
        pipeline.play();
        pipeline.send("ref", &reference);
        pipeline.send("dist", &distorted.clone().only(0..3));
        pipeline.wait_until(|outcome| outcome.frames.len() == 3);
        pipeline.send("dist", &Feed::new(distorted.caps, vec![bad; 4]).only([3]));
        let outcome = pipeline.finish().failed(&["dist_sink", cause]);
        let log = read_log(&path);
        assert_eq!(
            (
                outcome.count("frames"),
                log["frames"].as_array().unwrap().len()
            ),
            (3, 3)
        );
        assert_eq!(log["vmafcompare"]["reason"], "error");
    }
}

#[test]
fn settings_and_models_past_the_limits_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let feeds = feeds(&clip(1));
    let path = folder.path().join("model.json");
    let members = Vec::from_iter((0..257).map(|member| format!("\"{member}\":{{}}"))).join(",");
    let files = [
        (" ".repeat((16 << 20) + 1), "larger than 16777216 bytes"),
        (
            format!("{{\"model_dict\":{}", "[".repeat(100_000)),
            "recursion limit",
        ),
        (format!("{{{members}}}"), "more than 256 members"),
    ];
    for (contents, cause) in files {
        std::fs::write(&path, contents).unwrap();
        compare(feeds.each_ref(), &format!("model={path:?}")).failed(&["model.json", cause]);
    }
    for (property, entry, kind) in [
        ("model", "vmaf_v0.6.1", "models"),
        ("features", "psnr", "features"),
        ("alarms", "loss", "alarms"),
    ] {
        compare(
            feeds.each_ref(),
            &format!("{property}={}", [entry; 65].join("|")),
        )
        .failed(&["more than 64", kind]);
    }
}
