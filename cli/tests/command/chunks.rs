//! `--start`, `--frames` and `merge`.

use gst_video::VideoFormat;
use serde_json::{Value, json};
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::{content, environment};

use crate::{Desk, LOSSY, PSNR, SMALL, frames, undivided, y4m};

/// Scores three chunks that meet at `cuts`, as a.json to c.json.
fn score_chunks(desk: &Desk, line: &str, [first, second]: [u64; 2]) {
    desk.run(&format!("{line} --frames {first} -o a.json")).ok();
    desk.run(&format!(
        "{line} --start {first} --frames {} -o b.json",
        second - first
    ))
    .ok();
    desk.run(&format!("{line} --start {second} -o c.json")).ok();
}

#[track_caller]
fn assert_merges_to_one_run(desk: &Desk, line: &str, cuts: [u64; 2]) -> Value {
    score_chunks(desk, line, cuts);
    assert!(
        desk.run("merge c.json a.json b.json -o merged.json")
            .ok()
            .stderr
            .is_empty()
    );
    let [whole, merged] = [desk.log(line), desk.json("merged.json")].map(undivided);
    assert_eq!(merged, whole, "{line}");
    merged
}

#[test]
fn three_chunks_of_a_v0_model_are_one_run() {
    let mut clip = content::moving(SMALL, 30, 1);
    // The first chunk's APSNR is then only its ceiling.
    clip.distorted[..11].clone_from_slice(&clip.reference[..11]);
    let desk = Desk::with(&clip);
    let line = "ref.y4m dis.y4m --feature psnr=enable_apsnr=true";
    assert!(
        assert_merges_to_one_run(&desk, line, [11, 22])["aggregate_metrics"]["apsnr_y"].is_f64()
    );
    desk.run("merge a.json b.json c.json -o merged.csv").ok();
    desk.run(&format!("{line} -o whole.csv")).ok();
    assert_eq!(desk.text("merged.csv"), desk.text("whole.csv"));
}

#[test]
fn three_chunks_of_a_high_frame_rate_v1_model_are_one_run() {
    let desk = Desk::with(&content::moving(
        Geometry::new(320, 180, VideoFormat::I42010le),
        16,
        2,
    ));
    assert_merges_to_one_run(&desk, "ref.y4m dis.y4m -m vmaf_v1.0.16_hfr_3d0h", [1, 12]);
}

#[test]
fn chunks_keep_skips_subsampling_and_unmatched_frames() {
    let clip = content::moving(SMALL, 40, 3);
    let desk = Desk::with(&clip);
    desk.encode("dis.y4m", &format!("{LOSSY} ! mp4mux"), "dis.mp4");
    let line = "ref.y4m dis.mp4 -n --feature motion --feature psnr --pairing index --ref-skip 2 --dist-skip 1 --subsample 3";
    assert_eq!(
        frames(&assert_merges_to_one_run(&desk, line, [13, 26])).len(),
        13
    );
    for chunk in ["a.json", "c.json"] {
        assert!(desk.text(chunk).contains("set --dist-skip=2 or"), "{chunk}");
    }

    let halved: Vec<_> = clip.distorted.iter().step_by(2).cloned().collect();
    let mut slow = y4m(&halved);
    let rate = slow.windows(5).position(|bytes| bytes == b"F25:1").unwrap();
    slow[rate + 4] = b'2';
    desk.write("half.y4m", slow);
    let merged = assert_merges_to_one_run(
        &desk,
        "ref.y4m half.y4m -n --feature motion --feature psnr",
        [7, 14],
    );
    assert!(
        frames(&merged).len() == 20 && merged["vmafcompare"]["ref_unmatched"].as_u64() >= Some(19)
    );
}

#[test]
fn logs_that_do_not_make_one_run_are_refused() {
    let desk = Desk::small(9);
    let line = format!("ref.y4m dis.y4m {PSNR}");
    score_chunks(&desk, &line, [3, 6]);
    desk.run(&format!("{line} --start 3 --ref-skip 1 -o skipped.json"))
        .ok();
    desk.run(&format!("{line} --start 3 -o b.csv")).ok();
    desk.write("cut.json", &desk.bytes("b.json")[..300]);
    let edited = |name: &str, edit: &dyn Fn(&mut Value)| {
        let mut log = desk.json("b.json");
        edit(&mut log);
        desk.write(name, log.to_string());
    };
    edited("future.json", &|log| {
        log["vmafcompare"]["format"] = json!(99)
    });
    edited("stopped.json", &|log| {
        log["vmafcompare"]["reason"] = json!("stop")
    });
    edited("libvmaf.json", &|log| {
        _ = log.as_object_mut().unwrap().remove("vmafcompare")
    });
    desk.write(
        "other.json",
        desk.text("b.json").replace("\"bytes\":", "\"bytes\":1"),
    );
    for (logs, causes) in [
        (
            "a.json c.json",
            &["frames 3 to 5 are missing", "a.json", "c.json"][..],
        ),
        ("a.json b.json b.json", &["overlap"]),
        ("a.json skipped.json", &["skipped.json", "--ref-skip"]),
        ("a.json other.json", &["different videos"]),
        ("a.json b.csv", &["b.csv", "not a JSON log"]),
        ("a.json cut.json", &["cut.json", "truncated"]),
        ("future.json", &["future.json", "format 99"]),
        ("stopped.json", &["stopped.json", "incomplete"]),
        ("libvmaf.json", &["libvmaf.json", "did not write it"]),
        ("a.json gone.json", &["gone.json", "No such file"]),
        (
            "a.json b.json c.json -o a.json",
            &["a.json", "one of the inputs"],
        ),
    ] {
        desk.run(&format!("merge {logs}")).fails(1, causes);
    }
    desk.run("merge b.json c.json")
        .fails(0, &["warning", "before 3"]);
    desk.run("merge a.json b.json")
        .fails(0, &["warning", "after 5"]);
    desk.run("merge a.json b.json c.json --fail-below psnr_y=99")
        .fails(3, &["psnr_y"]);
}

#[test]
fn random_cuts_merge_to_the_whole_run() {
    let desk = Desk::small(40);
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..3 {
        let features = "--feature psnr=enable_apsnr=true --feature motion=motion_five_frame_window=true:motion_moving_average=true";
        let line = format!(
            "ref.y4m dis.y4m -n {features} --subsample {} --ref-skip {}",
            rng.u64(1..4),
            rng.u64(..3)
        );
        let first = rng.u64(1..25);
        assert_merges_to_one_run(&desk, &line, [first, first + rng.u64(3..10)]);
    }
}

#[test]
fn a_log_of_the_first_format_opens() {
    let desk = Desk::new();
    let frame = |number: u32| json!({"frameNum": number, "refIndex": number, "distIndex": number, "pts": null, "runningTime": 5, "metrics": {"vmaf": 90 + number}});
    let run = json!({"version": "0.1.0", "reason": "eos", "ref_unmatched": 1, "dist_unmatched": 0, "host_copies": 4});
    let log = json!({"version": "3.2.0", "frames": [frame(0), frame(1)], "aggregate_metrics": {"apsnr_y": 30.5}, "fps": 9.5, "vmafcompare": run});
    desk.write("old.json", format!("\u{feff}{log:#}").replace('\n', "\r\n"));
    let again = desk.log("merge old.json");
    assert_eq!(
        (
            &again["pooled_metrics"]["vmaf"]["mean"],
            &again["aggregate_metrics"]
        ),
        (&json!(90.5), &log["aggregate_metrics"])
    );
    assert_eq!(again["vmafcompare"]["ref_unmatched"], 1);
    desk.run("merge old.json old.json")
        .fails(1, &["first format"]);
}

#[test]
fn the_elements_own_logs_merge() {
    let desk = Desk::small(7);
    let plugin = environment::plugin_path();
    for (name, range) in [("a", "num-frames=3"), ("b", "start-frame=3")] {
        desk.launch(&format!(
            "--gst-plugin-load={} filesrc location=ref.y4m ! y4mdec ! c.ref_sink filesrc location=dis.y4m ! y4mdec ! \
             c.dist_sink vmafcompare name=c features=psnr=enable_apsnr=true {range} log-location={name}.json",
            plugin.display()
        ));
    }
    let merged = desk.log("merge a.json b.json");
    let whole = desk.log("ref.y4m dis.y4m --feature psnr=enable_apsnr=true");
    for member in ["frames", "pooled_metrics", "aggregate_metrics"] {
        assert_eq!(merged[member], whole[member]);
    }
}
