//! Channels that are generated, fail or end, seen through the output and the metrics.

use std::fs;

use gst_video::VideoFormat::I420;
use vmafcompare_tests::clips;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::Feed;

use crate::rig::{Monitor, monitor, read_log};

#[test]
fn the_demo_raises_and_clears_every_alarm() {
    let mut monitor = Monitor::start(monitor().arg("--demo"));
    for alarm in ["vmaf<60", "freeze", "black", "loss"] {
        let labels = format!(r#"{{channel="Demo",alarm="{alarm}"}}"#);
        // Earlier raisings do not count: a frozen or black picture loses the lock too.
        let total = format!("alarms_total{labels}");
        let before = monitor.scrape().get(&total).copied().unwrap_or(0.0);
        monitor.scrape_until(&total, |count| count > before);
        monitor.scrape_until(&format!("alarm{labels}"), |raised| raised == 1.0);
        monitor.scrape_until(&format!("alarm{labels}"), |raised| raised == 0.0);
    }
    let samples = monitor.scrape_until(
        r#"score{channel="Demo",key="vmaf",statistic="mean"}"#,
        |score| score > 90.0,
    );
    assert_eq!(samples[r#"up{channel="Demo"}"#], 1.0);
    monitor.scrape_until(r#"locked{channel="Demo"}"#, |locked| locked == 1.0);

    let samples = monitor.scrape_until(r#"delay_seconds{channel="Demo"}"#, |_| true);
    assert_eq!(samples[r#"delay_seconds{channel="Demo"}"#], 0.0);
    monitor.program.wait_for(r#""Demo": raised freeze"#);
    monitor.program.wait_for(r#""Demo": cleared freeze"#);
    assert_eq!(
        monitor.scrape()[r#"alarm_causes_total{channel="Demo",alarm="freeze",cause="dist_sink"}"#],
        1.0
    );
    assert_eq!(monitor.scrape()[r#"restarts_total{channel="Demo"}"#], 0.0);
    assert!(monitor.get("/other").contains("404"));
}

/// Black against white.
fn flat_channel(name: &str, reference_options: &str) -> String {
    let source = |options: &str, luma: u8| {
        let picture =
            format!("pattern=solid-color foreground-color=0xff{luma:02x}{luma:02x}{luma:02x}");
        format!(
            "videotestsrc is-live=true {options} {picture} ! video/x-raw,format=I420,width=64,height=48"
        )
    };
    format!(
        "[[channel]]\nname = {name}\nreference = '{}'\ndistorted = '{}'\n\
         settings = {{ model = 'none', features = 'psnr', pairing = 'elapsed', window = 200_000_000, max-delay = 500_000_000 }}\n",
        source(reference_options, 0),
        source("", 255)
    )
}

#[test]
fn channels_that_fail_or_end_restart_alone() {
    const FRAMES: usize = 30;
    let folder = tempfile::tempdir().unwrap();
    let clip = folder.path().join("clip.mp4");
    let config = [
        flat_channel(r#""a \"b\" \\ é\n} 1""#, ""),
        flat_channel("'short reference'", "num-buffers=10"),
        format!(
            "[[channel]]\nname = 'file'\nreference = 'file://{0}'\ndistorted = 'file://{0}'\n\
             settings = {{ model = 'none', features = 'psnr', log-location = 'log.jsonl' }}\n",
            clip.display()
        ),
    ];
    let mut monitor = Monitor::with_config(folder.path(), &config.concat());

    // The file is missing at first.
    let restart = monitor.program.wait_for(r#""file": restarting"#);
    assert!(restart.contains("not found"), "{restart}");
    let pictures = film(
        Geometry::new(160, 96, I420),
        &[(Shot::Moving(0.01), FRAMES)],
        1,
    );
    clips::write_mp4(&Feed::plain(&pictures), 20, &clip.with_extension("part"));
    fs::rename(clip.with_extension("part"), clip).unwrap();
    monitor.scrape_until(
        r#"frames_total{channel="file",outcome="scored"}"#,
        |count| count >= 2.0 * FRAMES as f64,
    );
    monitor.program.wait_for("it has ended");
    // Every run has kept its log: those that failed, and then the first that ended.
    let summary = |number: usize| {
        let log = read_log(&folder.path().join(format!("log.{number}.jsonl")));
        log.last().unwrap()["fields"].clone()
    };
    let failures = monitor.scrape()[r#"restart_causes_total{channel="file",input="channel",cause="error"}"#]
        as usize;
    assert_eq!(summary(failures)["frames"], 0);
    let ended = summary(failures + 1);
    assert_eq!(
        (&ended["reason"], &ended["frames"]),
        (&"eos".into(), &FRAMES.into())
    );

    monitor.scrape_until(r#"restarts_total{channel="short reference"}"#, |count| {
        count >= 1.0
    });
    let samples = monitor.scrape_until(r#"up{channel="short reference"}"#, |up| up == 0.0);
    assert!(
        !samples
            .keys()
            .any(|series| series.starts_with(r#"score{channel="short reference""#)),
        "{samples:#?}"
    );

    let steady = r#"channel="a \"b\" \\ é\n} 1""#;
    let psnr = format!(r#"score{{{steady},key="psnr_y",statistic="mean"}}"#);
    let samples = monitor.scrape_until(&psnr, |_| true);
    assert!(
        (samples[&psnr] - 20.0 * (255.0_f64 / (235.0 - 16.0)).log10()).abs() < 1e-9,
        "{}",
        samples[&psnr]
    );
    assert_eq!(
        [
            samples[&format!("up{{{steady}}}")],
            samples[&format!("restarts_total{{{steady}}}")]
        ],
        [1.0, 0.0]
    );
}
