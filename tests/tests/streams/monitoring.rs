//! Windows, `stats`, alarms and the `jsonl` log.

use gst::Structure;
use gst::prelude::*;
use serde_json::Value;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::picture::Picture;
use vmafcompare_tests::pipeline::{FRAME, Feed, Pipeline, compare};

use crate::{BRISK, CEILING, CHEAP, SMALL, programme, rendition};

fn number(message: &Structure, field: &str) -> u64 {
    message.get(field).unwrap()
}

fn frames_of(nanoseconds: u64) -> u64 {
    nanoseconds / FRAME.nseconds()
}

/// Each picture brighter by what `levels` gives for its index.
fn brightened(pictures: &[Picture], levels: impl Fn(usize) -> f64) -> Feed {
    let brighten = |(index, picture): (usize, &Picture)| {
        picture.map(|plane, x, y| f64::from(plane.at(x, y)) + levels(index))
    };
    Feed::plain(
        &pictures
            .iter()
            .enumerate()
            .map(brighten)
            .collect::<Vec<_>>(),
    )
}

#[test]
fn windows_cover_the_run_and_an_empty_one_has_counts_only() {
    let pictures = programme(45);
    let distorted =
        brightened(&pictures, |index| (1 + index % 7) as f64).only((0..10).chain(22..45));
    let outcome = compare(
        [&Feed::plain(&pictures), &distorted],
        &format!("{CHEAP} window=400000000"),
    )
    .ok();
    let spans: Vec<_> = outcome
        .windows
        .iter()
        .map(|window| ["start", "end"].map(|field| frames_of(number(window, field))))
        .collect();
    assert_eq!(spans, [[0, 10], [10, 20], [20, 30], [30, 40], [40, 45]]);
    assert_eq!(
        Vec::from_iter(
            outcome
                .windows
                .iter()
                .map(|window| number(window, "frames"))
        ),
        [10, 0, 8, 10, 5]
    );
    assert_eq!(
        outcome
            .windows
            .iter()
            .map(|window| number(window, "ref-unmatched"))
            .sum::<u64>(),
        12
    );
    assert!(
        !outcome.windows[1]
            .fields()
            .any(|field| field.starts_with("psnr"))
    );
    let scores: Vec<_> = outcome.scores()[10..18]
        .iter()
        .map(|scores| scores["psnr_y"])
        .collect();
    let pooled =
        ["psnr_y", "psnr_y-min"].map(|field| outcome.windows[2].get::<f64>(field).unwrap());
    assert_eq!(
        pooled,
        [
            scores.iter().sum::<f64>() / 8.0,
            scores.iter().copied().fold(CEILING, f64::min)
        ]
    );
}

#[test]
fn a_threshold_is_raised_once_and_cleared_once() {
    let pictures = programme(60);
    // A blip, then a dip with a short recovery in it.
    let error = |index| match index {
        3 | 10..20 | 22..30 => 10.0 + f64::from(index == 25) * 5.0,
        _ => 0.0,
    };
    let alarms = "alarms=\"psnr_y<40:hold=200ms:clear=400ms|psnr_y>70|freeze|black|loss\"";
    let outcome = compare(
        [&Feed::plain(&pictures), &brightened(&pictures, error)],
        &format!("{CHEAP} {alarms}"),
    )
    .ok();
    assert_eq!(
        outcome.alarm_changes(),
        [("psnr_y<40", true), ("psnr_y<40", false)]
    );
    assert_eq!(
        Vec::from_iter(
            outcome
                .alarms
                .iter()
                .map(|alarm| frames_of(number(alarm, "running-time")))
        ),
        [14, 39]
    );
    let worst = (
        outcome.alarms[1].get::<f64>("worst").unwrap(),
        frames_of(number(&outcome.alarms[1], "worst-time")),
    );
    assert_eq!(worst, (outcome.scores()[25]["psnr_y"], 25));
}

#[test]
fn freeze_and_black_are_raised_only_when_the_reference_is_neither() {
    let shots = [
        (BRISK, 20),
        (Shot::Still, 30),
        (Shot::Black, 30),
        (BRISK, 130),
    ];
    let reference = film(SMALL, &shots, 1);
    let shown = |index| match index {
        100..130 => reference[99].clone(),
        150..180 => reference[60].clone(),
        _ => reference[index].clone(),
    };
    let distorted = rendition(&(0..210).map(shown).collect::<Vec<_>>(), 1, 28);
    for (pairing, delay) in [("timestamp", 0), ("content", 20)] {
        let settings =
            format!("{CHEAP} pairing={pairing} alarms=freeze:hold=600ms|black:hold=600ms");
        let outcome = compare(
            [
                &Feed::plain(&reference),
                &distorted.clone().delayed(FRAME * delay),
            ],
            &settings,
        )
        .ok();
        assert_eq!(
            outcome.alarm_changes(),
            [
                ("freeze", true),
                ("freeze", false),
                ("black", true),
                ("black", false)
            ],
            "{pairing}"
        );
        let times: Vec<_> = outcome
            .alarms
            .iter()
            .map(|alarm| frames_of(number(alarm, "running-time")) - delay)
            .collect();
        assert_eq!(times, [115, 131, 165, 181], "{pairing}");
    }
}

#[test]
fn an_input_raises_its_own_freeze_and_black_whatever_the_other_shows() {
    let shots = [
        (BRISK, 20),
        (Shot::Still, 30),
        (Shot::Black, 30),
        (BRISK, 60),
    ];
    let reference = film(SMALL, &shots, 1);
    let shown = |index| {
        reference[if (100..130).contains(&index) {
            99
        } else {
            index
        }]
        .clone()
    };
    let distorted = rendition(&Vec::from_iter((0..140).map(shown)), 1, 28);
    let names = ["ref-freeze", "ref-black", "dist-freeze", "dist-black"];
    let alarms = names.map(|name| format!("{name}:hold=600ms")).join("|");
    let outcome = compare(
        [&Feed::plain(&reference), &distorted],
        &format!("{CHEAP} alarms={alarms}"),
    )
    .ok();
    let frames = names.map(|name| {
        let own = outcome
            .alarms
            .iter()
            .filter(|alarm| alarm.get("alarm") == Ok(name));
        Vec::from_iter(own.map(|alarm| frames_of(number(alarm, "running-time"))))
    });
    assert_eq!(
        frames,
        [&[35, 51][..], &[65, 81], &[35, 51, 115, 131], &[65, 81]]
    );
}

#[test]
fn alarms_of_all_kinds_come_in_the_order_of_their_times_with_their_causes() {
    let reference = film(SMALL, &[(BRISK, 30), (Shot::Black, 12), (BRISK, 40)], 1);
    let level = |index| {
        if (20..26).contains(&index) || (60..70).contains(&index) {
            9.0
        } else {
            0.0
        }
    };
    let alarms = "alarms=\"psnr_y<40|ref-black:hold=0|dist-black:hold=200ms\"";
    let pipeline = Pipeline::comparing(&format!("{CHEAP} {alarms}"));
    // The reference is read far ahead while the other side is silent.
    pipeline.send_all("ref", &Feed::plain(&reference));
    std::thread::sleep(std::time::Duration::from_millis(500));
    pipeline.send_all("dist", &brightened(&reference, level));
    let outcome = pipeline.finish().ok();
    let told = outcome.alarms.iter().map(|alarm| {
        (
            frames_of(number(alarm, "running-time")),
            alarm.get::<&str>("cause").ok(),
        )
    });
    let [of_reference, of_distorted] = [Some("ref_sink"), Some("dist_sink")];
    assert_eq!(
        Vec::from_iter(told),
        [
            (20, None),
            (26, None),
            (31, of_reference),
            (35, of_distorted),
            (43, of_reference),
            (43, of_distorted),
            (60, None),
            (70, None)
        ]
    );
}

#[test]
fn a_mismatch_is_found_only_by_content() {
    let pictures = programme(150);
    let advert = film(SMALL, &[(BRISK, 50)], 2);
    let on_air = [&pictures[..50], &advert, &pictures[100..]].concat();
    let feeds = [&Feed::plain(&pictures), &Feed::plain(&on_air)];
    let alarms = "alarms=mismatch|ref-loss|dist-loss";
    let outcome = compare(feeds, &format!("{CHEAP} pairing=content {alarms}")).ok();
    assert_eq!(
        outcome.alarm_changes(),
        [("mismatch", true), ("mismatch", false)]
    );
    compare(feeds, &format!("{CHEAP} {alarms}")).failed(&["mismatch", "by content"]);
}

#[test]
fn alarms_may_change_while_playing_and_stats_follow_the_run() {
    let pictures = programme(31);
    let distorted = brightened(&pictures, |_| 9.0);
    let mut pipeline = Pipeline::comparing(CHEAP);
    let element = pipeline.element("c");
    pipeline.send_all("ref", &Feed::plain(&pictures));
    for (part, (alarms, expected)) in [("", 0), ("psnr_y<40", 1), ("psnr_y<20", 2)]
        .into_iter()
        .enumerate()
    {
        element.set_property("alarms", alarms);
        pipeline.send("dist", &distorted.clone().only(10 * part..10 * part + 10));
        pipeline.wait_until(|outcome| {
            outcome.frames.len() == 10 * part + 10 && outcome.alarms.len() == expected
        });
        let stats = element.property::<Structure>("stats");
        assert_eq!(
            (number(&stats, "frames") as usize, stats.has_field("reason")),
            (10 * part + 10, false)
        );
    }
    assert_eq!(
        pipeline.outcome.alarm_changes(),
        [("psnr_y<40", true), ("psnr_y<40", false)]
    );

    element.set_property("alarms", "psnr<40");
    pipeline.wait_until(|_| false);
    assert!(
        pipeline
            .outcome
            .error
            .take()
            .unwrap()
            .contains("the keys are psnr_y")
    );
    pipeline.send_all("dist", &distorted.only([30]));
    assert_eq!(pipeline.finish().ok().count("frames"), 31);
}

#[test]
fn the_jsonl_log_has_every_message_as_soon_as_it_is_posted() {
    let folder = tempfile::tempdir().unwrap();
    let pictures = programme(30);
    let path = folder.path().join("log.jsonl");
    let kinds = || {
        let lines = std::fs::read_to_string(&path).unwrap();
        let kind = |line| {
            serde_json::from_str::<Value>(line).unwrap()["message"]
                .as_str()
                .unwrap()
                .replace("vmafcompare-", "")
        };
        // The last line may be in the middle of being written.
        lines
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'))
            .map(kind)
            .collect::<Vec<_>>()
    };
    let settings = format!(
        "{CHEAP} pairing=content window=400000000 alarms=\"psnr_y<40\" frame-messages=false log-location={path:?}"
    );
    let mut pipeline = Pipeline::comparing(&settings);
    pipeline.send_all("ref", &Feed::plain(&pictures));
    pipeline.send("dist", &brightened(&pictures, |_| 5.0));
    pipeline.wait_until(|outcome| outcome.windows.len() == 2);
    assert!(kinds().iter().filter(|kind| *kind == "frame").count() >= 20);
    pipeline.end("dist");
    assert!(pipeline.finish().ok().frames.is_empty());
    let counts = ["setup", "alignment", "frame", "alarm", "window", "summary"]
        .map(|kind| kinds().iter().filter(|found| *found == kind).count());
    assert_eq!(counts, [1, 2, 30, 1, 3, 1]);
}
