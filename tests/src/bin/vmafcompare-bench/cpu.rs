//! The CPU back end beside its peers, as whole processes on raw files.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use gst_video::VideoFormat;
use tempfile::TempDir;
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::{clips, process};

#[derive(Args)]
#[command(next_help_heading = "The cpu case")]
pub struct Options {
    /// libvmaf's vmaf command, built with its models, its floating-point features and AVX-512
    #[arg(long)]
    vmaf: Option<PathBuf>,
    /// The ssimulacra2-peer program, built for this CPU
    #[arg(long)]
    ssimulacra2: Option<PathBuf>,
    /// The numbers of threads to measure with
    #[arg(long, value_delimiter = ',', default_value = "1")]
    threads: Vec<usize>,
    /// Measure only the workloads whose names hold this
    #[arg(long, default_value = "")]
    pub only: String,
}

struct Workload {
    name: &'static str,
    depth: u32,
    /// Both commands take these.
    flags: &'static str,
    /// The score whose means are printed.
    key: &'static str,
    /// This many keep a peer busy for some seconds.
    frames_per_thread: usize,
}

const SSIMULACRA2: &str = "ssimulacra2";
const MAX_FRAMES_PER_THREAD: usize = 72;
const VMAF: Workload = Workload {
    name: "vmaf_v0.6.1",
    depth: 8,
    flags: "-m version=vmaf_v0.6.1",
    key: "vmaf",
    frames_per_thread: MAX_FRAMES_PER_THREAD,
};
const VMAF_ON_AVX2: Workload = Workload {
    name: "vmaf_v0.6.1, held to AVX2",
    flags: "-m version=vmaf_v0.6.1 --cpumask 48",
    frames_per_thread: 48,
    ..VMAF
};
const VMAF_V1: Workload = Workload {
    name: "vmaf_v1.0.16_3d0h",
    flags: "-m version=vmaf_v1.0.16_3d0h",
    ..VMAF
};
const WORKLOADS: [Workload; 8] = [
    VMAF,
    Workload { depth: 10, ..VMAF },
    VMAF_ON_AVX2,
    Workload {
        depth: 10,
        ..VMAF_ON_AVX2
    },
    VMAF_V1,
    Workload {
        depth: 10,
        ..VMAF_V1
    },
    Workload {
        name: "--aom_ctc v6.0",
        depth: 10,
        flags: "--aom_ctc v6.0",
        key: "vmaf",
        frames_per_thread: 4,
    },
    Workload {
        name: SSIMULACRA2,
        depth: 8,
        flags: "-n --feature ssimulacra2",
        key: SSIMULACRA2,
        frames_per_thread: 6,
    },
];

/// Two raw files in the page cache.
struct Files {
    folder: TempDir,
    geometry: Geometry,
}

struct Timing {
    time: Duration,
    peak_mebibytes: u64,
    stdout: String,
}

impl Files {
    /// `clip` is looped until it has `frames`. Further bits are zeros.
    fn new(clip: &Clip, depth: u32, frames: usize) -> Result<Self> {
        let geometry = Geometry {
            format: if depth > 8 {
                VideoFormat::I42010le
            } else {
                VideoFormat::I420
            },
            ..clip.reference[0].geometry
        };
        let deepen = |picture: &Picture| {
            Picture::from_fn(geometry, |component, x, y| {
                picture.planes[component].at(x, y) << (depth - 8)
            })
        };
        let folder = tempfile::tempdir()?;
        for (name, pictures) in ["ref.yuv", "dis.yuv"].into_iter().zip(clip.sides()) {
            let raw: Vec<_> = pictures
                .iter()
                .map(|picture| clips::raw(&[deepen(picture)]))
                .collect();
            let mut file = std::fs::File::create(folder.path().join(name))?;
            for frame in raw.iter().cycle().take(frames) {
                file.write_all(frame)?;
            }
            // Writing back would otherwise compete with the runs.
            file.sync_all()?;
        }
        Ok(Self { folder, geometry })
    }

    /// `arguments` are split at spaces.
    fn command(&self, program: &Path, arguments: &str) -> Result<Command> {
        let mut command = Command::new(std::path::absolute(program)?);
        command.current_dir(self.folder.path());
        command.args(arguments.split(' ')).stdout(Stdio::piped());
        Ok(command)
    }

    /// The flags that both commands take.
    fn flags(&self, frames: usize) -> String {
        let Geometry { width, height, .. } = self.geometry;
        let depth = self.geometry.depth();
        format!(
            "-r ref.yuv -d dis.yuv -w {width} -h {height} -p 420 -b {depth} --frame_cnt {frames} -q --json -o log.json"
        )
    }

    fn logged_mean(&self, key: &str) -> Result<f64> {
        let log = std::fs::read(self.folder.path().join("log.json"))?;
        let log: serde_json::Value = serde_json::from_slice(&log)?;
        let mean = log["pooled_metrics"][key]["mean"].as_f64();
        mean.with_context(|| format!("the log has no mean of {key}"))
    }
}

/// Runs the command to its end, and watches its memory meanwhile.
fn time(command: &mut Command) -> Result<Timing> {
    let start = Instant::now();
    let child = command.spawn().with_context(|| format!("{command:?}"))?;
    let watcher = process::watch_peak_mebibytes(&child);
    let output = child.wait_with_output()?;
    let time = start.elapsed();
    ensure!(output.status.success(), "{command:?} failed");
    Ok(Timing {
        time,
        peak_mebibytes: watcher.join().expect("it only reads a file"),
        stdout: String::from_utf8(output.stdout)?,
    })
}

fn median(mut command: Command, runs: usize) -> Result<Timing> {
    let mut timings = (0..runs)
        .map(|_| time(&mut command))
        .collect::<Result<Vec<_>>>()?;
    timings.sort_by_key(|timing| timing.time);
    Ok(timings.swap_remove(runs / 2))
}

pub fn our_command() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("vmafcompare"))
}

impl Options {
    pub fn print(&self, clip: &Clip, runs: usize) -> Result<()> {
        let most_threads = self.threads.iter().copied().max().unwrap_or(1);
        for depth in [8, 10] {
            let is_wanted = |workload: &&Workload| {
                workload.depth == depth && workload.name.contains(&self.only)
            };
            let files = Files::new(clip, depth, MAX_FRAMES_PER_THREAD * most_threads)?;
            for workload in WORKLOADS.iter().filter(is_wanted) {
                for &threads in &self.threads {
                    self.print_workload(&files, workload, threads, runs)?;
                }
            }
        }
        print_short_run(runs)
    }

    fn print_workload(
        &self,
        files: &Files,
        workload: &Workload,
        threads: usize,
        runs: usize,
    ) -> Result<()> {
        let frames = workload.frames_per_thread * threads;
        let flags = format!(
            "{} {} --threads {threads}",
            files.flags(frames),
            workload.flags
        );
        let describe = |timing: &Timing, mean: f64| {
            let rate = frames as f64 / timing.time.as_secs_f64();
            format!(
                "{rate:7.1} fps, {:4} MiB, mean {mean:.6}",
                timing.peak_mebibytes
            )
        };
        let ours = median(
            files.command(&our_command()?, &format!("{flags} --backend cpu"))?,
            runs,
        )?;
        let what = format!(
            "{}, {}-bit, {threads} threads",
            workload.name, workload.depth
        );
        print!(
            "  {what:<48}{}",
            describe(&ours, files.logged_mean(workload.key)?)
        );

        let peer = if workload.name == SSIMULACRA2 {
            &self.ssimulacra2
        } else {
            &self.vmaf
        };
        let Some(peer) = peer else {
            println!();
            return Ok(());
        };
        let (theirs, mean) = if workload.name == SSIMULACRA2 {
            let Geometry { width, height, .. } = files.geometry;
            let arguments = format!("ref.yuv dis.yuv {width} {height} {frames} {threads}");
            let theirs = median(files.command(peer, &arguments)?, runs)?;
            let mean = theirs.stdout.trim().parse()?;
            (theirs, mean)
        } else {
            let theirs = median(files.command(peer, &flags)?, runs)?;
            (theirs, files.logged_mean(workload.key)?)
        };
        let ratio = theirs.time.div_duration_f64(ours.time);
        println!("; peer {}; {ratio:.2} x", describe(&theirs, mean));
        Ok(())
    }
}

/// What a script pays for each call, with the back end named and with the search for a GPU.
fn print_short_run(runs: usize) -> Result<()> {
    const FRAMES: usize = 10;
    let clip =
        vmafcompare_tests::content::moving(Geometry::new(352, 288, VideoFormat::I420), FRAMES, 1);
    let files = Files::new(&clip, 8, FRAMES)?;
    for backend in ["cpu", "auto"] {
        let flags = format!("{} --backend {backend}", files.flags(FRAMES));
        let timing = median(files.command(&our_command()?, &flags)?, runs)?;
        let what = format!("{FRAMES} frames of 352x288, --backend {backend}");
        println!("  {what:<48}{:7.3} s", timing.time.as_secs_f64());
    }
    Ok(())
}
