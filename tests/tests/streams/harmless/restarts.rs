//! Sources that end, fail and come back.

use vmafcompare_tests::pipeline::Outcome;

use super::Station;

fn reasons(outcome: &Outcome) -> Vec<&str> {
    let summaries = outcome.summaries.iter();
    summaries
        .map(|summary| summary.get("reason").unwrap())
        .collect()
}

#[test]
fn either_source_may_end_or_fail_and_come_back_again_and_again() {
    for pairing in ["timestamp", "content"] {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log.jsonl");
        let mut station = Station::new(&format!(
            "pairing={pairing} max-delay=200000000 log-location={log:?}"
        ));
        station.score_some();
        for (side, fails) in [(0, false), (0, true), (1, false), (1, true), (0, false)] {
            let runs = station.pipeline.outcome.summaries.len();
            if fails {
                station.fail(side);
            } else {
                station.end(side);
            }
            for _ in 0..5 {
                station.send([0, 1].map(|at| (at != side).then(|| station.frame())));
            }
            station.restart(side);
            station.score_some();
            let ended = &reasons(&station.pipeline.outcome)[runs..];
            assert!(
                ended.len() == 1 && (ended[0] == "error") == fails,
                "{ended:?}"
            );
        }
        assert_eq!(station.pipeline.stop().summaries.len(), 6);
        assert_eq!(
            std::fs::read_dir(&folder).unwrap().count(),
            6,
            "every run keeps its log"
        );
    }
}

#[test]
fn a_loss_that_one_run_has_raised_is_cleared_by_the_next() {
    let mut station = Station::new("max-delay=200000000 alarms=ref-loss:hold=2s");
    station.score_some();
    station.end(0);
    station.run_until([false, true], |outcome| !outcome.alarms.is_empty());
    station.restart(0);
    station.run_until([true; 2], |outcome| outcome.alarms.len() > 1);
    assert_eq!(
        station.pipeline.stop().alarm_changes(),
        [("ref-loss", true), ("ref-loss", false)]
    );
}

#[test]
fn the_end_of_num_frames_stops_no_live_source() {
    let mut station = Station::new("num-frames=3 max-delay=60000000000");
    for _ in 0..30 {
        station.send([Some(station.frame()), Some(station.frame())]);
    }
    station.end(1);
    station.wait_for("the summary", |pipeline| {
        !pipeline.outcome.summaries.is_empty()
    });
    for _ in 0..5 {
        station.send([Some(station.frame()), None]);
    }
    assert_eq!(station.pipeline.stop().count("frames"), 3);
}
