//! `vmafanalyze`, which has no reference.

use gst::prelude::*;
use gst_video::VideoFormat::I420;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::oracle::logged_scores;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome, Pipeline, compare, source};

use crate::{SMALL, clip, read_log};

fn analyzing(properties: &str) -> Pipeline {
    let sink = "fakesink name=out sync=false";
    Pipeline::new(&format!(
        "{} ! vmafanalyze name=a {properties} ! {sink}",
        source("in")
    ))
}

fn analyze(feed: &Feed, properties: &str) -> Outcome {
    let pipeline = analyzing(properties);
    pipeline.send_all("in", feed);
    pipeline.finish()
}

#[test]
fn by_default_it_gives_every_metric_that_needs_no_reference() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.json");
    let feed = Feed::plain(&film(
        Geometry::new(224, 120, I420),
        &[(Shot::Moving(0.02), 4)],
        1,
    ));
    let outcome = analyze(&feed, &format!("log-location={path:?} window=80000000")).ok();
    let compared = compare(
        [&feed, &feed],
        "model=none features=cambi|motion|siti|blockiness|blur",
    );
    assert_eq!(outcome.scores(), compared.ok().scores());
    assert_eq!(logged_scores(&read_log(&path)), outcome.scores());
    assert_eq!(outcome.windows.len(), 2);
    let setup = &outcome.setups[0];
    assert!(setup.has_field("dist-import") && !setup.fields().any(|name| name.starts_with("ref-")));
}

#[test]
fn freeze_and_black_need_nothing_to_compare_with() {
    let shots = [
        (Shot::Moving(0.02), 10),
        (Shot::Still, 30),
        (Shot::Black, 30),
        (Shot::Moving(0.02), 5),
    ];
    let outcome = analyze(
        &Feed::plain(&film(SMALL, &shots, 1)),
        "features=siti alarms=freeze|black|loss",
    )
    .ok();
    assert_eq!(
        outcome.alarm_changes(),
        [
            ("freeze", true),
            ("freeze", false),
            ("black", true),
            ("black", false)
        ]
    );
    assert!(
        outcome
            .alarms
            .iter()
            .all(|alarm| alarm.get("cause") == Ok("sink"))
    );
}

#[test]
fn mistakes_are_named_in_its_own_words() {
    let feed = Feed::plain(&clip(2).distorted);
    analyze(&feed, "features=psnr").failed(&["psnr needs a reference"]);
    analyze(&feed, "features=blur alarms=ref-loss").failed(&["ref-loss needs a reference"]);
    let error = analyze(&feed, "features=blur crop=100x100+0+0")
        .error
        .unwrap();
    assert!(error.starts_with("sink: "), "{error}");
}

#[test]
fn a_seek_starts_another_run_and_a_live_source_is_missed() {
    let video = "video/x-raw,format=I420,width=64,height=48,framerate=25/1";
    let mut pipeline = Pipeline::new(&format!(
        "videotestsrc ! {video} ! vmafanalyze features=blur ! fakesink sync=false"
    ));
    pipeline.play();
    pipeline.wait_until(|outcome| !outcome.frames.is_empty());
    let set = gst::SeekType::Set;
    let stop = FRAME * 13 - FRAME / 2;
    pipeline
        .inner
        .seek(1.0, gst::SeekFlags::FLUSH, set, FRAME * 10, set, stop)
        .unwrap();
    let summaries = pipeline.finish().summaries;
    assert_eq!(summaries[0].get("reason"), Ok("flush"));
    assert_eq!(
        (summaries[1].get("reason"), summaries[1].get("frames")),
        (Ok("eos"), Ok(3u64))
    );

    let mut pipeline = Pipeline::new(&format!(
        "appsrc is-live=true caps={video} ! vmafanalyze features=blur alarms=loss:hold=0"
    ));
    pipeline.play();
    pipeline.wait_until(|outcome| !outcome.alarms.is_empty());
    assert_eq!(pipeline.outcome.alarms[0].get("cause"), Ok("sink"));
}
