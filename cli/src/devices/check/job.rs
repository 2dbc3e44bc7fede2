//! Running a case. Each run is a process of its own, so that a driver's crash or hang costs only its row.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use gst::prelude::*;
use serde::Deserialize;
use tempfile::TempDir;

/// In a job, it stands for the log of each copy.
pub const LOG: &str = "{log}";
const TIMEOUT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub enum Job {
    /// In the syntax of `gst-launch-1.0`.
    Pipeline(String),
    /// This command's own arguments.
    Command(Vec<String>),
}

#[derive(Deserialize)]
pub struct Log {
    frames: Vec<Frame>,
    pub fps: f64,
    vmafcompare: Routes,
    /// Why frames were read back.
    #[serde(skip)]
    pub reason: Option<String>,
}

#[derive(Deserialize, PartialEq)]
struct Frame {
    metrics: BTreeMap<String, f64>,
}

#[derive(Deserialize)]
struct Routes {
    ref_import: String,
    dist_import: String,
}

impl Log {
    /// The first frame that has another value, or that only one of them has.
    pub fn first_difference(&self, other: &Self) -> Option<usize> {
        let frames = self.frames.len().max(other.frames.len());
        (0..frames).find(|&frame| self.frames.get(frame) != other.frames.get(frame))
    }

    pub fn route(&self) -> String {
        let mut routes = vec![&*self.vmafcompare.ref_import, &self.vmafcompare.dist_import];
        routes.dedup();
        routes.join("/")
    }
}

/// The folder that jobs run in. Their files have plain names there, which need no quoting.
pub struct Bench(TempDir);

/// A process that is stopped when it is dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Bench {
    pub fn new() -> Result<Self> {
        Ok(Self(
            TempDir::new().context("cannot make a temporary folder")?,
        ))
    }

    pub fn link(&self, file: &Path, name: &str) -> io::Result<()> {
        std::os::unix::fs::symlink(file.canonicalize()?, self.0.path().join(name))
    }

    pub fn run(&self, job: &Job) -> Result<()> {
        self.finish(self.start(job, 0)?, 0, Instant::now() + TIMEOUT)
    }

    /// Runs copies of the job side by side.
    pub fn score(&self, job: &Job, copies: usize) -> Result<Vec<Log>> {
        let deadline = Instant::now() + TIMEOUT;
        let running: Vec<_> = (0..copies)
            .map(|copy| self.start(job, copy))
            .collect::<Result<_>>()?;
        let read = |(copy, process)| {
            self.finish(process, copy, deadline)?;
            let mut log: Log = serde_json::from_str(&self.read(copy, "json")?)?;
            log.reason = self.read(copy, "out")?.lines().next().map(String::from);
            Ok(log)
        };
        running.into_iter().enumerate().map(read).collect()
    }

    fn read(&self, copy: usize, extension: &str) -> io::Result<String> {
        let bytes = fs::read(self.0.path().join(format!("{copy}.{extension}")))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn start(&self, job: &Job, copy: usize) -> Result<Running> {
        let words = match job {
            Job::Pipeline(description) => {
                &vec!["devices".into(), "--pipeline".into(), description.clone()]
            }
            Job::Command(words) => words,
        };
        let create = |extension| File::create(self.0.path().join(format!("{copy}.{extension}")));
        // A run that writes no log must not be judged by the last one's.
        create("json")?;
        let child = Command::new(std::env::current_exe()?)
            .args(
                words
                    .iter()
                    .map(|word| word.replace(LOG, &format!("{copy}.json"))),
            )
            .current_dir(&self.0)
            .stdin(Stdio::null())
            .stdout(create("out")?)
            .stderr(create("err")?)
            .spawn()?;
        Ok(Running(child))
    }

    fn finish(&self, mut process: Running, copy: usize, deadline: Instant) -> Result<()> {
        let status = loop {
            match process.0.try_wait()? {
                Some(status) => break status,
                None if Instant::now() > deadline => bail!("it did not finish in {TIMEOUT:?}"),
                None => std::thread::sleep(POLL_INTERVAL),
            }
        };
        if status.success() {
            return Ok(());
        }
        let complaints = self.read(copy, "err")?;
        let last = complaints
            .lines()
            .last()
            .filter(|_| status.code().is_some());
        Err(last.map_or_else(
            || anyhow!("{status}"),
            |line| anyhow!("{}", line.trim_start_matches("vmafcompare: ")),
        ))
    }
}

/// Runs a [`Job::Pipeline`] to its end, and prints the reason for any readback.
pub fn run_pipeline(description: &str) -> Result<()> {
    crate::start_gstreamer()?;
    let pipeline = gst::parse::launch_full(description, None, gst::ParseFlags::FATAL_ERRORS)?;
    let bus = pipeline.bus().context("the pipeline has no bus")?;
    // The bus tells why it has failed.
    let has_started = pipeline.set_state(gst::State::Playing).is_ok();
    for message in bus.iter_timed((!has_started).then_some(gst::ClockTime::ZERO)) {
        match message.view() {
            gst::MessageView::Eos(_) => {
                pipeline.set_state(gst::State::Null)?;
                return Ok(());
            }
            gst::MessageView::Error(error) => {
                let detail = error.debug().unwrap_or_default();
                bail!(
                    "{} ({})",
                    error.error(),
                    detail.lines().last().unwrap_or_default()
                );
            }
            gst::MessageView::Element(_) if message.has_name("vmafcompare-setup") => {
                if let Some(reason) = message
                    .structure()
                    .and_then(|setup| setup.get::<&str>("reason").ok())
                {
                    writeln!(io::stdout(), "{reason}")?;
                }
            }
            _ => {}
        }
    }
    bail!("the pipeline did not start")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log(values: &[f64]) -> Log {
        let frames: Vec<_> = values
            .iter()
            .map(|value| serde_json::json!({"metrics": {"psnr_y": value}}))
            .collect();
        let routes = serde_json::json!({"ref_import": "va", "dist_import": "readback"});
        serde_json::from_value(
            serde_json::json!({"frames": frames, "fps": 1, "vmafcompare": routes}),
        )
        .unwrap()
    }

    #[test]
    fn the_last_bit_of_a_value_and_a_missing_frame_are_differences() {
        let expected = log(&[30.0, 31.0, 32.0]);
        let difference = |values: &[f64]| log(values).first_difference(&expected);
        assert_eq!(difference(&[30.0, 31.0, 32.0]), None);
        assert_eq!(difference(&[30.0, 31f64.next_up(), 32.0]), Some(1));
        assert_eq!(difference(&[30.0, 31.0]), Some(2));
        assert_eq!(difference(&[30.0, 31.0, 32.0, 33.0]), Some(3));
        assert_eq!(expected.route(), "va/readback");
    }
}
