//! `abr-ladder`, against libvmaf's opinion of a file that it wrote.

use gst_video::VideoFormat::I420;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::Feed;
use vmafcompare_tests::process::{command, run};
use vmafcompare_tests::{clips, oracle};

#[test]
fn each_rendition_is_written_and_scored() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("in.mp4");
    let pictures = film(Geometry::new(160, 96, I420), &[(Shot::Moving(0.02), 60)], 1);
    clips::write_mp4(&Feed::plain(&pictures), 10, &input);
    let mut ladder = command(env!("CARGO_BIN_EXE_abr-ladder"));
    ladder.args([&input, folder.path()]);
    let printed = run(ladder.args(["160x96@60", "80x48@20"])).unwrap();

    let clip = Clip {
        reference: clips::decode(&input, I420),
        distorted: clips::decode(&folder.path().join("160x96-60k.mp4"), I420),
    };
    let frames = oracle::score(&clip, "version=vmaf_v0.6.1", "").frames;
    let mean = frames.iter().map(|frame| frame["vmaf"]).sum::<f64>() / 60.0;
    assert!(
        printed.contains(&format!("160x96-60k.mp4: vmaf {mean:.3}")),
        "{printed}"
    );
    assert!(printed.contains("80x48-20k.mp4: vmaf "), "{printed}");
    assert!(run(&mut ladder).unwrap_err().contains("exists already"));
}
