//! The logs, messages and properties of the first release, stored in `fixtures/format-1`, against today's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gst::Structure;
use gst::prelude::*;
use serde_json::Value;
use vmafcompare_tests::{environment, process};

use crate::{Desk, Ran};

const FORMATS: [&str; 5] = ["json", "xml", "csv", "sub", "jsonl"];

/// What comes before each value of a log that may vary, and the character that ends the value.
/// The count of host copies depends on how far the inputs were read ahead.
const VARYING_IN_LOGS: [(&str, char); 7] = [
    ("\"fps\": ", ','),
    ("<fyi fps=", '\n'),
    ("\"time\":\"", '"'),
    ("\"device\":\"", '"'),
    ("\"version\":\"", '"'),
    ("\"host_copies\":", ','),
    ("\"host-copies\":", ','),
];

fn stored_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/format-1")
        .join(name)
}

fn stored(name: &str) -> String {
    std::fs::read_to_string(stored_path(name)).unwrap()
}

/// A desk with the files that today's build writes for one group of the script.
fn write_today(group: &str) -> Desk {
    let desk = Desk::new();
    let mut script = desk.bounded("bash");
    script
        .arg(stored_path("write"))
        .arg(group)
        .env("GST_PLUGIN_PATH", process::plugin_folder());
    Ran::from(script.output().unwrap()).ok();
    desk
}

/// The members that logs and messages have gained since.
const LATER_MEMBERS: [&str; 4] = ["backend", "adjustments", "warnings", "percentiles"];

fn without_later_members(log: &str) -> String {
    // A setup message begins with this one.
    let mut log = log
        .replace("{\"backend\":\"cpu\",", "{")
        .replace("{\"backend\":\"vulkan\",", "{");
    for member in LATER_MEMBERS {
        let name = format!(",\"{member}\":");
        while let Some(start) = log.find(&name) {
            let value = start + name.len();
            let mut values = serde_json::Deserializer::from_str(&log[value..]).into_iter::<Value>();
            values.next().unwrap().unwrap();
            log.replace_range(start..value + values.byte_offset(), "");
        }
    }
    let is_warning =
        |line: &&str| line.contains("<warning") || line.contains("vmafcompare-warning");
    log.split_inclusive('\n')
        .filter(|line| !is_warning(line))
        .collect()
}

fn without_varying_values(log: &str) -> String {
    let mut log = without_later_members(log);
    for (before, end) in VARYING_IN_LOGS {
        let mut parts = log.split(before);
        let mut kept = vec![parts.next().unwrap()];
        kept.extend(parts.map(|part| &part[part.find(end).unwrap()..]));
        log = kept.join(before);
    }
    log
}

/// JSON has each score in full, so equal text means equal bits.
#[track_caller]
fn assert_as_stored(desk: &Desk, name: &str) {
    let today = without_varying_values(&desk.text(name));
    let stored = without_varying_values(&stored(name));
    for (number, (today, stored)) in (1..).zip(today.lines().zip(stored.lines())) {
        assert_eq!(today, stored, "line {number} of {name}");
    }
    assert_eq!(today, stored, "{name}");
}

fn assert_every_format_as_stored(group: &str) {
    let desk = write_today(group);
    for format in FORMATS {
        assert_as_stored(&desk, &format!("{group}.{format}"));
    }
}

#[test]
fn the_commands_logs_are_unchanged() {
    assert_every_format_as_stored("command");
}

#[test]
fn the_elements_logs_are_unchanged() {
    assert_every_format_as_stored("element");
}

#[test]
fn the_logs_of_an_incomplete_run_are_unchanged() {
    assert_every_format_as_stored("incomplete");
}

#[test]
fn a_stored_incomplete_chunk_is_refused_with_its_cause() {
    let desk = Desk::new();
    desk.write("incomplete.json", stored("incomplete.json"));
    desk.run("merge incomplete.json")
        .fails(1, &["its run is incomplete", "ends inside frame 3"]);
}

/// Merges the two chunks of the run `name`: both as stored, and each as stored with the other as scored today.
fn assert_chunks_merge(group: &str, name: &str) -> Desk {
    let desk = write_today(group);
    for part in ["a", "b"] {
        let chunk = format!("{name}-{part}.json");
        assert_as_stored(&desk, &chunk);
        desk.write(format!("stored-{part}.json"), stored(&chunk));
    }
    let comparable = |log: &str| {
        let mut log: Value = serde_json::from_str(log).unwrap();
        log["fps"].take();
        for member in ["device", "version", "host_copies"] {
            log["vmafcompare"][member].take();
        }
        let run = log["vmafcompare"].as_object_mut().unwrap();
        run.retain(|member, _| !LATER_MEMBERS.contains(&member.as_str()));
        log
    };
    let whole = comparable(&stored(&format!("{name}.json")));
    for [first, second] in [["stored", "stored"], ["stored", name], [name, "stored"]] {
        let line = format!("merge {first}-a.json {second}-b.json --json -o -");
        let mut merged = comparable(&desk.run(&line).ok().stdout);
        // `merge` adds this member, empty, to the element's logs.
        if whole["vmafcompare"].get("command").is_none() {
            let run = merged["vmafcompare"].as_object_mut().unwrap();
            run.remove("command");
        }
        assert_eq!(merged, whole, "{line}");
    }
    desk
}

#[test]
fn the_commands_stored_chunks_merge() {
    let desk = assert_chunks_merge("command_chunks", "command");
    for format in ["xml", "csv", "sub"] {
        let name = format!("command.{format}");
        desk.run(&format!("merge stored-a.json stored-b.json -o {name}"))
            .ok();
        assert_as_stored(&desk, &name);
    }
}

#[test]
fn the_elements_stored_chunks_merge() {
    assert_chunks_merge("element_chunks", "element");
}

#[test]
fn stored_subsampled_chunks_merge() {
    let desk = assert_chunks_merge("subsampled", "subsampled");
    assert_as_stored(&desk, "subsampled.json");
}

/// Each field's name, type and value, in order. A value that may vary is left out.
fn fields(message: &Structure) -> Vec<String> {
    let is_profile = message.name() == "vmafcompare-profile";
    let describe = |(name, value): (&str, &gst::glib::SendValue)| {
        let varies = matches!(name, "device" | "host-copies") || is_profile && name != "frames";
        if varies {
            format!("{name}=({})", value.type_())
        } else {
            format!("{name}=({}){}", value.type_(), value.serialize().unwrap())
        }
    };
    message
        .iter()
        .map(|(name, value)| describe((name.as_str(), value)))
        .collect()
}

/// Today's may have more, anywhere.
#[track_caller]
fn assert_all_kept_in_order(today: &[String], stored: &[String], what: &str) {
    let mut rest = today.iter();
    for item in stored {
        assert!(
            rest.any(|other| other == item),
            "{what} lacks {item}, or has it out of order: {today:#?}"
        );
    }
}

#[test]
fn every_message_keeps_its_fields() {
    environment::init();
    let desk = write_today("messages");
    let parse =
        |text: &str| -> Vec<Structure> { text.lines().map(|line| line.parse().unwrap()).collect() };
    let names = |messages: &[Structure]| -> Vec<String> {
        let name = |message: &Structure| message.name().to_string();
        messages.iter().map(name).collect()
    };
    for file in ["monitored.txt", "aligned.txt", "profiled.txt"] {
        let stored = parse(&stored(file));
        let released = names(&stored);
        let mut today = parse(&desk.text(file));
        today.retain(|message| released.contains(&message.name().to_string()));
        // The search is announced at either side's first frame, and the setup once both have sent one.
        today.sort_by_key(|message| message.name() != "vmafcompare-setup");
        assert_eq!(names(&today), released, "{file}");
        for (number, (today, stored)) in (1..).zip(today.iter().zip(&stored)) {
            let what = format!("message {number} of {file}");
            assert_all_kept_in_order(&fields(today), &fields(stored), &what);
        }
    }
    assert_as_stored(&desk, "monitored.jsonl");
}

/// The lines under each property's name: its flags, type, range, default and choices, without any description.
fn properties(listing: &str) -> BTreeMap<&str, Vec<String>> {
    let mut properties = BTreeMap::<_, Vec<_>>::new();
    let mut name = "";
    for line in listing.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        let indent = line.len() - line.trim_start().len();
        match words[..] {
            [] => {}
            [first, ..] if indent <= 2 => name = first.trim_end_matches(':'),
            [number, nick, "-", ..] => {
                let choice = format!("{number} {nick}");
                properties.entry(name).or_default().push(choice);
            }
            _ => properties.entry(name).or_default().push(words.join(" ")),
        }
    }
    // These two are GStreamer's own.
    properties.retain(|name, _| !["name", "parent"].contains(name));
    properties
}

#[test]
fn every_property_keeps_its_type_default_range_flags_and_choices() {
    let today = write_today("properties").text("properties.txt");
    let today = properties(&today);
    let stored = stored("properties.txt");
    let stored = properties(&stored);
    assert_eq!(stored.len(), 23);
    for (name, lines) in &stored {
        let today = today.get(name).unwrap_or_else(|| panic!("no {name}"));
        assert_all_kept_in_order(today, lines, name);
    }
}
