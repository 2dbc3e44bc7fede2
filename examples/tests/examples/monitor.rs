//! `live-monitor` at work, seen through its output and its endpoint.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use gst_video::VideoFormat::I420;
use serde_json::Value;
use vmafcompare_tests::clips;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::Feed;
use vmafcompare_tests::process::{Running, TIMEOUT, command};

/// Values by name and labels, without the prefix.
type Samples = BTreeMap<String, f64>;

pub fn live_monitor() -> Command {
    let mut command = command(env!("CARGO_BIN_EXE_live-monitor"));
    command.args(["--listen", "127.0.0.1:0"]);
    command
}

struct Monitor {
    program: Running,
    address: String,
}

impl Monitor {
    fn start(command: &mut Command) -> Self {
        let mut program = Running::start(command);
        let address = program
            .wait_for("Serving")
            .split('/')
            .nth(2)
            .unwrap()
            .into();
        Self { program, address }
    }

    fn with_config(folder: &Path, text: &str) -> Self {
        fs::write(folder.join("channels.toml"), text).unwrap();
        Self::start(live_monitor().arg("channels.toml").current_dir(folder))
    }

    fn get(&self, path: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let mut response = String::new();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    fn scrape(&self) -> Samples {
        let response = self.get("/metrics");
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        assert!(
            head.contains("200 OK") && head.contains("text/plain; version=0.0.4"),
            "{head}"
        );
        let sample = |line: &str| {
            let (series, value) = line
                .strip_prefix("vmafcompare_")
                .expect(line)
                .rsplit_once(' ')
                .unwrap();
            (series.to_owned(), value.parse().unwrap())
        };
        body.lines()
            .filter(|line| !line.starts_with('#'))
            .map(sample)
            .collect()
    }

    /// Scrapes until `series` has a value that is `wanted`.
    fn scrape_until(&self, series: &str, wanted: impl Fn(f64) -> bool) -> Samples {
        let start = Instant::now();
        loop {
            let samples = self.scrape();
            if samples.get(series).is_some_and(|&value| wanted(value)) {
                return samples;
            }
            assert!(
                start.elapsed() < TIMEOUT,
                "waited in vain for {series}: {samples:#?}"
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

#[test]
fn the_demo_raises_and_clears_every_alarm() {
    let mut monitor = Monitor::start(live_monitor().arg("--demo"));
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
    assert_eq!(monitor.scrape()[r#"restarts_total{channel="Demo"}"#], 0.0);
    assert!(monitor.get("/").contains("404"));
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
    let first_log = fs::read_to_string(folder.path().join("log.1.jsonl")).unwrap();
    let summary: Value = serde_json::from_str(first_log.lines().last().unwrap()).unwrap();
    assert_eq!(
        (&summary["fields"]["reason"], &summary["fields"]["frames"]),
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
