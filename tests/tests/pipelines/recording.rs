//! Files: a run that ends early leaves a recording whole, and one that is cut short says so.

use vmafcompare_tests::pipeline::{Outcome, Pipeline};

use crate::read_log;

const FRAMES: u64 = 150;
const VIDEO: &str = "video/x-raw,format=I420,width=64,height=48,framerate=25/1";
const ELEMENT: &str = "vmafcompare name=c model=none features=psnr";
const RECORDER: &str = "queue ! fakesink name=recording sync=false async=false";

fn source(frames: u64) -> String {
    format!("videotestsrc num-buffers={frames} ! {VIDEO}")
}

/// Plays on through any error, as a recorder would, and gives the length of the recording.
fn record(description: &str) -> (u64, Outcome) {
    let mut pipeline = Pipeline::new(description);
    pipeline.play();
    let mut first_error = None;
    while !pipeline.outcome.ended {
        pipeline.wait_until(|_| false);
        first_error = first_error.or(pipeline.outcome.error.take());
    }
    pipeline.outcome.error = first_error;
    (pipeline.rendered("recording"), pipeline.stop())
}

#[test]
fn a_distorted_side_that_ends_or_fails_leaves_the_references_recording_whole() {
    let failing = |frames: u64| format!("{} ! identity error-after={}", source(FRAMES), frames + 1);
    for (distorted, scored, reason) in [
        (source(20), 20, "eos"),
        (failing(20), 20, "error"),
        (failing(0), 0, "error"),
    ] {
        for branch in ["queue", "identity", "( queue ! videoconvert )"] {
            let (recorded, outcome) = record(&format!(
                "{} ! tee name=t t. ! {RECORDER} t. ! {branch} ! c.ref_sink {distorted} ! c.dist_sink {ELEMENT} ! fakesink sync=false async=false",
                source(FRAMES)
            ));
            assert_eq!(
                (
                    recorded,
                    outcome.count("frames"),
                    outcome.summary().get("reason")
                ),
                (FRAMES, scored, Ok(reason)),
                "{distorted}, {branch}"
            );
        }
    }
}

#[test]
fn the_end_of_num_frames_leaves_a_recording_of_either_side_whole() {
    for [recorded, other] in [["ref", "dist"], ["dist", "ref"]] {
        let whole = source(FRAMES);
        let (recorded, outcome) = record(&format!(
            "{whole} ! tee name=t t. ! {RECORDER} t. ! queue ! c.{recorded}_sink {whole} ! c.{other}_sink {ELEMENT} num-frames=10"
        ));
        assert_eq!((recorded, outcome.ok().count("frames")), (FRAMES, 10));
    }
}

#[test]
fn without_a_recording_num_frames_ends_an_endless_tee() {
    let pipeline = Pipeline::new(&format!(
        "videotestsrc ! {VIDEO} ! tee name=t t. ! queue ! c.ref_sink t. ! queue ! c.dist_sink {ELEMENT} num-frames=10"
    ));
    assert_eq!(pipeline.finish().ok().count("frames"), 10);
}

#[test]
fn a_failure_before_or_after_the_element_makes_the_run_incomplete() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.json");
    for place in 0..4 {
        let [reference, distorted, next, queued] = [0, 1, 2, 3].map(|at| {
            if at == place {
                "identity error-after=30"
            } else {
                "identity"
            }
        });
        let whole = source(FRAMES);
        // A pipeline that fails before it has prerolled never plays, so the sink does not wait for that.
        let mut pipeline = Pipeline::new(&format!(
            "{whole} ! {reference} ! c.ref_sink {whole} ! {distorted} ! c.dist_sink {ELEMENT} log-location={path:?} \
             ! {next} ! queue max-size-buffers=2 ! {queued} ! fakesink sync=false async=false"
        ));
        pipeline.play();
        while pipeline.outcome.summaries.is_empty() {
            pipeline.outcome.error = None;
            pipeline.outcome.ended = false;
            pipeline.wait_until(|outcome| !outcome.summaries.is_empty());
        }
        assert_eq!(
            pipeline.stop().summary().get("reason"),
            Ok("error"),
            "place {place}"
        );
        assert_eq!(read_log(&path)["vmafcompare"]["complete"], false);
    }
}
