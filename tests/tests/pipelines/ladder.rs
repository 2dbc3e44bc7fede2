//! `vmafladder`, against a `vmafcompare` for each rendition.

use gst::prelude::*;
use gst_video::VideoFormat::I420;
use needs::needs;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::oracle::Scores;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{Feed, Outcome, Pipeline, compare, source};
use vmafcompare_tests::{clips, content};

use crate::{clip, expected, feeds, read_log};

/// The sources are called `ref`, `d0`, `d1` and so on.
fn ladder(renditions: usize, rest: &str) -> Pipeline {
    let branch = |number| format!("{} ! l.dist_{number} ", source(&format!("d{number}")));
    let branches = String::from_iter((0..renditions).map(branch));
    Pipeline::new(&format!(
        "{} ! l.ref_sink {branches} vmafladder name=l {rest}",
        source("ref")
    ))
}

fn play(pipeline: &Pipeline, reference: &Feed, renditions: &[&Feed]) {
    pipeline.send_all("ref", reference);
    for (number, feed) in renditions.iter().enumerate() {
        pipeline.send_all(&format!("d{number}"), feed);
    }
}

#[track_caller]
fn finish(pipeline: Pipeline) -> Outcome {
    let outcome = pipeline.finish();
    assert_eq!((&outcome.error, outcome.ended), (&None, true));
    outcome
}

/// What was posted for one rendition.
fn of_pad(outcome: &Outcome, pad: &str) -> Outcome {
    let own = |all: &[gst::Structure]| {
        Vec::from_iter(all.iter().filter(|of| of.get("pad") == Ok(pad)).cloned())
    };
    Outcome {
        frames: own(&outcome.frames),
        summaries: own(&outcome.summaries),
        ..Outcome::default()
    }
}

#[track_caller]
fn assert_same(ours: &[Scores], theirs: &[Scores]) {
    assert!(!theirs.is_empty());
    assert_eq!(ours, theirs);
}

#[test]
fn renditions_of_other_sizes_rates_and_delays_have_a_vmafcompares_scores() {
    let clip = clip(24);
    let [reference, same] = feeds(&clip);
    let smaller = Feed::plain(&content::moving(Geometry::new(48, 36, I420), 24, 1).distorted);
    let slower = same.clone().only((0..24).step_by(2));
    let delayed = same.clone().delayed(gst::ClockTime::from_mseconds(200));
    let renditions = [&same, &smaller, &slower, &delayed, &same];
    let own = ["", "", "", "offset=200000000", "ref-crop=48x36+8+4"];

    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("scores.json");
    let pipeline = ladder(
        5,
        &format!(
            "features=psnr log-location={log:?} dist_3::{} dist_4::{}",
            own[3], own[4]
        ),
    );
    play(&pipeline, &reference, &renditions);
    let outcome = finish(pipeline);
    for (number, (feed, own)) in renditions.into_iter().zip(own).enumerate() {
        let alone = compare([&reference, feed], &format!("features=psnr {own}")).ok();
        let ours = of_pad(&outcome, &format!("dist_{number}"));
        assert_same(&ours.scores(), &alone.scores());
        let mut summary = ours.summary().clone();
        summary.remove_field("pad");
        assert_eq!(summary.to_string(), alone.summary().to_string());
        let log = read_log(&folder.path().join(format!("scores-dist_{number}.json")));
        assert_eq!(log["frames"].as_array().unwrap().len(), alone.frames.len());
    }
}

#[test]
fn a_rendition_that_fails_passes_on_and_leaves_the_others_alone() {
    let clip = clip(12);
    let [reference, good] = feeds(&clip);
    let other = Feed::plain(&content::moving(Geometry::new(48, 36, I420), 12, 1).distorted);
    let run = |properties: &str| {
        let pipeline = ladder(
            2,
            &format!("size=same {properties} l.src_1 ! appsink name=out sync=false"),
        );
        play(&pipeline, &reference, &[&good, &other]);
        pipeline
    };
    let pipeline = run("");
    assert_eq!(pipeline.drain("out").len(), 12);
    let outcome = pipeline.finish();
    assert!(
        outcome.ended && outcome.warned("dist_1 has failed"),
        "{outcome:?}"
    );
    assert_eq!(
        of_pad(&outcome, "dist_1").summary().get("reason"),
        Ok("error")
    );
    vmafcompare_tests::parity::assert_matches(
        &of_pad(&outcome, "dist_0").scores(),
        &expected(&clip, 0..12),
        "the other",
    );
    run("on-error=fail").finish().failed(&["dist_1"]);
}

#[test]
fn renditions_come_and_go_while_it_plays() {
    let clip = clip(20);
    let [reference, distorted] = feeds(&clip);
    let part = |feed: &Feed, frames: std::ops::Range<usize>| feed.clone().only(frames);
    let mut pipeline = ladder(2, &source("late"));
    pipeline.play();
    for (source, feed) in [("ref", &reference), ("d0", &distorted), ("d1", &distorted)] {
        pipeline.send(source, &part(feed, 0..10));
    }
    // A pair waits for the reference's next frame.
    pipeline.wait_until(|seen| seen.frames.len() == 18);

    let ladder = pipeline.element("l");
    pipeline.element("d1").set_state(gst::State::Null).unwrap();
    ladder.release_request_pad(&ladder.static_pad("dist_1").unwrap());
    assert!(ladder.static_pad("src_1").is_none());
    pipeline
        .element("late")
        .link_pads(None, &ladder, Some("dist_%u"))
        .unwrap();
    let stats = ladder.property::<gst::Structure>("stats");
    assert_eq!(
        Vec::from_iter(stats.fields().map(|of| of.as_str())),
        ["dist_0", "dist_2"]
    );
    let rest = [&reference, &distorted].map(|feed| part(feed, 10..20));
    for (source, feed) in [("ref", &rest[0]), ("d0", &rest[1]), ("late", &rest[1])] {
        pipeline.send(source, feed);
        pipeline.end(source);
    }
    let outcome = finish(pipeline);
    assert!(outcome.warned("dist_2 was requested after 10 frames"));
    let scores = |pad| of_pad(&outcome, pad).scores();
    assert_same(
        &scores("dist_0"),
        &compare([&reference, &distorted], "").scores(),
    );
    assert_same(
        &scores("dist_2"),
        &compare([&rest[0], &rest[1]], "").scores(),
    );
    assert_eq!(
        of_pad(&outcome, "dist_1").summary().get("reason"),
        Ok("stop")
    );
}

#[needs("libav")]
#[test]
fn one_seek_takes_all_inputs_to_the_same_frame() {
    let folder = tempfile::tempdir().unwrap();
    let feed = Feed::plain(&film(crate::SMALL, &[(Shot::Moving(0.03), 40)], 1));
    let decoded = |quantiser: u32| {
        let path = folder.path().join(format!("{quantiser}.mp4"));
        clips::write_mp4(&feed, quantiser, &path);
        format!("filesrc location={path:?} ! qtdemux ! h264parse ! avdec_h264")
    };
    let [reference, better, worse] = [10, 25, 40].map(decoded);
    let after_seek = |description: String| {
        let pipeline = Pipeline::new(&description);
        pipeline.inner.set_state(gst::State::Paused).unwrap();
        pipeline.wait_for_preroll();
        let second = gst::ClockTime::SECOND;
        pipeline
            .inner
            .seek_simple(gst::SeekFlags::FLUSH, second)
            .unwrap();
        pipeline.wait_for_preroll();
        pipeline.play();
        finish(pipeline)
    };
    let outcome = after_seek(format!(
        "{reference} ! l.ref_sink {better} ! l.dist_0 {worse} ! l.dist_1 vmafladder name=l \
         l.src_0 ! fakesink l.src_1 ! fakesink"
    ));
    for (pad, encode) in [("dist_0", better), ("dist_1", worse)] {
        let alone = after_seek(format!(
            "{reference} ! c.ref_sink {encode} ! c.dist_sink vmafcompare name=c ! fakesink"
        ));
        let [ours, theirs] = [of_pad(&outcome, pad), alone].map(|of| {
            let last = of.summaries.last().unwrap();
            (
                last.get::<u64>("frames").unwrap(),
                last.get::<f64>("vmaf").unwrap(),
            )
        });
        assert_eq!((ours, ours.0), (theirs, 15));
    }
}

#[needs("libav")]
#[test]
fn a_rendition_whose_demuxer_is_slow_to_start_misses_no_frame() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("encode.mp4");
    let [reference, distorted] = feeds(&clip(8));
    clips::write_mp4(&distorted, 20, &path);
    let rest =
        format!("filesrc location={path:?} ! identity sleep-time=300000 ! decodebin ! l.dist_0");
    let pipeline = ladder(0, &rest);
    pipeline.send_all("ref", &reference);
    let outcome = finish(pipeline);
    assert_eq!(
        (outcome.count("frames"), outcome.warned("requested")),
        (8, false)
    );
}

#[test]
fn a_reference_that_is_not_linked_is_named() {
    let pipeline = Pipeline::new(&format!(
        "{} ! l.dist_0 vmafladder name=l on-error=fail",
        source("d0")
    ));
    pipeline.send_all("d0", &feeds(&clip(2))[1]);
    pipeline.finish().failed(&["ref_sink", "linked"]);
}
