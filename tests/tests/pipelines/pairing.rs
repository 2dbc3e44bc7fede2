//! Streams whose frames do not line up one for one.

use gst::ClockTime;
use gst::prelude::*;
use vmafcompare_tests::parity::assert_matches;
use vmafcompare_tests::picture::Clip;
use vmafcompare_tests::pipeline::{FRAME, Outcome, Pipeline, compare, source};

use crate::{clip, expected, feeds};

fn unmatched(outcome: &Outcome) -> [u64; 2] {
    ["ref-unmatched", "dist-unmatched"].map(|field| outcome.count(field))
}

#[test]
fn times_rounded_to_milliseconds_pair_as_by_index() {
    let clip = clip(24);
    let time = |index: u64| ClockTime::from_nseconds(index * 1_001_000_000 / 24);
    let rounded = |time: ClockTime| ClockTime::from_mseconds((time.useconds() + 500) / 1000);
    for rounded_side in 0..2 {
        let mut feeds = feeds(&clip).map(|feed| {
            feed.with_rate(24000, 1001)
                .timed(|index| (Some(time(index)), Some(time(1))))
        });
        feeds[rounded_side] = feeds[rounded_side]
            .clone()
            .timed(|index| (Some(rounded(time(index))), None));
        let outcome = compare(feeds.each_ref(), "").ok();
        assert_matches(&outcome.scores(), &expected(&clip, 0..24), "rounded times");
        assert_eq!(
            outcome.scores(),
            compare(feeds.each_ref(), "pairing=index").ok().scores()
        );
        assert!(
            unmatched(&outcome) == [0, 0]
                && !outcome.warned("longer")
                && !outcome.warned("ms away")
        );
    }
}

#[test]
fn frames_that_are_only_near_each_other_are_warned_of_once() {
    let [reference, distorted] = feeds(&clip(6));
    let delayed = distorted.timed(|index| {
        (
            Some(FRAME * index + ClockTime::from_mseconds(23)),
            Some(FRAME),
        )
    });
    let warnings = |properties| compare([&reference, &delayed], properties).ok().warnings;
    let about_skew = |warning: &&String| {
        warning.contains("frame 0 was paired with reference frame 1, 17.0 ms away")
    };
    assert_eq!(warnings("").iter().filter(about_skew).count(), 1);
    assert!(
        !warnings("pairing=index")
            .iter()
            .any(|warning| warning.contains("ms away"))
    );
}

#[test]
fn an_excerpt_is_scored_with_the_whole_references_motion() {
    let clip = clip(20);
    let [reference, distorted] = feeds(&clip);
    let outcome = compare([&reference, &distorted.only(5..15)], "").ok();
    assert_matches(&outcome.scores(), &expected(&clip, 5..15), "an excerpt");
    assert_eq!(outcome.each("index"), Vec::from_iter(0..10));
    assert_eq!(outcome.each("ref-index"), Vec::from_iter(5..15));
    assert_eq!(unmatched(&outcome), [5, 0]);
    assert!(outcome.warned("the reference was longer"));
}

#[test]
fn an_endless_reference_is_not_read_past_the_look_ahead() {
    let caps = "video/x-raw,format=I420,width=64,height=48";
    let line = format!(
        "videotestsrc ! {caps} ! c.ref_sink videotestsrc num-buffers=5 ! {caps} ! c.dist_sink vmafcompare name=c ! fakesink"
    );
    let outcome = Pipeline::new(&line).finish().ok();
    assert!(outcome.count("frames") == 5 && outcome.warned("the reference was longer"));
}

#[test]
fn half_the_frame_rate_gives_one_score_for_each_distorted_frame() {
    let clip = clip(20);
    let [fast, slow] = feeds(&clip);
    let fast = fast
        .with_rate(50, 1)
        .timed(|index| (Some(FRAME / 2 * index), Some(FRAME / 2)));
    let slow = slow
        .only((0..20).step_by(2))
        .timed(|index| (Some(FRAME * index), Some(FRAME)));
    let outcome = compare([&fast, &slow], "rates=as-is").ok();
    assert_matches(
        &outcome.scores(),
        &expected(&clip, (0..20).step_by(2)),
        "even frames",
    );
    assert!(unmatched(&outcome) == [10, 0] && !outcome.warned("longer"));
}

#[test]
fn variable_frame_rates_pair_by_buffer_time() {
    let clip = clip(18);
    let duration = |index: u64| ClockTime::from_mseconds([16, 17, 33][index as usize % 3]);
    let [reference, distorted] = feeds(&clip).map(|feed| {
        feed.with_rate(0, 1)
            .timed(|index| (Some((0..index).map(duration).sum()), Some(duration(index))))
    });
    let kept = || (0..18).filter(|&index| index != 7);
    let outcome = compare([&reference, &distorted.only(kept())], "").ok();
    assert_matches(&outcome.scores(), &expected(&clip, kept()), "variable rate");
    assert_eq!(unmatched(&outcome), [1, 0]);
}

#[test]
fn running_time_decides_and_not_the_timestamp() {
    let clip = clip(6);
    let [reference, distorted] = feeds(&clip);
    let late = distorted.timed(|index| (Some(ClockTime::SECOND + FRAME * index), Some(FRAME)));
    let pipeline = Pipeline::comparing("");
    pipeline
        .element("dist")
        .static_pad("src")
        .unwrap()
        .set_offset(-1_000_000_000);
    let outcome = pipeline.run([&reference, &late]).ok();
    assert_matches(&outcome.scores(), &expected(&clip, 0..6), "a pad offset");
    assert_eq!(
        [
            outcome.each("pts")[1],
            outcome.each("ref-pts")[1],
            outcome.each("running-time")[1]
        ],
        [1_040_000_000, 40_000_000, 40_000_000]
    );
}

#[test]
fn index_pairing_ignores_frames_past_the_last_pair() {
    let clip = clip(9);
    let short = Clip {
        reference: clip.reference[..5].to_vec(),
        distorted: clip.distorted[..5].to_vec(),
    };
    let [reference, distorted] = feeds(&clip).map(|feed| feed.timed(|_| (None, None)));
    let cases = [
        (9, 5, "reference was longer", [0, 0]),
        (5, 9, "distorted stream was longer", [0, 4]),
    ];
    for (references, distorteds, warning, left_over) in cases {
        let outcome = compare(
            [
                &reference.clone().only(0..references),
                &distorted.clone().only(0..distorteds),
            ],
            "pairing=index",
        )
        .ok();
        assert_matches(&outcome.scores(), &expected(&short, 0..5), warning);
        assert!(outcome.warned(warning) && unmatched(&outcome) == left_over);
    }
}

/// One thread then feeds both sinks, and sends both their EOS.
#[test]
fn a_tee_needs_no_queues_in_either_order() {
    let [feed, _] = feeds(&clip(70));
    for [first, second] in [["ref", "dist"], ["dist", "ref"]] {
        let line = format!(
            "{} ! tee name=t t. ! c.{first}_sink t. ! c.{second}_sink vmafcompare name=c model=none features=psnr|motion ! fakesink sync=false",
            source("in")
        );
        let pipeline = Pipeline::new(&line);
        pipeline.send_all("in", &feed);
        let outcome = pipeline.finish().ok();
        assert_eq!(
            (
                outcome.count("frames"),
                outcome.summary().get::<f64>("psnr_y-min").unwrap()
            ),
            (70, 60.0)
        );
    }
}
