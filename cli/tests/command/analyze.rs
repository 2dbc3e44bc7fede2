//! `vmafcompare analyze`.

use gst_video::VideoFormat::I420;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::picture::Geometry;

use crate::{Desk, LOSSLESS, frames, metrics, y4m};

/// Holds `one.y4m`, which freezes after 10 of its 45 frames.
fn desk() -> Desk {
    let desk = Desk::new();
    let shots = [(Shot::Moving(0.02), 10), (Shot::Still, 35)];
    desk.write(
        "one.y4m",
        y4m(&film(Geometry::new(256, 144, I420), &shots, 1)),
    );
    desk
}

#[test]
fn a_file_or_a_pipe_gets_the_scores_that_it_gets_in_a_comparison() {
    let desk = desk();
    desk.encode("one.y4m", &format!("{LOSSLESS} ! matroskamux"), "one.mkv");
    let compared = desk.log("one.y4m one.y4m -n --feature cambi|motion|siti|blockiness|blur");
    let piped = desk
        .shell("cat one.y4m | $VMAFCOMPARE analyze - --json -o -")
        .ok();
    let logs = [
        desk.log("analyze one.y4m"),
        desk.log("analyze one.mkv"),
        serde_json::from_str(&piped.stdout).unwrap(),
    ];
    for log in &logs {
        assert_eq!((frames(log).len(), metrics(log)), (45, metrics(&compared)));
    }
    let part = "--feature siti --start 20 --frames 3";
    let cropped = desk.log(&format!("analyze one.y4m --crop 64x64+8+8 {part}"));
    let crops = "--ref-crop 64x64+8+8 --dist-crop 64x64+8+8";
    assert_eq!(
        metrics(&cropped),
        metrics(&desk.log(&format!("one.y4m one.y4m -n {crops} {part}")))
    );
}

#[test]
fn it_has_alarms_thresholds_and_a_report() {
    let desk = desk();
    let ran =
        desk.run("analyze one.y4m --alarms freeze|black --fail-below ti=1000 --report report.html");
    assert_eq!(ran.code, Some(3), "{}", ran.stderr);
    assert!(
        ran.stderr.contains("alarm freeze raised") && !ran.stderr.contains("black"),
        "{}",
        ran.stderr
    );
    let report = desk.text("report.html");
    let shows = |side: &str| report.contains(&format!("<img class=\"{side}\""));
    assert!(shows("distorted") && !shows("reference"));
}

#[test]
fn what_needs_a_reference_is_refused() {
    let desk = desk();
    desk.run("analyze one.y4m --feature psnr")
        .fails(1, &["psnr", "reference"]);
    desk.run("analyze one.y4m --alarms ref-loss")
        .fails(1, &["ref-loss", "reference"]);
    desk.run("analyze none.y4m").fails(1, &["none.y4m"]);
    for line in [
        "one.y4m --model vmaf_v0.6.1",
        "one.y4m one.y4m",
        "-r one.y4m",
        "",
    ] {
        assert_eq!(desk.run(&format!("analyze {line}")).code, Some(2), "{line}");
    }
}
