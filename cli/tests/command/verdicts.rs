//! Nothing passes that was not measured, and all that bears on a score is written down.

use serde_json::{Value, json};
use vmafcompare_tests::{content, environment};

use crate::{Desk, LOSSLESS, PSNR, SMALL, frames, metrics, y4m};

#[test]
fn a_short_encode_misses_the_gate() {
    let clip = content::moving(SMALL, 75, 1);
    let desk = Desk::with(&clip);
    desk.encode("ref.y4m", &format!("{LOSSLESS} ! matroskamux"), "ref.mkv");
    for length in [1, 72, 73] {
        desk.write(format!("{length}.y4m"), y4m(&clip.distorted[..length]));
    }
    let gate = format!("{PSNR} --fail-below psnr_y=1 -o log.json --report report.html");
    for reference in ["ref.y4m", "ref.mkv", "<(cat ref.y4m)"] {
        let run = |rest: &str| desk.shell(&format!("$VMAFCOMPARE {reference} {rest} {gate}"));
        for passing in [
            "73.y4m",
            "1.y4m --allow-shorter",
            "1.y4m --frames 9",
            "72.y4m --ref-skip 1",
        ] {
            run(passing).ok();
        }
        assert_eq!(run("72.y4m").code, Some(3));
        let ran = run("1.y4m");
        let lengths = "1 frame against the reference's 75";
        assert!(
            ran.code == Some(3)
                && ran.stderr.contains(lengths)
                && ran.stderr.contains("--allow-shorter"),
            "{}",
            ran.stderr
        );
        let command = &desk.json("log.json")["vmafcompare"]["command"];
        assert!(
            command["shortfall"]["reference_frames"] == 75
                && command["shortfall"]["distorted_frames"] == 1
        );
        assert!(command["passed"] == false && command["thresholds"][0]["passed"] == true);
        assert!(
            ran.stdout.contains(lengths) && desk.text("report.html").contains("1 frame against")
        );
    }
    desk.run("merge log.json --fail-below psnr_y=1")
        .fails(3, &["too short"]);
    desk.run("merge log.json --fail-below psnr_y=1 --allow-shorter")
        .ok();
}

#[test]
fn the_log_has_the_percentiles_and_each_verdict() {
    let desk = Desk::small(11);
    desk.run(&format!(
        "ref.y4m dis.y4m {PSNR} --fail-below psnr_y-median=1 --fail-above psnr_y-max=2 -o log.json"
    ))
    .fails(3, &["psnr_y-max"]);
    let log = desk.json("log.json");
    let mut scores = Vec::from_iter(
        metrics(&log)
            .iter()
            .map(|scores| scores["psnr_y"].as_f64().unwrap()),
    );
    scores.sort_by(f64::total_cmp);
    let percentiles = &log["vmafcompare"]["percentiles"]["psnr_y"];
    assert_eq!(
        ["p10", "median", "p90"].map(|name| percentiles[name].as_f64().unwrap()),
        [1, 5, 9].map(|rank| scores[rank])
    );
    assert_eq!(
        log["vmafcompare"]["command"]["thresholds"],
        json!([
            {"field": "psnr_y-median", "fails": "below", "limit": 1.0, "value": scores[5], "passed": true},
            {"field": "psnr_y-max", "fails": "above", "limit": 2.0, "value": scores[10], "passed": false},
        ])
    );
}

#[test]
fn a_model_member_that_is_not_implemented_is_refused_by_name() {
    let desk = Desk::small(2);
    let model: Value =
        serde_json::from_slice(&std::fs::read(environment::model_path("vmaf_v0.6.1")).unwrap())
            .unwrap();
    for member in ["conversion_target", "a_future_weighting"] {
        let mut model = model.clone();
        model["model_dict"][member] = json!({"transfer": "pq"});
        desk.write("model.json", model.to_string());
        desk.run("ref.y4m dis.y4m -m model.json")
            .fails(1, &["model.json", member]);
    }
}

#[test]
fn every_warning_is_in_the_summary_the_logs_and_the_report() {
    let desk = Desk::small(3);
    let tagged = "capssetter caps=video/x-raw,colorimetry=bt2100-pq";
    desk.encode(
        "ref.y4m",
        &format!("{tagged} ! {LOSSLESS} ! matroskamux"),
        "pq.mkv",
    );
    for (log, flag) in [
        ("log.json", "--json"),
        ("log.xml", "--xml"),
        ("log.jsonl", "--log-format jsonl"),
    ] {
        let ran = desk
            .run(&format!(
                "-r pq.mkv -d dis.y4m -d pq.mkv {flag} -o {log} --report report.html"
            ))
            .ok();
        for text in [
            &ran.stderr,
            &ran.stdout,
            &desk.text(log),
            &desk.text("report.html"),
        ] {
            assert!(
                text.contains("trained on SDR") && text.contains("only pq.mkv is scored"),
                "{log}: {text}"
            );
        }
    }
    assert!(
        desk.run("merge log.json")
            .ok()
            .stdout
            .contains("trained on SDR")
    );
}

#[test]
fn a_full_disk_is_an_error_and_leaves_a_valid_log() {
    let desk = Desk::small(150);
    desk.shell(&format!(
        "$VMAFCOMPARE ref.y4m dis.y4m {PSNR} -o whole.json > /dev/full"
    ))
    .fails(1, &["summary", "No space"]);
    let whole = desk.json("whole.json");
    assert_eq!(frames(&whole).len(), 150);
    for log in ["log.json", "log.csv", "log.xml"] {
        desk.shell(&format!(
            "ulimit -f 4; $VMAFCOMPARE ref.y4m dis.y4m {PSNR} -o {log}"
        ))
        .fails(1, &[log]);
    }
    let log = desk.json("log.json");
    let count = frames(&log).len();
    assert!(
        count > 5
            && metrics(&log) == metrics(&whole)[..count]
            && log["vmafcompare"]["complete"] == false
    );
    assert!(
        desk.text("log.csv").ends_with(",incomplete\n")
            && desk.text("log.csv").lines().count() > 20
    );
    assert!(desk.xml_is_marked_incomplete("log.xml"));
}

#[test]
fn a_chunk_of_which_subsampling_selects_nothing_merges() {
    let desk = Desk::small(150);
    let line = format!("ref.y4m dis.y4m {PSNR}=enable_apsnr=true --subsample 7");
    desk.run(&format!("{line} --frames 148 -o 0.json")).ok();
    assert!(
        desk.run(&format!("{line} --start 148 -o 1.json"))
            .ok()
            .stdout
            .starts_with("0 frames")
    );
    assert!(
        desk.run("merge 1.json 0.json -o merged.json")
            .ok()
            .complaints()
            .is_empty()
    );
    let (merged, whole) = (desk.json("merged.json"), desk.log(&line));
    assert!(
        merged["frames"] == whole["frames"]
            && merged["aggregate_metrics"] == whole["aggregate_metrics"]
    );
    desk.run("merge 1.json").fails(1, &["no frames"]);
}

#[test]
fn a_report_shows_gaps_alarms_and_the_files_own_frame_numbers() {
    let desk = Desk::small(60);
    let mut log = desk.log(&format!(
        "ref.y4m dis.y4m {PSNR}=enable_chroma=false --ref-skip 5 --dist-skip 3 --frames 40"
    ));
    log["frames"].as_array_mut().unwrap().drain(10..20);
    desk.write("log.json", log.to_string());
    let summary = desk.run("merge log.json --report gap.html").ok().stdout;
    let worst = frames(&log)
        .iter()
        .min_by_key(|frame| frame["metrics"]["psnr_y"].as_f64().unwrap().to_bits())
        .unwrap();
    let index = worst["frameNum"].as_u64().unwrap();
    assert!(
        summary.contains(&format!(
            "(frame {}, the reference's {})",
            index + 3,
            index + 5
        )),
        "{summary}"
    );
    assert!(desk.text("gap.html").contains(r#""gaps":[10]"#));

    let ran = desk
        .run(&format!(
            "ref.y4m dis.y4m {PSNR} --alarms psnr_y<99:hold=1s|psnr_y<30 --report alarms.html"
        ))
        .ok();
    let times = Vec::from_iter(
        ran.stderr
            .lines()
            .filter_map(|line| Some(&line.split_once(" at ")?.1[..8])),
    );
    assert!(times.len() > 2 && times.is_sorted(), "{}", ran.stderr);
    let page = desk.text("alarms.html");
    assert!(page.contains("<li>alarm psnr_y&lt;99 raised at") && page.contains(r#""alarms":[["#));
}
