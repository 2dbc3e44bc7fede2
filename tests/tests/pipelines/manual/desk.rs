//! A scratch folder with the videos that a command names, and a shell in it.

use std::path::PathBuf;
use std::process::Command;

use gst_video::VideoFormat::I420;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{Feed, Pipeline, source};
use vmafcompare_tests::process::{self, Running, printed};
use vmafcompare_tests::{clips, environment};

/// Just wide enough for CAMBI.
const PICTURES: Geometry = Geometry::new(224, 64, I420);
const GOOD_QUANTISER: u32 = 10;
const POOR_QUANTISER: u32 = 40;

pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn empty() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(environment::root().join("examples"), desk.path("examples"))
            .unwrap();
        desk
    }

    /// Holds a video and a poor encode of it, in the containers that their names ask for.
    pub fn with(reference: &str, distorted: &str, frames: usize) -> Self {
        let desk = Self::empty();
        let feed = Feed::plain(&film(PICTURES, &[(Shot::Moving(0.03), frames)], 1));
        for (name, quantiser) in [(reference, GOOD_QUANTISER), (distorted, POOR_QUANTISER)] {
            let encoder = clips::encoder(quantiser);
            let chain = match name.rsplit_once('.').unwrap().1 {
                "y4m" => "y4menc".into(),
                "mp4" | "mov" => format!("{encoder} ! h264parse ! mp4mux"),
                "mkv" => format!("{encoder} ! h264parse ! matroskamux"),
                "mxf" => format!("{encoder} ! h264parse ! mxfmux"),
                "ts" => format!("{encoder} ! h264parse ! mpegtsmux"),
                other => panic!("no muxer for {other}"),
            };
            let writer = Pipeline::new(&format!(
                "{} ! {chain} ! filesink location={:?}",
                source("in"),
                desk.path(name)
            ));
            writer.send_all("in", &feed);
            assert_eq!(writer.finish().error, None);
        }
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The workspace's programs are on its path.
    fn shell(&self, line: &str) -> Command {
        let programs = std::env::current_exe()
            .unwrap()
            .ancestors()
            .nth(2)
            .unwrap()
            .to_owned();
        let mut shell = process::command("bash");
        shell.env(
            "PATH",
            format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()),
        );
        shell
            .env_remove("VMAFCOMPARE_MODEL_SOURCE")
            .env_remove("VMAF_MODEL_PATH")
            .env("XDG_DATA_HOME", self.path("data"));
        // Other tests validate the same Vulkan calls. Here that would add half a second to every process.
        shell
            .env_remove("VMAFCOMPARE_VALIDATE")
            .current_dir(&self.0)
            .args(["-c", &format!("exec {line}")]);
        shell
    }

    pub fn start(&self, line: &str) -> Running {
        Running::start(&mut self.shell(line))
    }

    /// What it prints. It must exit with `code`, and print all of `expected`.
    #[track_caller]
    pub fn run(&self, line: &str, code: i32, expected: &[&str]) -> String {
        let output = self.start(line).finish();
        let printed = printed(&output);
        assert_eq!(output.status.code(), Some(code), "{line}\n{printed}");
        expected.iter().for_each(|text| {
            assert!(
                printed.contains(text),
                "{line}\ndid not print {text:?}:\n{printed}"
            )
        });
        printed
    }
}
