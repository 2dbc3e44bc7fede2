//! `python/watch.py`.

use std::process::Command;

use needs::needs;
use vmafcompare_tests::environment;
use vmafcompare_tests::process::{Running, command, run};

/// Black against white, whose PSNR is 20 log(255 / 219).
fn watch(source_options: &str, settings: &str) -> Command {
    let python = environment::python();
    let caps = "video/x-raw,format=I420,width=64,height=48,framerate=10/1";
    let pipeline = format!(
        "videotestsrc {source_options} pattern=black ! {caps} ! c.ref_sink \
         videotestsrc {source_options} pattern=white ! {caps} ! c.dist_sink \
         vmafcompare name=c model=none features=psnr=enable_chroma=false {settings}"
    );
    // A job in the background inherits an ignored SIGINT, and Python would leave it so.
    let mut command = command("env");
    command.args(["--default-signal=INT", python]);
    command
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/python/watch.py"))
        .args(pipeline.split_whitespace());
    command
}

#[needs("python")]
#[test]
fn it_prints_windows_alarms_and_the_summary() {
    let mut watch = watch("num-buffers=15", "window=1000000000 alarms=psnr_y<30");
    let output = run(&mut watch).unwrap();
    let lines: Vec<_> = output.lines().collect();
    assert!(
        lines[0].starts_with("scoring at 64x48 on ") && lines[0].ends_with(": psnr_y"),
        "{output}"
    );
    let expected = [
        "raised psnr_y<30 at 0.00 s",
        "until 1.00 s: 10 frames, psnr_y 1.322",
        "until 1.50 s: 5 frames, psnr_y 1.322",
        "eos: 15 frames, psnr_y 1.322",
    ];
    assert_eq!(lines[1..], expected);
}

#[needs("python")]
#[test]
fn it_prints_the_summary_after_ctrl_c() {
    let mut watch = watch("is-live=true", "pairing=elapsed window=200000000");
    let mut watch = Running::start(&mut watch);
    watch.wait_for("psnr_y");
    watch.interrupt();
    assert!(watch.wait_for("stop: ").ends_with("frames, psnr_y 1.322"));
}

#[needs("python")]
#[test]
fn it_fails_with_the_elements_error() {
    let mut watch = watch("num-buffers=5", "alarms=vmaf<70");
    assert!(
        run(&mut watch)
            .unwrap_err()
            .contains("no score is called \"vmaf\"")
    );
}
