//! The command, run as people and scripts run it.

mod analyze;
mod automation;
mod backends;
mod batches;
mod chunks;
mod decoders;
mod encodes;
mod failures;
mod files;
mod hdr;
mod heatmaps;
mod inputs;
mod libvmaf;
mod metrics;
mod people;
mod released;
mod report;
mod search;
mod verdicts;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use gst_video::VideoFormat;
use serde_json::Value;
use vmafcompare_tests::clips::raw;
use vmafcompare_tests::content;
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::process::TIMEOUT;

const SMALL: Geometry = Geometry::new(64, 48, VideoFormat::I420);
/// The quickest thing to measure, for tests of what surrounds the scoring.
const PSNR: &str = "-n --feature psnr";

/// A scratch folder, which commands run in.
struct Desk(tempfile::TempDir);

struct Ran {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Holds `ref.y4m` and `dis.y4m`.
    fn with(clip: &Clip) -> Self {
        let desk = Self::new();
        desk.write("ref.y4m", y4m(&clip.reference));
        desk.write("dis.y4m", y4m(&clip.distorted));
        desk
    }

    fn small(frames: usize) -> Self {
        Self::with(&content::moving(SMALL, frames, 1))
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.bytes(name)).unwrap()
    }

    fn xml_is_marked_incomplete(&self, name: &str) -> bool {
        roxmltree::Document::parse(&self.text(name))
            .unwrap()
            .descendants()
            .any(|node| node.has_tag_name("incomplete"))
    }

    fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        // The element's own tests validate its Vulkan calls. Here that would add half a second to every process.
        command.env_remove("VMAFCOMPARE_VALIDATE");
        command
            .env("XDG_DATA_HOME", self.path("data"))
            .env("VMAFCOMPARE", env!("CARGO_BIN_EXE_vmafcompare"));
        command
    }

    /// If the program hangs, it is killed with all that it started. Its output stays a pipe, as in a script.
    fn bounded(&self, program: &str) -> Command {
        let mut command = self.program("timeout");
        command.args(["--signal=KILL", &TIMEOUT.as_secs().to_string(), program]);
        command
    }

    /// No argument in `line` may hold a space.
    fn command(&self, line: &str) -> Command {
        let mut command = self.bounded(env!("CARGO_BIN_EXE_vmafcompare"));
        command.args(line.split_whitespace());
        command
    }

    fn run(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    /// `$VMAFCOMPARE` is the command.
    fn shell(&self, script: &str) -> Ran {
        self.bounded("bash")
            .args(["-c", script])
            .output()
            .unwrap()
            .into()
    }

    /// The JSON log of a run that must succeed.
    #[track_caller]
    fn log(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json -o -")).ok().stdout).unwrap()
    }

    /// Sends the y4m file `source` through `chain`, which ends in a muxer or an encoder.
    fn encode(&self, source: &str, chain: &str, name: &str) {
        self.launch(&format!(
            "filesrc location={source} ! y4mdec ! {chain} ! filesink location={name}"
        ));
    }

    fn launch(&self, line: &str) {
        Ran::from(
            self.bounded("gst-launch-1.0")
                .arg("-q")
                .args(line.split_whitespace())
                .output()
                .unwrap(),
        )
        .ok();
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    /// What it said on standard error, but for any warning about this machine's GPUs.
    fn complaints(&self) -> Vec<&str> {
        self.stderr
            .lines()
            .filter(|line| !line.contains("does the scoring"))
            .collect()
    }

    /// It must have said one line, with all of `causes` in it.
    #[track_caller]
    fn fails(self, code: i32, causes: &[&str]) -> Self {
        let names_causes = |line: &str| causes.iter().all(|cause| line.contains(cause));
        assert!(
            matches!(self.complaints()[..], [line] if names_causes(line)),
            "{causes:?}: {}",
            self.stderr
        );
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }
}

/// As `-p` takes it.
fn chroma(geometry: Geometry) -> &'static str {
    match (
        geometry.info().w_sub().get(1),
        geometry.info().h_sub().get(1),
    ) {
        (None, _) => "mono",
        (Some(0), _) => "444",
        (_, Some(0)) => "422",
        _ => "420",
    }
}

fn y4m(pictures: &[Picture]) -> Vec<u8> {
    let geometry @ Geometry { width, height, .. } = pictures[0].geometry;
    let depth = if geometry.depth() > 8 {
        format!("p{}", geometry.depth())
    } else {
        String::new()
    };
    let header = format!(
        "YUV4MPEG2 W{width} H{height} F25:1 Ip A1:1 C{}{depth}\n",
        chroma(geometry)
    );
    let frames = pictures
        .chunks(1)
        .flat_map(|picture| [b"FRAME\n".to_vec(), raw(picture)]);
    [header.into_bytes()]
        .into_iter()
        .chain(frames)
        .flatten()
        .collect()
}

/// A log without what depends on how the work was divided.
fn undivided(mut log: Value) -> Value {
    log["fps"] = Value::Null;
    log["vmafcompare"]["host_copies"] = Value::Null;
    // Each part warns of what it has seen itself.
    log["vmafcompare"]["warnings"] = Value::Null;
    log
}

fn frames(log: &Value) -> &[Value] {
    log["frames"].as_array().unwrap()
}

/// Each frame's scores.
fn metrics(log: &Value) -> Vec<&Value> {
    frames(log).iter().map(|frame| &frame["metrics"]).collect()
}

/// H.264 that decodes to the very samples that went in.
const LOSSLESS: &str =
    "x264enc pass=quant quantizer=0 key-int-max=5 ! video/x-h264,profile=high-4:4:4 ! h264parse";
/// H.264 with frames out of order.
const LOSSY: &str = "x264enc pass=quant quantizer=30 bframes=2 key-int-max=8 ! h264parse";
