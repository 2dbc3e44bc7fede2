//! The command on H.264 files, from start to exit: on two beside decoding alone, and on a ladder beside its single runs.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gst::prelude::*;
use serde_json::Value;
use tempfile::TempDir;
use vmafcompare_tests::clips;
use vmafcompare_tests::cuda::CUDA_CAPS;
use vmafcompare_tests::environment::has_element;
use vmafcompare_tests::picture::Picture;
use vmafcompare_tests::pipeline::{Feed, Pipeline, SIDES, source};

use crate::material::both;

/// In kbit/s.
const BITRATES: [u32; 2] = [21_000, 3_000];
/// A master, and its encodes.
const LADDER_BITRATES: [u32; 9] = [
    150_000, 500, 1_000, 1_500, 2_000, 3_000, 4_000, 6_000, 8_000,
];
const LADDER_FRAMES: usize = 600;
const RATE: i32 = 30;
const GOP: usize = 60;
/// The long files repeat a loop of this many frames.
const LOOP: usize = 2 * GOP;
const LOOPS: usize = 50;
const SHORT: usize = 150;
const CHUNK: usize = 200;
/// For each file. More give nothing on any of NVIDIA's GPUs.
const HARDWARE_DECODERS: usize = 5;

pub struct Files {
    folder: TempDir,
    runs: usize,
}

fn finish(commands: impl IntoIterator<Item = Command>) -> Result<()> {
    let start = |mut command: Command| command.stdin(Stdio::null()).stdout(Stdio::null()).spawn();
    for mut child in commands
        .into_iter()
        .map(start)
        .collect::<Result<Vec<_>, _>>()?
    {
        ensure!(child.wait()?.success(), "a program failed");
    }
    Ok(())
}

impl Files {
    pub fn pair(pictures: &[Picture], height: usize, runs: usize) -> Result<Self> {
        let encodes = [0, 1].map(|side| (SIDES[side].to_owned(), BITRATES[side]));
        let lengths = [SHORT, LOOP * LOOPS / HARDWARE_DECODERS, LOOP * LOOPS];
        Self::new(pictures, height, runs, &encodes, &lengths)
    }

    pub fn ladder(pictures: &[Picture], height: usize, runs: usize) -> Result<Self> {
        let encodes = LADDER_BITRATES.map(|bitrate| (bitrate.to_string(), bitrate));
        Self::new(pictures, height, runs, &encodes, &[LADDER_FRAMES])
    }

    /// Makes each of `encodes`, which have names and bitrates, in each of `lengths`.
    fn new(
        pictures: &[Picture],
        height: usize,
        runs: usize,
        encodes: &[(String, u32)],
        lengths: &[usize],
    ) -> Result<Self> {
        let files = Self {
            folder: tempfile::tempdir()?,
            runs,
        };
        let mosaic =
            Feed::plain(&clips::mosaic(pictures, height * 16 / 9, height, LOOP)).with_rate(RATE, 1);
        let period = gst::ClockTime::SECOND / RATE as u64;
        let mosaic = mosaic.timed(|index| (Some(period * index), Some(period)));
        let make = |(side, bitrate): &(String, u32)| {
            let pipeline = Pipeline::new(&format!(
                "{} ! x264enc bitrate={bitrate} key-int-max={GOP} bframes=3 option-string=scenecut=0 ! mp4mux ! filesink location={:?}",
                source("in"),
                files.path(&format!("{side}-loop.mp4"))
            ));
            pipeline.send_all("in", &mosaic);
            ensure!(pipeline.finish().error.is_none(), "x264 failed");
            let copy = |frames: &usize| {
                files.ffmpeg(&format!("-stream_loop -1 -i {side}-loop.mp4 -c copy -frames:v {frames} {side}-{frames}.mp4"))
            };
            finish(lengths.iter().map(copy))
        };
        let (first, rest) = encodes.split_at(encodes.len() / 2);
        both([first, rest], |half| half.iter().try_for_each(make))
            .into_iter()
            .collect::<Result<()>>()?;
        Ok(files)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn program(&self, program: &Path, line: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .args(line.split_whitespace());
        command
    }

    fn ffmpeg(&self, line: &str) -> Command {
        self.program(Path::new("ffmpeg"), &format!("-v error {line}"))
    }

    /// `caches` holds ours and the driver's.
    fn command(&self, frames: usize, flags: &str, caches: &Path) -> Result<Command> {
        let [reference, distorted] = SIDES.map(|side| format!("{side}-{frames}.mp4"));
        let mut command = self.program(
            &crate::cpu::our_command()?,
            &format!("{reference} {distorted} -q {flags}"),
        );
        command.env("XDG_CACHE_HOME", caches);
        Ok(command)
    }

    fn score(&self, frames: usize, flags: &str, caches: &Path) -> Result<()> {
        finish([self.command(frames, &format!("-o log.json {flags}"), caches)?])
    }

    /// Each frame's scores in a log.
    fn scores(&self, log: &str) -> Result<Value> {
        let log: Value = serde_json::from_slice(&std::fs::read(self.path(log))?)?;
        let frames = log["frames"].as_array().context("a log has no frames")?;
        Ok(frames.iter().map(|of| of["metrics"].clone()).collect())
    }

    /// From the start of a run on the long files to the first frame in its log.
    fn first_score(&self, caches: &Path) -> Result<Duration> {
        let mut command = self.command(LOOP * LOOPS, "--log-format jsonl -o -", caches)?;
        let start = Instant::now();
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let mut lines = BufReader::new(child.stdout.take().context("it has no output")?).lines();
        let has_score = lines.any(|line| line.is_ok_and(|line| line.contains("vmafcompare-frame")));
        let time = start.elapsed();
        child.kill()?;
        child.wait()?;
        ensure!(has_score, "nothing was scored");
        Ok(time)
    }

    /// Prints and returns the median rate.
    fn time(&self, what: &str, pairs: usize, run: impl Fn() -> Result<()>) -> Result<f64> {
        let timed = || {
            let start = Instant::now();
            run().map(|()| start.elapsed())
        };
        self.print_median(what, pairs, timed)
    }

    fn print_median(
        &self,
        what: &str,
        pairs: usize,
        run: impl Fn() -> Result<Duration>,
    ) -> Result<f64> {
        let times = (0..self.runs).map(|_| Ok(run()?.as_secs_f64()));
        let mut times = times.collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        let (median, fastest, slowest) = (times[self.runs / 2], times[0], times[self.runs - 1]);
        let rate = pairs as f64 / median;
        println!("  {what:<44}{rate:>8.0} fps, {median:.2} s ({fastest:.2} to {slowest:.2})");
        Ok(rate)
    }

    fn decode_in_hardware(&self) -> Result<()> {
        let branch = |side: &str| {
            let file = self.path(&format!("{side}-{}.mp4", LOOP * LOOPS / HARDWARE_DECODERS));
            format!(
                "filesrc location={file:?} ! qtdemux ! h264parse ! nvh264dec ! {CUDA_CAPS} ! fakesink sync=false "
            )
        };
        let pipeline = Pipeline::new(&SIDES.map(branch).concat().repeat(HARDWARE_DECODERS));
        pipeline.inner.set_state(gst::State::Playing)?;
        ensure!(pipeline.finish().error.is_none(), "a decoder failed");
        Ok(())
    }

    /// Processes of one thread each, which together decode as many frames as the long files have.
    fn decode_in_software(&self) -> Result<()> {
        let processes = std::thread::available_parallelism()?.get();
        let frames = (LOOP * LOOPS).div_ceil(processes);
        let decode = |side: &str| {
            self.ffmpeg(&format!(
                "-threads 1 -i {side}-{}.mp4 -frames:v {frames} -f null -",
                LOOP * LOOPS
            ))
        };
        finish((0..processes).flat_map(|_| SIDES.map(decode)))
    }

    pub fn print_ladder(&self) -> Result<()> {
        let [master, encodes @ ..] =
            LADDER_BITRATES.map(|bitrate| format!("{bitrate}-{LADDER_FRAMES}.mp4"));
        let score = |encodes: &String| {
            let line = format!("{master} {encodes} --decoder software -q -o {{name}}.json");
            finish([self.program(&crate::cpu::our_command()?, &line)])
        };
        let pairs = encodes.len() * LADDER_FRAMES;
        let together = self.time("eight encodes in one run", pairs, || {
            score(&encodes.join(" "))
        })?;
        let logs = || {
            let scores = |file: &String| self.scores(&file.replace(".mp4", ".json"));
            encodes.iter().map(scores).collect::<Result<Vec<_>>>()
        };
        let scored_together = logs()?;
        let apart = self.time("eight runs", pairs, || encodes.iter().try_for_each(score))?;
        ensure!(logs()? == scored_together, "the scores differ");
        crate::print_ratio("share of the time", apart / together);
        Ok(())
    }

    pub fn print(&self) -> Result<()> {
        let long = LOOP * LOOPS;
        let warm = self.path("caches");
        self.score(SHORT, "", &warm)?;
        self.print_median("the first score, caches empty", 1, || {
            self.first_score(TempDir::new()?.path())
        })?;
        self.print_median("the first score", 1, || self.first_score(&warm))?;
        self.time("short files, caches empty", SHORT, || {
            self.score(SHORT, "", TempDir::new()?.path())
        })?;
        self.time("short files", SHORT, || self.score(SHORT, "", &warm))?;
        let jump = format!("--start {}", long - CHUNK);
        self.time("the end of the long files", CHUNK, || {
            self.score(long, &jump, &warm)
        })?;
        self.time("long files", long, || self.score(long, "", &warm))?;
        let expected = self.scores("log.json")?;
        let score = |what: &str, flags: &str| {
            let rate = self.time(what, long, || self.score(long, flags, &warm))?;
            ensure!(self.scores("log.json")? == expected, "the scores differ");
            Ok(rate)
        };
        if has_element("nvh264dec") {
            let ours = score("long files, --decoder hardware", "--decoder hardware")?;
            let alone = self.time("hardware decoding alone", long, || {
                self.decode_in_hardware()
            })?;
            crate::print_ratio("share", ours / alone);
        }
        let ours = score("long files, --decoder software", "--decoder software")?;
        let alone = self.time("software decoding alone", long, || {
            self.decode_in_software()
        })?;
        crate::print_ratio("share", ours / alone);
        Ok(())
    }
}
