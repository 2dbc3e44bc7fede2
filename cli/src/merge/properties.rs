//! What holds for any logs that are given to `vmafcompare merge`.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use clap::Parser;
use serde_json::{Value, json};
use vmafcompare_core::fuzzing::Target;

use crate::args::{Arguments, Command};
use crate::exit::Exit;

/// The character that separates the logs within one text.
const FORM_FEED: char = '\u{c}';

/// A log of two frames, as the element writes it.
pub(super) fn element_log(first: u64, step: u64) -> Value {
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

pub(super) fn command_log(first: u64, settings: Value, bytes: Option<u64>) -> Value {
    let mut log = element_log(first, 1);
    let input = json!({"name": "a.y4m", "bytes": bytes, "size": [64, 48]});
    log["vmafcompare"]["command"] =
        json!({"reference": input, "settings": settings, "continues": true});
    log
}

pub(super) fn joined(logs: &[Value]) -> String {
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

pub(super) fn merge_as_json(folder: &Path, logs: &str) -> Result<Value> {
    merge(folder, logs, &[("-o", "merged.json")]).map(|text| serde_json::from_str(&text).unwrap())
}

pub fn logs() -> Target {
    let command = |first| command_log(first, json!({"subsample": "1"}), Some(99));
    // With more frames, a change to a key gets no further than the check that all have the same.
    let mut one_frame = command(0);
    one_frame["frames"].as_array_mut().unwrap().pop();
    let samples = [
        joined(&[one_frame]),
        joined(&[command(2), command(0)]),
        joined(&[element_log(0, 3), element_log(6, 3)]),
    ];
    Target::new(samples, |logs| {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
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
                .into_iter()
                .flatten()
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
            log["vmafcompare"]["percentiles"] = Value::Null;
        }
        assert_eq!(again, merged);

        roxmltree::Document::parse(&merge(folder, logs, &[("-o", "merged.xml")]).unwrap()).unwrap();
        let layout = ["merged.csv", "merged.sub", "merged.jsonl"][logs.len() % 3];
        let page = merge(folder, logs, &[("-o", layout), ("--report", "report.html")]).unwrap();
        assert_eq!(
            ["<script", "<table", "<h1"].map(|tag| page.matches(tag).count()),
            [2, 2, 1]
        );
        true
    })
}

#[test]
fn any_logs_are_refused_or_keep_their_scores_in_a_log_that_merges_again() {
    logs().test(1000);
}
