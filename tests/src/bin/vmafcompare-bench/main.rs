//! Measures the real element, with its messages on, beside libvmaf. See docs/performance.md.

mod cpu;
mod element;
mod endurance;
mod files;
mod footprint;
mod live;
mod material;
mod measurement;
mod peer;
mod startup;
mod workloads;

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use clap::{Parser, ValueEnum};
use vmafcompare_tests::pipeline::Feed;
use vmafcompare_tests::{cuda, hdr};

use endurance::Instance;
use material::{LONG_LOOP, Material, SHORT_LOOP};
use measurement::Measurement;
use peer::Libvmaf;
use workloads::{HDR, WORKLOADS, Workload};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Case {
    /// Frames already on the device, with each pass's time
    Resident,
    /// The same at 10 bits
    TenBit,
    /// Frames on the device that have to be copied there first
    DeviceCopy,
    /// Two nvh264dec, with and without scoring
    Decoders,
    /// Frames in system memory
    System,
    /// Other models and every extractor, with frames on the device
    Metrics,
    /// pairing=content beside pairing=timestamp, with frames on the device
    Content,
    /// Live channels at 60 fps, with frames on the device: the delay of their messages
    Live,
    /// From NULL to the first score, in new processes
    Startup,
    /// The command on two H.264 files, from start to exit, beside decoding alone
    Files,
    /// The command on a master and eight encodes, beside eight runs
    Ladder,
    /// The command with the CPU back end beside libvmaf's, as whole processes
    Cpu,
    /// A hundred times the frames, and a tenth of that: time, memory, open files and bits
    LongRun,
    /// Eight unlike instances at once, each started again and again: memory, open files and bits
    Restarts,
}

#[derive(Parser)]
struct Arguments {
    /// An MP4 file with H.264 video, which is tiled to fill each size
    #[arg(long)]
    clip: PathBuf,
    /// A libvmaf.so built with its models and with CUDA
    #[arg(long)]
    libvmaf: Option<PathBuf>,
    /// Picture heights, at 16:9
    #[arg(long, value_delimiter = ',', default_value = "1080,2160")]
    heights: Vec<usize>,
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "resident,device-copy,decoders,system"
    )]
    cases: Vec<Case>,
    /// Each figure is the median of this many runs
    #[arg(long, default_value_t = 5, value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    runs: usize,
    /// Pairs in one resident run at 1080p. Other cases and sizes scale from it
    #[arg(long, default_value_t = 19200)]
    frames: usize,
    /// Further properties for the element
    #[arg(long, default_value = "")]
    properties: String,
    /// How many live channels run together
    #[arg(long, value_delimiter = ',', default_value = "1,100")]
    channels: Vec<usize>,
    /// How long live channels are measured
    #[arg(long, default_value_t = 10)]
    seconds: usize,
    /// How often the restarts case starts each instance
    #[arg(long, default_value_t = 20)]
    restarts: usize,
    /// Only time the start at this height. The startup case runs this program so
    #[arg(long, hide = true)]
    first_score: Option<usize>,
    #[command(flatten)]
    cpu: cpu::Options,
}

/// libvmaf's runs are this many times shorter than ours, so that both take about as long.
const PEER_SHARE: usize = 8;
/// Likewise the runs that time each pass.
const PROFILE_SHARE: usize = 4;

/// The long run is this many times longer than the others: over two million pairs at 1080p.
const LONG_RUN_FACTOR: usize = 105;

fn print_ratio(what: &str, ratio: f64) {
    println!("  {what:<44}{ratio:>8.2} x");
}

impl Arguments {
    /// Prints and returns the run with the median rate.
    fn measure(
        &self,
        what: &str,
        mut run: impl FnMut() -> Result<Measurement>,
    ) -> Result<Measurement> {
        let mut runs = (0..self.runs).map(|_| run()).collect::<Result<Vec<_>>>()?;
        runs.sort_by(|one, other| one.fps.total_cmp(&other.fps));
        let median = runs[runs.len() / 2];
        let slowest = runs[0].fps;
        let fastest = runs[runs.len() - 1].fps;
        let score = median
            .mean_score
            .map_or(String::new(), |score| format!(", mean VMAF {score:.6}"));
        let fps = median.fps;
        let cpu = median.cpu_per_pair.as_secs_f64() * 1e6;
        println!(
            "  {what:<44}{fps:>8.0} fps ({slowest:.0} to {fastest:.0}), {cpu:.1} us of CPU a pair{score}"
        );
        Ok(median)
    }

    fn peer(&self) -> Result<Option<Libvmaf>> {
        self.libvmaf.as_deref().map(Libvmaf::load).transpose()
    }

    fn resident(&self, what: &str, material: &Material, frames: usize) -> Result<()> {
        let feeds = material.moved(cuda::in_exportable_memory);
        let ours = self.measure(&format!("vmafcompare, {what}"), || {
            element::replay(&feeds, frames, &self.properties)
        })?;
        if let Some(peer) = self.peer()? {
            let pictures = peer.upload(&material.clip())?;
            let frames = material.whole_loops(frames / PEER_SHARE);
            let theirs = self.measure(&format!("libvmaf CUDA, {what}"), || {
                peer.run_on_cuda(&pictures, frames)
            })?;
            print_ratio("ratio", ours.fps / theirs.fps);
        }
        element::print_passes(
            &feeds,
            material.whole_loops(frames / PROFILE_SHARE),
            &self.properties,
        )
    }

    fn content(&self, material: &Material, frames: usize) -> Result<()> {
        let feeds = material.resident_if_possible();
        let frames = material.whole_loops(frames);
        let [by_time, by_content] =
            ["timestamp", "content"].map(|rule| format!("pairing={rule} {}", self.properties));
        let plain = self.measure("pairing=timestamp", || {
            element::replay(&feeds, frames, &by_time)
        })?;
        let searching = self.measure("pairing=content", || {
            element::replay(&feeds, frames, &by_content)
        })?;
        print_ratio("ratio", searching.fps / plain.fps);
        element::print_passes(
            &feeds,
            material.whole_loops(frames / PROFILE_SHARE),
            &by_content,
        )
    }

    fn live(&self, material: &Material) -> Result<()> {
        let feeds = material.resident_if_possible();
        self.channels
            .iter()
            .try_for_each(|&count| live::print(&feeds, count, self.seconds, &self.properties))
    }

    fn metrics(&self, material: &Material, frames: usize) -> Result<()> {
        let feeds = [
            material.moved(cuda::in_exportable_memory),
            material.at_ten_bits().moved(cuda::in_exportable_memory),
        ];
        let hdr_model = hdr::file_of(&hdr::model(Some(1080)));
        let hdr_feeds = feeds[1].clone().map(|feed| feed.tagged(hdr::HDR10));
        for Workload {
            name,
            ten_bits,
            model,
            features,
        } in WORKLOADS
            .iter()
            .filter(|workload| workload.name.contains(&self.cpu.only))
        {
            let (model, feeds) = match *name {
                HDR => (hdr_model.path().to_string_lossy(), &hdr_feeds),
                _ => ((*model).into(), &feeds[usize::from(*ten_bits)]),
            };
            let properties = format!("model={model} features=\"{features}\" {}", self.properties);
            self.measure(name, || element::replay(feeds, frames, &properties))?;
            element::print_passes(
                feeds,
                material.whole_loops(frames / PROFILE_SHARE),
                &properties,
            )?;
        }
        Ok(())
    }

    fn decoders(&self, material: &Material, frames: usize) -> Result<()> {
        let streams = material.long_streams(frames)?;
        let bare = self.measure("two nvh264dec, no scoring", || {
            element::decode(&streams, None)
        })?;
        let scored = self.measure("two nvh264dec into vmafcompare", || {
            element::decode(&streams, Some(&self.properties))
        })?;
        println!(
            "  {:<44}{:>8.1} %",
            "share of the bare rate",
            100.0 * scored.fps / bare.fps
        );
        Ok(())
    }

    fn restarts(&self, material: &Material, frames: usize) -> Result<()> {
        let resident = material.resident_if_possible();
        let deep = material.at_ten_bits().resident_if_possible();
        let copied = if has_cuda() {
            material.moved(cuda::in_private_memory)
        } else {
            material.feeds.clone()
        };
        let kinds = [
            (&resident, "json", endurance::MONITORING),
            (
                &resident,
                "xml",
                "model=vmaf_v0.6.1|vmaf_v0.6.1neg pairing=index attach-meta=true",
            ),
            (
                &resident,
                "csv",
                "size=1280x720 features=psnr|float_ssim|float_ms_ssim|ciede|psnr_hvs",
            ),
            (
                &resident,
                "jsonl",
                "model=none features=ssimulacra2|ssim|speed_temporal",
            ),
            (&resident, "sub", "model=vmaf_float_v0.6.1"),
            (&deep, "json", "model=vmaf_v1.0.16_3d0h"),
            (&copied, "jsonl", endurance::MONITORING),
            (&material.feeds, "json", ""),
        ];
        let instances = kinds.map(|(feeds, log, own)| {
            Instance::new(feeds, log, &format!("{own} {}", self.properties))
        });
        endurance::print_restarts(
            &mut instances.into_iter().collect::<Result<Vec<_>>>()?,
            self.restarts,
            frames,
        )
    }

    fn system(&self, feeds: &[Feed; 2], frames: usize) -> Result<()> {
        self.measure("vmafcompare, system memory", || {
            element::replay(feeds, frames, &self.properties)
        })?;
        let pooled = feeds.each_ref().map(element::in_proposed_pool);
        self.measure("vmafcompare, system memory in its own pool", || {
            element::replay(&pooled, frames, &self.properties)
        })?;
        element::print_memory(feeds, frames, &self.properties)
    }
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if let Some(height) = arguments.first_score {
        return startup::time_first_score(height, &arguments.properties);
    }
    let source = Material::decode_source(&arguments.clip);
    for &height in &arguments.heights {
        let material = Material::new(&source, height, SHORT_LOOP);
        let frames = |share: usize| {
            material.whole_loops(arguments.frames * 1080 * 1080 / (height * height) / share)
        };
        println!(
            "{}x{height} on {}",
            height * 16 / 9,
            element::device_name(&material.feeds, &arguments.properties)
        );
        for case in &arguments.cases {
            match case {
                Case::System => arguments.system(&material.feeds, frames(2))?,
                Case::Startup => startup::print(height, arguments.runs, &arguments.properties)?,
                Case::Files => files::Files::pair(&source, height, arguments.runs)?.print()?,
                Case::Ladder => {
                    files::Files::ladder(&source, height, arguments.runs)?.print_ladder()?
                }
                Case::Cpu => arguments.cpu.print(&material.clip(), arguments.runs)?,
                Case::LongRun => {
                    let feeds = Material::new(&source, height, LONG_LOOP).resident_if_possible();
                    endurance::print_long_run(
                        &feeds,
                        LONG_RUN_FACTOR * frames(1),
                        &arguments.properties,
                    )?
                }
                Case::Restarts => arguments.restarts(&material, frames(40))?,
                Case::Content => {
                    arguments.content(&Material::new(&source, height, LONG_LOOP), frames(1))?
                }
                Case::Live => arguments.live(&material)?,
                _ if !has_cuda() => {}
                Case::Resident => arguments.resident("resident", &material, frames(1))?,
                Case::TenBit => {
                    arguments.resident("resident, 10-bit", &material.at_ten_bits(), frames(1))?
                }
                Case::Metrics => arguments.metrics(&material, frames(8))?,
                Case::Decoders => arguments.decoders(&material, frames(24))?,
                Case::DeviceCopy => {
                    let feeds = material.moved(cuda::in_private_memory);
                    arguments.measure("vmafcompare, device-to-device copy", || {
                        element::replay(&feeds, frames(1), &arguments.properties)
                    })?;
                }
            }
        }
    }
    Ok(())
}

/// If not, it says that the measurements of CUDA memory are left out.
fn has_cuda() -> bool {
    let found = ["nvh264dec", "cudaupload"]
        .into_iter()
        .all(vmafcompare_tests::environment::has_element);
    if !found {
        eprintln!("CUDA memory is left out: it needs an NVIDIA GPU and GStreamer's nvcodec plugin");
    }
    found
}
