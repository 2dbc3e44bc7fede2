//! Measures the real element, with its messages on, beside libvmaf's CUDA build. See docs/performance.md.

mod element;
mod material;
mod peer;
mod workloads;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use vmafcompare_tests::cuda;
use vmafcompare_tests::pipeline::Feed;

use material::Material;
use workloads::{WORKLOADS, Workload};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Case {
    /// Frames already on the device, with each pass's time
    Resident,
    /// Frames on the device that have to be copied there first
    DeviceCopy,
    /// Two nvh264dec, with and without scoring
    Decoders,
    /// Frames in system memory
    System,
    /// Other models and every extractor, with frames on the device
    Metrics,
}

#[derive(Parser)]
struct Arguments {
    /// An MP4 file with H.264 video, which is tiled to fill each size
    #[arg(long)]
    clip: PathBuf,
    /// A libvmaf.so built with CUDA and its models
    #[arg(long)]
    libvmaf: Option<PathBuf>,
    /// Picture heights, at 16:9
    #[arg(long, value_delimiter = ',', default_value = "1080,2160")]
    heights: Vec<usize>,
    #[arg(long, value_delimiter = ',', default_value = "resident,device-copy,decoders,system")]
    cases: Vec<Case>,
    /// Each figure is the median of this many runs
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Pairs in one resident run at 1080p. Other cases and sizes scale from it
    #[arg(long, default_value_t = 9600)]
    frames: usize,
    /// Further properties for the element
    #[arg(long, default_value = "")]
    properties: String,
}

/// One run's result.
#[derive(Clone, Copy)]
struct Measurement {
    fps: f64,
    mean_score: Option<f64>,
}

impl Arguments {
    /// Prints and returns the median rate.
    fn measure(&self, what: &str, mut run: impl FnMut() -> Result<Measurement>) -> Result<f64> {
        let mut runs = (0..self.runs.max(1)).map(|_| run()).collect::<Result<Vec<_>>>()?;
        runs.sort_by(|one, other| one.fps.total_cmp(&other.fps));
        let (median, slowest, fastest) = (runs[runs.len() / 2], runs[0].fps, runs[runs.len() - 1].fps);
        let score = median.mean_score.map_or(String::new(), |score| format!(", mean VMAF {score:.6}"));
        println!("  {what:<44}{:>8.0} fps ({slowest:.0} to {fastest:.0}){score}", median.fps);
        Ok(median.fps)
    }

    fn resident(&self, material: &Material, frames: usize) -> Result<()> {
        let feeds = material.moved(cuda::in_exportable_memory);
        let ours = self.measure("vmafcompare, resident", || element::replay(&feeds, frames, &self.properties))?;
        if let Some(library) = &self.libvmaf {
            let peer = peer::Peer::new(library, &material.clip)?;
            let theirs = self.measure("libvmaf CUDA, resident", || peer.run(frames))?;
            println!("  {:<44}{:>8.2} x", "ratio", ours / theirs);
        }
        element::print_passes(&feeds, frames, &self.properties)
    }

    fn metrics(&self, material: &Material, frames: usize) -> Result<()> {
        let feeds =
            [material.moved(cuda::in_exportable_memory), material.at_ten_bits().moved(cuda::in_exportable_memory)];
        for Workload { name, ten_bits, model, features } in WORKLOADS {
            let (feeds, properties) =
                (&feeds[usize::from(*ten_bits)], format!("model={model} features=\"{features}\" {}", self.properties));
            self.measure(name, || element::replay(feeds, frames, &properties))?;
            element::print_passes(feeds, frames, &properties)?;
        }
        Ok(())
    }

    fn decoders(&self, material: &Material, frames: usize) -> Result<()> {
        let streams = material.long_streams(frames)?;
        let bare = self.measure("two nvh264dec, no scoring", || element::decode(&streams, None))?;
        let scored =
            self.measure("two nvh264dec into vmafcompare", || element::decode(&streams, Some(&self.properties)))?;
        println!("  {:<44}{:>8.1} %", "share of the bare rate", 100.0 * scored / bare);
        Ok(())
    }

    fn system(&self, feeds: &[Feed; 2], frames: usize) -> Result<()> {
        self.measure("vmafcompare, system memory", || element::replay(feeds, frames, &self.properties))?;
        let pooled = feeds.each_ref().map(element::in_proposed_pool);
        self.measure("vmafcompare, system memory in its own pool", || {
            element::replay(&pooled, frames, &self.properties)
        })?;
        element::print_memory(feeds, frames, &self.properties)
    }
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let source = Material::decode_source(&arguments.clip);
    for &height in &arguments.heights {
        let material = Material::new(&source, height * 16 / 9, height);
        let frames = |share: usize| material.whole_loops(arguments.frames * 1080 * 1080 / (height * height) / share);
        println!(
            "{}x{height}, 8-bit, on {}",
            height * 16 / 9,
            element::device_name(&material.feeds, &arguments.properties)
        );
        for case in &arguments.cases {
            match case {
                Case::System => arguments.system(&material.feeds, frames(3))?,
                _ if !cuda::is_available() => {}
                Case::Resident => arguments.resident(&material, frames(1))?,
                Case::Metrics => arguments.metrics(&material, frames(12))?,
                Case::Decoders => arguments.decoders(&material, frames(6))?,
                Case::DeviceCopy => {
                    let feeds = material.moved(cuda::in_private_memory);
                    arguments.measure("vmafcompare, device-to-device copy", || {
                        element::replay(&feeds, frames(3), &arguments.properties)
                    })?;
                }
            }
        }
    }
    Ok(())
}
