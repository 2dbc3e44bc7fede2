//! Messages, `stats` and the log.

use gst::prelude::*;
use gst_video::VideoFormat;
use serde_json::Value;
use vmafcompare_tests::parity::{DEFAULT_MODEL, assert_matches, check};
use vmafcompare_tests::picture::{Clip, Geometry, Picture, Plane};
use vmafcompare_tests::pipeline::{FRAME, Pipeline, compare};
use vmafcompare_tests::{content, oracle};

use crate::{clip, expected, feeds, read_log};

#[test]
fn setup_names_the_device_the_routes_and_the_keys() {
    let outcome = compare(feeds(&clip(2)).each_ref(), "features=psnr").ok();
    let setup = &outcome.setups[0];
    assert_eq!(
        (outcome.routes(), outcome.count("host-copies")),
        (["upload"; 2], 4)
    );
    assert_eq!(
        ["width", "height", "depth"].map(|field| setup.get::<u64>(field).unwrap()),
        [64, 48, 8]
    );
    assert!(!setup.get::<&str>("device").unwrap().is_empty() && !setup.has_field("reason"));
    let mut keys: Vec<String> = setup
        .get::<gst::Array>("keys")
        .unwrap()
        .iter()
        .map(|key| key.get().unwrap())
        .collect();
    keys.sort();
    assert_eq!(keys, Vec::from_iter(outcome.scores()[0].keys().cloned()));
}

#[test]
fn the_summary_pools_models_and_requested_metrics() {
    let outcome = compare(feeds(&clip(11)).each_ref(), "features=psnr").ok();
    let field = |name: String| outcome.summary().get::<f64>(name).unwrap();
    for key in ["vmaf", "psnr_cb"] {
        let mut values: Vec<_> = outcome
            .scores()
            .iter()
            .map(|frame| frame[key])
            .zip(outcome.each("running-time"))
            .collect();
        let mean = |term: &dyn Fn(f64) -> f64| {
            values.iter().map(|&(value, _)| term(value)).sum::<f64>() / 11.0
        };
        let average = mean(&|value| value);
        let harmonic = 1.0 / mean(&|value| 1.0 / (value + 1.0)) - 1.0;
        let deviation = mean(&|value| (value - average).powi(2)).sqrt();
        values.sort_by(|one, other| one.0.total_cmp(&other.0));
        let rank = |position: usize| values[position].0;
        let statistics = [
            ("", average),
            ("-harmonic-mean", harmonic),
            ("-stddev", deviation),
            ("-min", rank(0)),
            ("-p1", 0.9 * rank(0) + 0.1 * rank(1)),
            ("-p5", (rank(0) + rank(1)) / 2.0),
            ("-p10", rank(1)),
            ("-median", rank(5)),
            ("-p90", rank(9)),
            ("-p95", (rank(9) + rank(10)) / 2.0),
            ("-p99", 0.1 * rank(9) + 0.9 * rank(10)),
            ("-max", rank(10)),
        ];
        for (suffix, value) in statistics {
            assert!(
                (field(format!("{key}{suffix}")) - value).abs() < 1e-9,
                "{key}{suffix}"
            );
        }
        let first_highest = values
            .iter()
            .find(|(value, _)| *value == rank(10))
            .unwrap()
            .1;
        let counts = ["min-time", "max-time", "non-finite"]
            .map(|suffix| outcome.count(&format!("{key}-{suffix}")));
        assert_eq!(counts, [values[0].1, first_highest, 0]);
    }
    assert!(!outcome.summary().has_field("integer_adm2"));
}

#[test]
fn the_log_has_libvmafs_layout_and_values() {
    let folder = tempfile::tempdir().unwrap();
    let clip = clip(5);
    let features = "psnr=enable_apsnr=true";
    let path = folder.path().join("scores.json");
    let outcome = compare(
        feeds(&clip).each_ref(),
        &format!("features={features} frame-messages=false log-location={path:?}"),
    )
    .ok();
    assert!(outcome.frames.is_empty());

    fn assert_covers(ours: &Value, theirs: &Value, place: &str) {
        match theirs {
            Value::Object(members) => members.iter().for_each(|(key, value)| {
                assert_covers(&ours[key], value, &format!("{place}.{key}"))
            }),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .for_each(|(index, item)| assert_covers(&ours[index], item, place)),
            _ if place == ".fps" => assert!(ours.as_f64().unwrap() > 0.0),
            _ if place == ".version" => assert!(ours.is_string()),
            // libvmaf prints six decimals.
            _ => assert!(
                (ours.as_f64().expect(place) - theirs.as_f64().unwrap()).abs() <= 5e-7,
                "{place}"
            ),
        }
    }
    let log = read_log(&path);
    let verdict = oracle::score(&clip, DEFAULT_MODEL, features);
    assert_covers(&log, &verdict.log, "");
    assert_matches(&oracle::logged_scores(&log), &verdict.frames, "the log");
    assert_eq!(log["frames"][2]["runningTime"], (FRAME * 2).nseconds());
    assert_eq!(log["vmafcompare"]["reason"], "eos");
}

#[test]
fn a_models_name_stays_text_and_non_finite_scores_stay_valid() {
    let folder = tempfile::tempdir().unwrap();
    let name = "a \"b\"\\ <é>\n}";
    let path = folder.path().join("scores.json");
    let mut clip = clip(3);
    // Without its noise floor, ADM divides zero by zero on a flat picture.
    clip.reference[1] = Picture::from_fn(crate::SMALL, |_, _, _| 128);
    let pipeline = Pipeline::comparing(&format!(
        "features=adm=adm_noise_weight=0 log-location={path:?}"
    ));
    pipeline
        .element("c")
        .set_property("model", format!("vmaf_v0.6.1:name={name}"));
    let outcome = pipeline.run(feeds(&clip).each_ref()).ok();
    let frame = &read_log(&path)["frames"][1]["metrics"];
    assert_eq!(frame[name], outcome.scores()[1][name]);
    assert_eq!(frame.get("integer_adm_scale0_nw_0"), Some(&Value::Null));
    assert_eq!(outcome.count("integer_adm_scale0_nw_0-non-finite"), 1);
    assert!(
        outcome
            .summary()
            .get::<f64>("integer_adm_scale0_nw_0")
            .unwrap()
            .is_finite()
    );
}

#[test]
fn scores_are_posted_as_they_are_ready_without_an_eos() {
    let clip = clip(3);
    let mut pipeline = Pipeline::comparing("");
    pipeline.play();
    ["ref", "dist"]
        .into_iter()
        .zip(feeds(&clip))
        .for_each(|(source, feed)| pipeline.send(source, &feed));
    // The third waits for the frame after it, which motion needs.
    pipeline.wait_until(|outcome| outcome.frames.len() == 2);
    assert_matches(
        &pipeline.outcome.scores(),
        &expected(&clip, 0..2),
        "before EOS",
    );
    for field in ["pts", "ref-pts", "running-time", "stream-time"] {
        assert_eq!(pipeline.outcome.each(field), [0, FRAME.nseconds()]);
    }
    assert_eq!(pipeline.outcome.each("duration"), [FRAME.nseconds(); 2]);
    let stats: gst::Structure = pipeline.element("c").property("stats");
    assert!(
        stats.get::<u64>("frames").unwrap() == 2
            && !stats.has_field("reason")
            && pipeline.outcome.summaries.is_empty()
    );
}

#[test]
fn damage_in_the_right_half_of_a_10_bit_picture_counts() {
    let mut clip = content::moving(Geometry::new(128, 64, VideoFormat::I42010le), 2, 4);
    let flatten_right = |picture: &Picture| {
        picture.map(|plane, x, y| {
            if 2 * x < plane.width {
                plane.at(x, y).into()
            } else {
                512.0
            }
        })
    };
    clip.distorted = clip.reference.iter().map(flatten_right).collect();
    assert!(check(&clip, DEFAULT_MODEL, "psnr").scores()[0]["vmaf"] < 70.0);
}

#[test]
fn an_odd_size_is_scored_without_its_last_chroma_column_and_row() {
    let mut clip = content::moving(Geometry::new(175, 99, VideoFormat::I420), 3, 5);
    let on_edge = |plane: &Plane, x, y| x + 1 == plane.width || y + 1 == plane.height();
    clip.distorted[0] = clip.reference[0].map(|plane, x, y| {
        if on_edge(plane, x, y) {
            0.0
        } else {
            plane.at(x, y).into()
        }
    });
    let first = &check(&clip, DEFAULT_MODEL, "psnr").scores()[0];
    assert!(first["psnr_y"] < 40.0 && first["psnr_cb"] == 60.0);
}

#[test]
fn a_still_picture_against_itself_scores_what_libvmaf_gives_and_not_100() {
    let picture = clip(1).reference;
    let outcome = check(
        &Clip {
            reference: picture.clone(),
            distorted: picture,
        },
        DEFAULT_MODEL,
        "",
    );
    assert!((outcome.scores()[0]["vmaf"] - 97.4).abs() < 0.05);
}
