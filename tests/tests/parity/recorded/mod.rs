//! XPSNR, Butteraugli, ColorVideoVDP, ΔE ITP and PU21-PSNR, against what their oracles gave for the same clips.
//!
//! The oracles are too large or too new to install for every run. docs/testing.md says how to record them again.

mod cases;

use std::path::PathBuf;

use cases::Case;
use serde_json::{Value, json};
use vmafcompare_tests::pipeline::{Feed, compare};
use vmafcompare_tests::{clips, parity, process};

/// It names a Python with the oracles. They are then run, and their values replace the recorded ones.
const RECORDING_VARIABLE: &str = "VMAFCOMPARE_RECORD_WITH";

/// The largest difference that docs/accuracy.md allows from the oracle's `value`.
fn tolerance(key: &str, value: f64) -> f64 {
    match key {
        "butteraugli_max" => 5e-3 * value,
        "butteraugli_3norm" => 1e-3 * value,
        "cvvdp" => 0.01,
        "delta_e_itp" => 1e-3,
        "pu21_psnr" => 0.01,
        // FFmpeg prints four decimals.
        _ => 1e-4,
    }
}

fn folder() -> PathBuf {
    vmafcompare_tests::environment::root().join("tests/oracles")
}

fn record(python: &str, case: &Case) -> Value {
    let geometry = case.clip.reference[0].geometry;
    let files = case.clip.sides().map(|side| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, clips::raw(side)).unwrap();
        file
    });
    let request = json!({
        "files": files.each_ref().map(|file| file.path()),
        "planes": geometry.component_sizes(),
        "depth": geometry.depth(),
        "colour": case.colour,
        "rate": case.rate,
        "feature": case.feature,
    });
    let mut command = process::command(python);
    let printed = process::run(
        command
            .arg(folder().join("record.py"))
            .arg(request.to_string()),
    );
    serde_json::from_str(&printed.unwrap()).unwrap()
}

/// An infinite value is recorded as null.
#[track_caller]
fn assert_near(key: &str, ours: f64, theirs: &Value, what: &str) -> f64 {
    let theirs = theirs.as_f64().unwrap_or(f64::INFINITY);
    let difference = if ours == theirs {
        0.0
    } else {
        (ours - theirs).abs()
    };
    assert!(
        difference <= tolerance(key, theirs),
        "{what}: {key} is {ours}, but the oracle gives {theirs}"
    );
    if key.starts_with("butteraugli") && theirs > 0.0 {
        difference / theirs
    } else {
        difference
    }
}

fn check_case(case: &Case, recorded: &Value) {
    let what = case.name();
    assert_eq!(
        recorded["case"], what,
        "the cases have changed, so record them again"
    );
    let feeds = case.clip.sides().map(|side| {
        Feed::plain(side)
            .tagged(case.caps())
            .with_rate(case.rate, 1)
    });
    let outcome = compare(
        feeds.each_ref(),
        &format!("model=none features=\"{}\"", case.feature),
    )
    .ok();
    let scores = outcome.scores();
    // An option may add to the key.
    let our_key = |key: &str| scores[0].keys().find(|ours| ours.starts_with(key)).unwrap();
    let columns = recorded["frames"].as_object().unwrap();
    assert!(!columns.is_empty());
    for (key, values) in columns {
        let values = values.as_array().unwrap();
        assert_eq!(scores.len(), values.len());
        let mut largest = 0.0f64;
        for (frame, (ours, theirs)) in scores.iter().zip(values).enumerate() {
            largest = largest.max(assert_near(
                key,
                ours[our_key(key)],
                theirs,
                &format!("{what}, frame {frame}"),
            ));
        }
        if let Some(pooled) = recorded["pooled"].get(key) {
            let ours = outcome.summary().get(our_key(key).as_str()).unwrap();
            largest = largest.max(assert_near(key, ours, pooled, &format!("{what}, pooled")));
        }
        parity::report(largest, &format!("in {key}: {what}"));
    }
}

fn check(name: &str, cases: Vec<Case>) {
    let path = folder().join(format!("recorded/{name}.jsonl"));
    if let Ok(python) = std::env::var(RECORDING_VARIABLE) {
        let line = |case: &Case| {
            let mut values = record(&python, case);
            values["case"] = case.name().into();
            format!("{values}\n")
        };
        std::fs::write(&path, String::from_iter(cases.iter().map(line))).unwrap();
    }
    let text = std::fs::read_to_string(path).unwrap();
    assert_eq!(text.lines().count(), cases.len());
    for (case, line) in cases.iter().zip(text.lines()) {
        check_case(case, &serde_json::from_str(line).unwrap());
    }
}

#[test]
fn xpsnr() {
    check("xpsnr", cases::xpsnr());
}

#[test]
fn xpsnr_of_pictures_above_full_hd() {
    check("xpsnr-large", cases::large_xpsnr());
}

#[test]
fn butteraugli() {
    check("butteraugli", cases::butteraugli());
}

#[test]
fn cvvdp() {
    check("cvvdp", cases::cvvdp());
}

#[test]
fn delta_e_itp() {
    check("delta_e_itp", cases::of_pixels("delta_e_itp"));
}

#[test]
fn pu21_psnr() {
    check("pu21_psnr", cases::of_pixels("pu21_psnr"));
}

#[needs::needs("full-size")]
#[test]
fn all_at_1080p() {
    check("1080p", cases::full_hd());
}
