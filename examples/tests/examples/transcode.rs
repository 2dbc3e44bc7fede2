//! `transcode-with-score`, against libvmaf's opinion of the file that it wrote.

use std::path::Path;

use gst_video::VideoFormat::I420;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::Feed;
use vmafcompare_tests::process::{command, run};
use vmafcompare_tests::{clips, oracle};

fn transcode(input: &Path, output: &Path) -> Result<String, String> {
    let mut command = command(env!("CARGO_BIN_EXE_transcode-with-score"));
    run(command
        .args([input, output])
        .args(["--bitrate", "40", "--segment", "1"]))
}

#[test]
fn each_segment_has_libvmafs_score_of_the_written_file() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["a \"clip\" !.mp4", "out.mp4"].map(|name| folder.path().join(name));
    let pictures = film(
        Geometry::new(160, 96, I420),
        &[(Shot::Moving(0.002), 25), (Shot::Moving(0.03), 35)],
        1,
    );
    clips::write_mp4(&Feed::plain(&pictures), 10, &input);

    let table = transcode(&input, &output).unwrap();
    let clip = Clip {
        reference: clips::decode(&input, I420),
        distorted: clips::decode(&output, I420),
    };
    let scores: Vec<_> = oracle::score(&clip, "version=vmaf_v0.6.1", "")
        .frames
        .iter()
        .map(|frame| frame["vmaf"])
        .collect();
    let row = |(label, scores): (&str, &[f64])| {
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        let lowest = scores.iter().copied().fold(f64::MAX, f64::min);
        format!("{label} {} {mean:.3} {lowest:.3}", scores.len())
    };
    let segments = ["0.00-1.00", "1.00-2.00", "2.00-2.40"]
        .into_iter()
        .zip(scores.chunks(25));
    let printed = table
        .lines()
        .skip(1)
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    assert_eq!(
        printed.collect::<Vec<_>>(),
        segments
            .chain([("all", &scores[..])])
            .map(row)
            .collect::<Vec<_>>()
    );
}

#[test]
fn bad_input_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["in.mp4", "out.mp4"].map(|name| folder.path().join(name));
    assert!(transcode(&input, &output).unwrap_err().contains("in.mp4"));
    std::fs::write(&input, "no video").unwrap();
    assert!(transcode(&input, &input).unwrap_err().contains("overwrite"));
    let error = transcode(&input, &output).unwrap_err();
    assert!(
        error.contains("type of stream") || error.contains("text file"),
        "{error}"
    );
}
