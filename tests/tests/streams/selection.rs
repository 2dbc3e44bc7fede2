//! Choosing which frames meet, and which pairs are scored.

use gst::ClockTime;
use vmafcompare_tests::content;
use vmafcompare_tests::oracle::{self, Scores};
use vmafcompare_tests::parity::{DEFAULT_MODEL, assert_matches};
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome, Pipeline, compare};

use crate::{CHEAP, SMALL, assert_all_equal, programme, warnings_about_the_streams};

/// Everything that reads neighbouring frames, or the whole run.
const TEMPORAL: &str = "psnr=enable_apsnr=true|float_motion|motion=motion_five_frame_window=true:motion_moving_average=true";

fn pick(scores: &[Scores], outcome: &Outcome) -> Vec<Scores> {
    outcome
        .each("index")
        .into_iter()
        .map(|index| scores[index as usize].clone())
        .collect()
}

#[test]
fn elapsed_and_offset_pair_a_side_that_starts_later() {
    let feed = Feed::plain(&programme(12));
    for (milliseconds, late) in [(20, 1), (200, 1), (200, 0)] {
        let mut feeds = [feed.clone(), feed.clone()];
        feeds[late] = feed.clone().delayed(ClockTime::from_mseconds(milliseconds));
        let offset = milliseconds as i64 * if late == 1 { 1_000_000 } else { -1_000_000 };
        for setting in ["pairing=elapsed".to_owned(), format!("offset={offset}")] {
            let outcome = compare(feeds.each_ref(), &format!("{CHEAP} {setting}")).ok();
            assert_all_equal(&outcome, 12);
            assert_eq!(warnings_about_the_streams(&outcome), [""; 0]);
            assert_eq!(
                outcome.each("running-time")[0],
                feeds[1].buffers[0].pts().unwrap().nseconds()
            );
        }
    }
}

#[test]
fn skipped_frames_were_never_sent() {
    let clip = content::moving(SMALL, 9, 1);
    let rest = Clip {
        reference: clip.reference[3..].to_vec(),
        distorted: clip.distorted[3..].to_vec(),
    };
    let feeds = [
        Feed::plain(&clip.reference),
        Feed::plain(&clip.distorted[2..]),
    ];
    for pairing in ["index", "elapsed"] {
        let pipeline = Pipeline::converting(
            "identity",
            &format!("pairing={pairing} ref-skip=3 dist-skip=1"),
            "! appsink name=out sync=false",
        );
        pipeline.feed(feeds.each_ref());
        assert_eq!(pipeline.drain("out").len(), 7);
        let outcome = pipeline.finish().ok();
        assert_matches(
            &outcome.scores(),
            &oracle::score(&rest, DEFAULT_MODEL, "").frames,
            "after skips",
        );
        assert_eq!(
            [
                outcome.each("ref-index")[0],
                outcome.count("ref-unmatched"),
                outcome.count("dist-unmatched")
            ],
            [0; 3]
        );
    }
}

#[test]
fn subsampling_changes_no_score() {
    let feeds = content::moving(SMALL, 23, 1).sides().map(Feed::plain);
    for (features, step) in [
        (TEMPORAL, 3),
        ("", 2),
        (
            "motion=motion_five_frame_window=true:motion_moving_average=true",
            11,
        ),
    ] {
        let [all, some] = [1, step].map(|step| {
            compare(
                feeds.each_ref(),
                &format!("features={features:?} subsample={step}"),
            )
            .ok()
        });
        assert_eq!(some.each("index"), Vec::from_iter((0..23).step_by(step)));
        assert_eq!(some.scores(), pick(&all.scores(), &some));
        assert_eq!(
            (some.count("frames") as usize, some.count("skipped")),
            (some.frames.len(), 0)
        );
        assert_eq!(
            some.summary().get::<f64>("apsnr_y").ok(),
            all.summary().get::<f64>("apsnr_y").ok()
        );
    }
}

#[test]
fn a_pair_still_sees_the_one_before_it() {
    let feeds = content::moving(
        Geometry {
            width: 176,
            height: 176,
            ..SMALL
        },
        9,
        1,
    )
    .sides()
    .map(Feed::plain);
    let [all, some] = ["", "start-frame=6 subsample=2"].map(|selection| {
        compare(
            feeds.each_ref(),
            &format!("model=none features=speed_temporal {selection}"),
        )
        .ok()
    });
    assert_eq!(
        (some.each("index"), some.scores()),
        (vec![6, 8], pick(&all.scores(), &some))
    );
}

#[test]
fn chunks_add_up_to_the_whole_run() {
    let [reference, distorted] = content::moving(SMALL, 24, 1).sides().map(Feed::plain);
    let distorted = distorted.only((0..24).filter(|index| ![2, 8, 9, 20].contains(index)));
    for pairing in ["timestamp", "index"] {
        // The least memory that is allowed.
        let settings = format!("features={TEMPORAL:?} pairing={pairing} max-memory=61440");
        let whole = compare([&reference, &distorted], &settings).ok();
        let chunks = [
            "num-frames=7",
            "start-frame=7 num-frames=8",
            "start-frame=15",
        ]
        .map(|range| compare([&reference, &distorted], &format!("{settings} {range}")).ok());
        assert_eq!(
            chunks.each_ref().map(|chunk| chunk.each("index")[0]),
            [0, 7, 15]
        );
        assert_eq!(
            chunks.iter().flat_map(Outcome::scores).collect::<Vec<_>>(),
            whole.scores()
        );
        assert_eq!(
            chunks
                .iter()
                .map(|chunk| chunk.count("ref-unmatched"))
                .sum::<u64>(),
            whole.count("ref-unmatched")
        );
        assert!(!chunks[0].warned("longer"));
    }
}

#[test]
fn num_frames_ends_endless_sources_only_if_nothing_follows() {
    let source = "videotestsrc ! video/x-raw,format=I420,width=64,height=48,framerate=25/1";
    let line = format!(
        "{source} ! c.ref_sink {source} ! c.dist_sink vmafcompare name=c start-frame=3 num-frames=4"
    );
    assert_eq!(
        Pipeline::new(&line).finish().ok().each("pts"),
        [3, 4, 5, 6].map(|index| (FRAME * index).nseconds())
    );

    let feed = Feed::plain(&programme(40));
    let pipeline =
        Pipeline::converting("identity", "num-frames=2", "! appsink name=out sync=false");
    pipeline.feed([&feed, &feed]);
    assert_eq!(pipeline.drain("out").len(), 40);
    assert_eq!(pipeline.finish().ok().count("frames"), 2);
}
