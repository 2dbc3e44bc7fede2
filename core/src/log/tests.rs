use serde_json::{Value, json};

use super::*;
use crate::event::{EndReason, Message, PairInfo, Value as Field};
use crate::model::Column;
use crate::stats::RunStats;

const AWKWARD: &str = "=a \"b\",<é>\n}";

fn columns() -> [Column; 2] {
    ["psnr_y", AWKWARD].map(|key| Column::named(key, true))
}

/// Two frames, in the layout that `name` implies.
fn written(name: &str, reason: EndReason) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let mut log = LogFile::new(&path, LogFormat::Auto).open(false).unwrap();
    let mut stats = RunStats::default();
    stats.set_columns(&columns());
    for (index, scores) in [(0, [1.5, f64::NAN]), (2, [2.000_000_25, f64::INFINITY])] {
        stats.add(&scores, None);
        log.add(
            &PairInfo {
                index,
                ..PairInfo::default()
            },
            &columns(),
            &scores,
        )
        .unwrap();
    }
    log.finish(&Ending::new(
        &stats.summary(Some(reason)),
        12.346,
        RunRecord::default(),
    ))
    .unwrap();
    std::fs::read_to_string(path).unwrap()
}

#[test]
fn csv_keeps_a_name_from_being_a_formula() {
    let rows = "Frame,psnr_y,\"'=a \"\"b\"\",<é>\n}\",\n0,1.500000,nan,\n2,2.0000002499999998,inf,";
    assert_eq!(written("a.CSV", EndReason::Eos), format!("{rows}\n"));
    assert_eq!(
        written("a.csv", EndReason::Stop),
        format!("{rows}incomplete\n")
    );
    assert_eq!(
        ["-1", "007", "vmaf_v0.6.1", "a;=b"].map(text::csv_cell),
        ["'-1", "'007", "vmaf_v0.6.1", "\"a;=b\""]
    );
}

#[test]
fn sub_has_a_line_a_frame() {
    let name = text::identifier(AWKWARD);
    let text = written("a.sub", EndReason::Error);
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(
        lines[0],
        format!("{{0}}{{1}}frame: 0|psnr_y: 1.500000|{name}: nan|")
    );
    assert!(
        lines.len() == 2
            && lines[1].starts_with("{2}{3}frame: 2|")
            && lines[1].ends_with("inf|incomplete: 1|")
    );
}

#[test]
fn identifiers_are_valid_and_distinct() {
    let keys = [
        "integer_adm2_egl_1.1",
        "4k",
        "a b",
        "a_x0020_b",
        "frameNum",
        "xmlns",
    ];
    let names = [
        "integer_adm2_egl_1.1",
        "_x0034_k",
        "a_x0020_b",
        "a_x005F_x0020_b",
        "_x0066_rameNum",
        "_x0078_mlns",
    ];
    assert_eq!(keys.map(text::identifier), names);
}

#[test]
fn xml_has_its_head_before_the_frames() {
    let text = written("a.xml", EndReason::Stop);
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    assert_eq!(lines[2..4], ["<fyi fps=\"12.35\" />", "<frames>"]);
    assert!(
        lines.contains(&"<metric name=\"=a &#34;b&#34;,&#60;é&#62;&#10;}\" />"),
        "{text}"
    );
    assert!(lines.ends_with(&["<incomplete reason=\"stop\" />", "</VMAF>"]));
    assert!(!written("a.xml", EndReason::Eos).contains("incomplete"));
}

#[test]
fn json_says_whether_it_is_complete() {
    for (reason, complete) in [(EndReason::Eos, true), (EndReason::Stop, false)] {
        let log: Value = serde_json::from_str(&written("a.log", reason)).unwrap();
        assert_eq!(log["vmafcompare"]["complete"], complete);
        assert_eq!(
            log["frames"][1]["metrics"],
            json!({"psnr_y": 2.000_000_25, AWKWARD: null})
        );
    }
}

#[test]
fn jsonl_is_whole_after_each_message() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut log = LogFile::new(file.path(), LogFormat::JsonLines)
        .open(false)
        .unwrap();
    let fields = [
        ("delay", Field::Signed(-2)),
        ("keys", Field::Texts(vec!["a".into()])),
        ("raised", Field::Flag(true)),
    ];
    let note = Message {
        name: "a-note",
        fields: fields.map(|(name, value)| (name.into(), value)).into(),
    };
    log.note(&note).unwrap();
    log.add(&PairInfo::default(), &columns(), &[1.5, f64::NAN])
        .unwrap();

    let text = std::fs::read_to_string(file.path()).unwrap();
    let lines: Vec<Value> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        lines[0]["fields"],
        json!({"delay": -2, "keys": ["a"], "raised": true})
    );
    let time = humantime::parse_rfc3339(lines[0]["time"].as_str().unwrap()).unwrap();
    assert!(time >= humantime::parse_rfc3339("2024-01-01T00:00:00Z").unwrap());
    assert_eq!(lines[1]["message"], "vmafcompare-frame");
    let fields = ["index", "pts", "psnr_y", AWKWARD]
        .map(|name| lines[1]["fields"].get(name).unwrap().clone());
    assert_eq!(fields, [json!(0), Value::Null, json!(1.5), Value::Null]);
}
