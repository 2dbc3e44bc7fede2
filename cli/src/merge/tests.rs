use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use clap::Parser;
use serde_json::{Value, json};

use crate::Exit;
use crate::args::{Arguments, Command};

/// Parts the logs within one text.
const FORM_FEED: char = '\u{c}';

/// Of two frames, as the element writes it.
fn element_log(first: u64, step: u64) -> Value {
    let frame = |number: u64| {
        let metrics = json!({"adm2": 0.5, "psnr_y": null, "vmaf": 90.5 - number as f64});
        json!({"frameNum": number, "refIndex": number, "pts": null, "runningTime": number * 40, "metrics": metrics})
    };
    json!({
        "frames": [frame(first), frame(first + step)], "aggregate_metrics": {"apsnr_y": 30.5}, "fps": 9.5,
        "vmafcompare": {
            "format": 1, "reason": "eos", "complete": true, "model": "a:name=vmaf", "device": "b", "width": 64,
            "height": 48, "depth": 8, "skipped": 1, "requested": ["psnr_y", "vmaf"],
            "sums": {"apsnr_y-signal": 4e8, "apsnr_y-noise": 3e5},
        },
    })
}

fn command_log(first: u64, settings: Value, bytes: Option<u64>) -> Value {
    let mut log = element_log(first, 1);
    let input = json!({"name": "a.y4m", "bytes": bytes, "size": [64, 48]});
    log["vmafcompare"]["command"] =
        json!({"reference": input, "settings": settings, "continues": true});
    log
}

fn joined(logs: &[Value]) -> String {
    logs.iter().map(|log| format!("{log}{FORM_FEED}")).collect()
}

/// Each of `outputs` is a flag and the name of a file in `folder`. Returns the last one's text.
fn merge(folder: &Path, logs: &str, outputs: &[(&str, &str)]) -> Result<String> {
    let mut line = Vec::from(["vmafcompare", "merge", "--quiet"].map(OsString::from));
    for (number, log) in logs
        .splitn(4, FORM_FEED)
        .take_while(|log| !log.is_empty())
        .enumerate()
    {
        line.push(folder.join(format!("{number}.json")).into());
        fs::write(&line[line.len() - 1], log).unwrap();
    }
    line.extend(
        outputs
            .iter()
            .flat_map(|(flag, name)| [flag.into(), folder.join(name).into()]),
    );
    let Some(Command::Merge { logs, outputs }) = Arguments::try_parse_from(&line)?.command else {
        unreachable!()
    };
    assert!(super::run(&logs, &outputs, |_| {})? == Exit::Success);
    Ok(fs::read_to_string(&line[line.len() - 1]).unwrap())
}

fn merge_as_json(folder: &Path, logs: &str) -> Result<Value> {
    merge(folder, logs, &[("-o", "merged.json")]).map(|text| serde_json::from_str(&text).unwrap())
}

#[test]
fn any_logs_are_refused_or_keep_their_scores_in_a_log_that_merges_again() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let command = |first| command_log(first, json!({"subsample": "1"}), Some(99));
    // With more frames, a change to a key gets no further than the check that all have the same.
    let mut one_frame = command(0);
    one_frame["frames"].as_array_mut().unwrap().pop();
    let samples = [
        joined(&[one_frame]),
        joined(&[command(2), command(0)]),
        joined(&[element_log(0, 3), element_log(6, 3)]),
    ];
    trials::mutants(1000, &samples.each_ref().map(String::as_str), |logs| {
        let Ok(mut merged) = merge_as_json(folder, logs) else {
            return false;
        };
        let frames = merged["frames"].as_array().unwrap();
        assert!(
            frames.is_sorted_by(|one, next| one["frameNum"].as_u64() < next["frameNum"].as_u64())
        );
        let scores = |frame: &Value| {
            Some(Vec::from_iter(
                frame["metrics"].as_object()?.values().map(Value::as_f64),
            ))
        };
        let inputs = logs.split(FORM_FEED).take_while(|log| !log.is_empty());
        for log in inputs.flat_map(serde_json::from_str::<Value>) {
            for frame in log["frames"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|frame| frame.is_object())
            {
                assert_eq!(
                    frames
                        .iter()
                        .find(|kept| kept["frameNum"] == frame["frameNum"])
                        .and_then(scores),
                    scores(frame)
                );
            }
        }

        let mut again = merge_as_json(
            folder,
            &fs::read_to_string(folder.join("merged.json")).unwrap(),
        )
        .unwrap();
        for log in [&mut merged, &mut again] {
            // The speed is rounded, and a log that asks for none of its keys is read as asking for all.
            log["fps"] = Value::Null;
            log["vmafcompare"]["requested"] = Value::Null;
        }
        assert_eq!(again, merged);

        roxmltree::Document::parse(&merge(folder, logs, &[("-o", "merged.xml")]).unwrap()).unwrap();
        let layout = ["merged.csv", "merged.sub", "merged.jsonl"][logs.len() % 3];
        let page = merge(folder, logs, &[("-o", layout), ("--report", "report.html")]).unwrap();
        assert_eq!(
            ["<script", "<table", "<h1"].map(|tag| page.matches(tag).count()),
            [2, 1, 1]
        );
        true
    });
}

#[test]
fn what_no_whole_run_writes_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let logs = joined(&[element_log(0, 1), element_log(2, 1)]);
    for (good, bad, cause) in [
        ("\"complete\":true", "\"complete\":false", "incomplete"),
        ("adm2", "vmaf", "two scores are called \"vmaf\""),
        ("adm2", "adm\\u0000", "no score can be called"),
        ("adm2", "", "no score can be called"),
        ("adm2", "frames", "\"frames\" clashes"),
        ("apsnr_y-noise", "noise", "wrong place"),
        ("400000000.0", "1e308", "too large"),
        (
            "\"frameNum\":3",
            "\"frameNum\":18446744073709551615",
            "no frame",
        ),
    ] {
        let refusal = format!(
            "{:#}",
            merge_as_json(folder.path(), &logs.replace(good, bad)).unwrap_err()
        );
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_first_chunk_that_states_little_does_not_hide_how_the_others_differ() {
    let folder = tempfile::tempdir().unwrap();
    let chunk = |first, scaler, bytes| command_log(first, json!({"scaler": scaler}), bytes);
    let unsampled = |first| command_log(first, json!({"subsample": "0"}), None);
    let mut without_apsnr = element_log(0, 1);
    without_apsnr["aggregate_metrics"] = json!({});
    for (logs, cause) in [
        (
            &[
                element_log(0, 1),
                chunk(2, "bicubic", None),
                chunk(4, "lanczos", None),
            ][..],
            "--scaler",
        ),
        (
            &[
                chunk(0, "", None),
                chunk(2, "", Some(1)),
                chunk(4, "", Some(2)),
            ],
            "different videos",
        ),
        (&[without_apsnr, element_log(2, 1)], "different scores"),
        (&[unsampled(0), unsampled(1)], "overlap"),
    ] {
        let refusal = format!(
            "{:#}",
            merge_as_json(folder.path(), &joined(logs)).unwrap_err()
        );
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn the_order_of_keys_is_free() {
    let folder = tempfile::tempdir().unwrap();
    let logs = joined(&[element_log(0, 1), element_log(2, 1)]);
    let reordered = logs.replace(
        r#""psnr_y":null,"vmaf":88.5"#,
        r#""vmaf":88.5,"psnr_y":null"#,
    );
    assert_ne!(reordered, logs);
    assert_eq!(
        merge_as_json(folder.path(), &reordered).unwrap(),
        merge_as_json(folder.path(), &logs).unwrap()
    );
}

#[test]
fn the_elements_subsampled_logs_merge_in_stages() {
    let folder = tempfile::tempdir().unwrap();
    let merge = |logs: &[Value]| merge_as_json(folder.path(), &joined(logs)).unwrap();
    let [first, second, third] = [0, 6, 12].map(|first| element_log(first, 3));
    assert_eq!(
        merge(&[merge(&[first.clone(), second.clone()]), third.clone()]),
        merge(&[first, second, third])
    );
}
