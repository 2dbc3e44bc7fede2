//! What scripts rely on: exit codes, flags, and names in logs.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use gst::glib::ParamFlags;
use gst::prelude::*;
use serde_json::Value;
use vmafcompare_tests::environment;

use crate::{Desk, PSNR, Ran, frames, metrics};

#[test]
fn a_missed_threshold_has_its_own_exit_code() {
    let desk = Desk::small(8);
    let pooled = &desk.log("ref.y4m dis.y4m")["pooled_metrics"]["vmaf"];
    let [mean, min] = ["mean", "min"].map(|name| pooled[name].as_f64().unwrap());
    let run = |flags: String| desk.run(&format!("ref.y4m dis.y4m {flags} -o log.json"));
    run(format!("--fail-below vmaf={mean} --fail-below vmaf-p1={min} --fail-above vmaf-min={min},ref-unmatched=0"))
        .ok();
    run(format!("--fail-below vmaf={}", mean + 0.01)).fails(3, &["vmaf is", "below"]);
    run(format!("--fail-above vmaf={}", mean - 0.01)).fails(3, &["vmaf is", "above"]);
    run(format!(
        "--fail-below vmaf={min} --fail-below vmaf-p1={mean}"
    ))
    .fails(3, &["vmaf-p1 is"]);
    assert_eq!(desk.json("log.json")["vmafcompare"]["complete"], true);
    run("--fail-below psnr_y=30".into()).fails(1, &["psnr_y", "take one of vmaf"]);
    assert_eq!(run("--fail-below vmaf".into()).code, Some(2));
}

#[test]
fn every_property_of_the_element_has_a_flag() {
    environment::init();
    let desk = Desk::new();
    let element = gst::ElementFactory::make("vmafcompare").build().unwrap();
    let properties = element.list_properties();
    let settings = properties.iter().filter(|spec| {
        spec.owner_type() == element.type_() && spec.flags().contains(ParamFlags::WRITABLE)
    });
    let mut count = 0;
    for spec in settings {
        let complaint = desk.run(&format!("--{}=?", spec.name())).stderr;
        assert!(!complaint.contains("unexpected argument"), "{complaint}");
        for value in gst::glib::EnumClass::with_type(spec.value_type())
            .iter()
            .flat_map(|class| class.values())
        {
            assert!(
                complaint.contains(value.nick()),
                "--{} lacks {}",
                spec.name(),
                value.nick()
            );
        }
        count += 1;
    }
    assert!(
        count >= 20
            && desk
                .run("--flavour=?")
                .stderr
                .contains("unexpected argument")
    );
}

#[test]
fn messages_reach_a_jsonl_log() {
    let desk = Desk::small(10);
    let flags = "--window 200ms --alarms psnr_y<99 --frame-messages false --attach-meta --profile --max-memory 64M";
    let ran = desk
        .run(&format!("ref.y4m dis.y4m {PSNR} {flags} -o log.jsonl"))
        .ok();
    assert!(
        ran.stderr.contains("raised at 0:00") && ran.stderr.contains("µs a pair: psnr-y"),
        "{}",
        ran.stderr
    );
    let lines: Vec<Value> = desk
        .text("log.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let count = |kind: &str| {
        lines
            .iter()
            .filter(|line| line["message"] == format!("vmafcompare-{kind}"))
            .count()
    };
    assert_eq!(
        ["setup", "frame", "window", "summary"].map(count),
        [1, 0, 2, 1]
    );
    assert_eq!(lines.last().unwrap()["fields"]["frames"], 10);
}

#[test]
fn standard_output_may_be_a_socket_or_hold_something_already() {
    let desk = Desk::small(2);
    desk.run(&format!("ref.y4m dis.y4m {PSNR} -o log.json"))
        .ok();
    let merge = "$VMAFCOMPARE merge log.json --xml -o -";
    desk.shell(&format!(
        "echo kept > appended; {merge} >> appended && (echo kept; {merge}) > shared"
    ))
    .ok();
    for name in ["appended", "shared"] {
        let text = desk.text(name);
        let xml = roxmltree::Document::parse(text.strip_prefix("kept\n").unwrap()).unwrap();
        assert!(
            xml.descendants()
                .any(|node| node.attribute("qualityWidth") == Some("64")),
            "{name}"
        );
    }
    let (ours, theirs) = UnixStream::pair().unwrap();
    Ran::from(
        desk.command("merge log.json -o -")
            .stdout(OwnedFd::from(theirs))
            .output()
            .unwrap(),
    )
    .ok();
    assert_eq!(frames(&serde_json::from_reader(ours).unwrap()).len(), 2);
}

#[test]
fn an_offset_has_a_unit() {
    let log = Desk::small(6).log(&format!("ref.y4m dis.y4m {PSNR} --offset -80ms"));
    assert!(
        frames(&log).len() == 4
            && frames(&log)[0]["refIndex"] == 2
            && frames(&log)[0]["distIndex"] == 0
    );
}

#[test]
fn a_models_name_stays_text() {
    let desk = Desk::small(2);
    let name = "=SUM(1,2) \"<b>&é\u{1b}[31m";
    let run = |flags: &str| {
        let mut command = desk.command(&format!("ref.y4m dis.y4m {flags}"));
        Ran::from(
            command
                .arg(format!("--model=vmaf_v0.6.1:name={name}"))
                .output()
                .unwrap(),
        )
        .ok()
    };
    let summary = run("-o log.json --report report.html").stdout;
    assert!(metrics(&desk.json("log.json"))[0][name].is_f64());
    assert!(summary.contains("<b>&é\\u{1b}[31m") && !summary.contains('\u{1b}'));
    assert!(
        desk.text("report.html").contains("&lt;b&gt;&amp;é")
            && !desk.text("report.html").contains("<b>&é")
    );
    assert!(run("-o - --csv").stdout.contains(",\"'=SUM(1,2) \"\"<b>&é"));
    // A pipe cannot take the head afterwards, so this is also XML's other shape.
    let xml = run("-o - --xml").stdout;
    let xml = roxmltree::Document::parse(&xml).unwrap();
    assert!(
        xml.descendants()
            .any(|node| node.attribute("name") == Some(&name.replace('\u{1b}', "\u{fffd}")))
    );
    assert!(
        xml.descendants()
            .any(|node| node.attribute("qualityWidth") == Some("64"))
    );
}

#[test]
fn a_models_name_does_not_hide_an_aggregate() {
    let log = Desk::small(2)
        .log("ref.y4m dis.y4m -m vmaf_v0.6.1:name=a --feature psnr=enable_apsnr=true");
    assert!(
        log["aggregate_metrics"]["apsnr_y"].is_f64() && log["pooled_metrics"]["a"]["mean"].is_f64()
    );
}

#[test]
fn a_model_saved_on_windows_reads_the_same() {
    let desk = Desk::small(2);
    let clean = std::fs::read_to_string(environment::model_path("vmaf_v0.6.1")).unwrap();
    desk.write(
        "windows.json",
        format!(
            "\u{feff}\r\n {}\r\n\r\n",
            clean.replace('\n', " \r\n\t").replace("\\n", "\\r\\n")
        ),
    );
    assert_eq!(
        metrics(&desk.log("ref.y4m dis.y4m -m windows.json")),
        metrics(&desk.log("ref.y4m dis.y4m"))
    );
}

#[test]
fn the_models_are_built_in_and_installed_files_win() {
    let desk = Desk::small(2);
    // Vulkan looks for its drivers and layers in the data folders too.
    std::fs::create_dir_all(desk.path("none")).unwrap();
    std::os::unix::fs::symlink("/usr/share/vulkan", desk.path("none/vulkan")).unwrap();
    std::fs::create_dir(desk.path("home")).unwrap();
    let run = |line: &str| {
        let mut command = desk.command(line);
        command
            .env_remove("VMAF_MODEL_PATH")
            .env_remove("VMAFCOMPARE_MODEL_SOURCE")
            .env("HOME", desk.path("home"))
            .env("XDG_DATA_DIRS", desk.path("none"));
        Ran::from(command.output().unwrap())
    };
    assert_eq!(run("models").ok().stdout.matches("built in").count(), 17);
    let built_in = run("ref.y4m dis.y4m -o built-in.json").ok();
    assert!(built_in.stdout.contains("vmaf") && built_in.complaints().is_empty());
    assert!(!desk.path("data/vmaf").exists());

    run("models install").fails(0, &["data/vmaf/model"]);
    assert!(
        run("ref.y4m dis.y4m -o files.json")
            .ok()
            .complaints()
            .is_empty()
    );
    assert_eq!(
        metrics(&desk.json("built-in.json")),
        metrics(&desk.json("files.json"))
    );
    desk.write("data/vmaf/model/vmaf_4k_v0.6.1.json", "{}");
    run("ref.y4m dis.y4m -m vmaf_4k_v0.6.1").fails(1, &["data/vmaf/model", "model_dict"]);
    let list = run("models list").ok().stdout;
    assert_eq!(
        ["data/vmaf/model", "differs"].map(|text| list.matches(text).count()),
        [17, 1]
    );
}

#[test]
fn gst_debug_explains_a_run_in_more_detail_at_each_level() {
    let desk = Desk::small(2);
    let lines = [
        (4, "track 0 is scored at 64x48 8-bit 4:2:0"),
        (5, "Distorted(0) has ended"),
        (7, "pairing: Pair { index: 1"),
    ];
    for (level, _) in lines {
        let mut command = desk.command(&format!("ref.y4m dis.y4m {PSNR}"));
        command.env("GST_DEBUG", format!("vmafcompare:{level}"));
        let debug = Ran::from(command.output().unwrap()).ok().stderr;
        for (least, line) in lines {
            assert_eq!(
                debug.contains(line),
                least <= level,
                "{line} at {level}: {debug}"
            );
        }
    }
}
