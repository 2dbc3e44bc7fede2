//! The flags of a comparison.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum, value_parser};
use vmafcompare::{DeviceBuilder, PerSide};

use super::presets::{self, Preset};
use super::{Outputs, units};

/// This is far beyond any video, and safe to add up.
const MAX_FRAMES: u64 = u32::MAX as u64;

#[derive(Args)]
pub struct Score {
    /// The reference, then the distorted video: any file that GStreamer decodes, y4m or raw YUV; - is standard input
    #[arg(value_name = "VIDEO", num_args = 0..=2)]
    files: Vec<PathBuf>,
    /// The reference, as libvmaf takes it. With -r and -d, frames pair by index
    #[arg(short, long, alias = "ref", value_name = "FILE")]
    reference: Option<PathBuf>,
    /// The distorted video, as libvmaf takes it
    #[arg(short, long, aliases = ["dis", "dist"], value_name = "FILE")]
    distorted: Option<PathBuf>,
    /// Whether to decode on the GPU where the result is the same
    #[arg(long, default_value = "auto")]
    pub decoder: Decoders,
    #[command(flatten)]
    pub raw: Raw,
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    pub outputs: Outputs,
    #[command(flatten)]
    ignored: Ignored,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Decoders {
    Auto,
    Software,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Raw YUV")]
pub struct Raw {
    /// Width in pixels
    #[arg(short, long, value_name = "N")]
    pub width: Option<u32>,
    /// Height in pixels
    #[arg(short, long, value_name = "N")]
    pub height: Option<u32>,
    /// Chroma subsampling
    #[arg(short, long = "pixel_format", value_name = "CHROMA", value_parser = ["420", "422", "444"])]
    pub pixel_format: Option<String>,
    /// Bits a sample
    // With --backend there, libvmaf's shortest form of this flag would be ambiguous.
    #[arg(short, long, alias = "b", value_name = "BITS")]
    #[arg(value_parser = PossibleValuesParser::new(["8", "10", "12", "16"]).try_map(|bits| bits.parse::<u32>()))]
    pub bitdepth: Option<u32>,
    /// Frame rate, which gives raw frames their times. Without it they pair by index
    #[arg(long, value_name = "RATE", value_parser = units::frame_rate)]
    pub fps: Option<(i32, i32)>,
}

/// The element's properties, under their own names and libvmaf's.
#[derive(Args)]
pub struct Settings {
    /// A model's name or path, or libvmaf's version=/path=/name= syntax; repeatable [default: vmaf_v0.6.1]
    #[arg(short, long, help_heading = "What to measure")]
    model: Vec<String>,
    /// A further metric, such as psnr or float_ssim=enable_db=true; repeatable
    #[arg(long, alias = "features", help_heading = "What to measure")]
    feature: Vec<String>,
    /// Compute features only, and no model's score
    #[arg(short, long = "no_prediction", help_heading = "What to measure")]
    pub no_prediction: bool,
    /// AOM's common test conditions, v1.0 to v7.0
    #[arg(long = "aom_ctc", value_name = "VERSION", value_parser = presets::aom, help_heading = "What to measure")]
    aom_ctc: Option<Preset>,
    /// Netflix's common test conditions, v1.0
    #[arg(long = "nflx_ctc", value_name = "VERSION", value_parser = presets::netflix, help_heading = "What to measure")]
    nflx_ctc: Option<Preset>,
    /// The scoring size: reference, distorted, WxH, or same to refuse a mismatch [default: reference]
    #[arg(long, help_heading = "What to measure")]
    size: Option<String>,
    /// The filter that scales [default: bicubic]
    #[arg(long, value_parser = ["bicubic", "lanczos", "bilinear"], help_heading = "What to measure")]
    scaler: Option<String>,

    /// Which two frames are compared [default: elapsed; with -r and -d, index]
    #[arg(long, value_parser = ["elapsed", "timestamp", "index", "content"], help_heading = "Which frames")]
    pub pairing: Option<String>,
    /// How much later the distorted video is, such as 40ms or -2s
    #[arg(long, value_name = "TIME", value_parser = vmafcompare_core::duration::parse_signed, allow_hyphen_values = true)]
    #[arg(help_heading = "Which frames")]
    pub offset: Option<i64>,
    /// How far --pairing content searches [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = units::time, help_heading = "Which frames")]
    max_delay: Option<u64>,
    /// Ignore the reference's first N frames
    #[arg(
        long,
        visible_alias = "frame_skip_ref",
        value_name = "N",
        help_heading = "Which frames"
    )]
    #[arg(value_parser = value_parser!(u64).range(..=MAX_FRAMES))]
    ref_skip: Option<u64>,
    /// Ignore the distorted video's first N frames
    #[arg(
        long,
        visible_alias = "frame_skip_dist",
        value_name = "N",
        help_heading = "Which frames"
    )]
    #[arg(value_parser = value_parser!(u64).range(..=MAX_FRAMES))]
    dist_skip: Option<u64>,
    /// Score a chunk that starts at this pair, counted from 0
    #[arg(
        long,
        alias = "start-frame",
        value_name = "N",
        help_heading = "Which frames"
    )]
    #[arg(value_parser = value_parser!(u64).range(..=MAX_FRAMES))]
    pub start: Option<u64>,
    /// Score a chunk of N pairs. Its scores are those of a whole run
    #[arg(
        long,
        alias = "num-frames",
        value_name = "N",
        help_heading = "Which frames"
    )]
    #[arg(value_parser = value_parser!(u64).range(1..=MAX_FRAMES))]
    pub frames: Option<u64>,
    /// Act as if both videos ended after N frames, as libvmaf does
    #[arg(long = "frame_cnt", value_name = "N", help_heading = "Which frames")]
    #[arg(value_parser = value_parser!(u64).range(..=MAX_FRAMES))]
    frame_cnt: Option<u64>,
    /// Score every Nth pair
    #[arg(long, value_name = "N", help_heading = "Which frames")]
    #[arg(value_parser = value_parser!(u64).range(..=MAX_FRAMES))]
    subsample: Option<u64>,

    /// What computes the metrics: auto takes a GPU if one can score, else the CPU [default: auto]
    #[arg(long, value_parser = ["auto", "vulkan", "cpu"], help_heading = "Device")]
    backend: Option<String>,
    /// The threads that the CPU scores with [default: 0, one for each core]
    #[arg(long, value_name = "N", help_heading = "Device")]
    threads: Option<u32>,
    /// Instruction sets that the CPU must not use, by libvmaf's bits: 16 leaves AVX2, and -1 none
    #[arg(short, long, value_name = "MASK", value_parser = units::mask, allow_hyphen_values = true)]
    #[arg(help_heading = "Device")]
    cpumask: Option<u64>,
    /// The Vulkan device: auto, cpu for a software one, an index, part of a name, or a DRM node [default: auto]
    #[arg(long, help_heading = "Device")]
    device: Option<String>,
    /// How a hardware decoder's frames reach the device [default: auto]
    #[arg(long, value_parser = ["auto", "zero-copy", "readback"], help_heading = "Device")]
    import: Option<String>,
    /// The most that frames waiting on the device may take [default: 2G]
    #[arg(long, value_name = "BYTES", value_parser = units::bytes, help_heading = "Device")]
    max_memory: Option<u64>,
    /// Time each pass on the device, which slows scoring, and print the times
    #[arg(long, help_heading = "Device")]
    profile: bool,

    /// Put statistics for each such span of time in a jsonl log
    #[arg(long, value_name = "TIME", value_parser = units::time, help_heading = "Messages")]
    window: Option<u64>,
    /// Print when an alarm is raised or cleared: 'vmaf<70:hold=2s|freeze|black'
    #[arg(long, help_heading = "Messages")]
    alarms: Option<String>,
    /// Whether the log gets each frame's scores [default: true]
    #[arg(long, value_name = "BOOL", help_heading = "Messages")]
    pub frame_messages: Option<bool>,
    /// Have the element attach scores to buffers, which changes no output here
    #[arg(long, help_heading = "Messages")]
    attach_meta: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Accepted for libvmaf's sake, and ignored")]
struct Ignored {
    #[arg(long, value_name = "MASK", allow_hyphen_values = true)]
    gpumask: Option<String>,
}

impl Score {
    /// The reference and the distorted video, if there is exactly one of each.
    pub fn paths(&self) -> Option<PerSide<&Path>> {
        let mut unnamed = self.files.iter().map(PathBuf::as_path);
        let reference = self.reference.as_deref().or_else(|| unnamed.next())?;
        let distorted = self.distorted.as_deref().or_else(|| unnamed.next())?;
        unnamed.next().is_none().then_some(PerSide {
            reference,
            distorted,
        })
    }

    /// Whether the defaults are libvmaf's.
    pub fn is_libvmaf_style(&self) -> bool {
        self.reference.is_some() && self.distorted.is_some()
    }
}

impl Settings {
    fn presets(&self) -> impl Iterator<Item = &Preset> {
        self.aom_ctc.iter().chain(&self.nflx_ctc)
    }

    /// The presets' models and then the named ones. The list may be empty.
    pub fn models(&self) -> Vec<&str> {
        let given = self.model.iter().map(String::as_str);
        self.presets()
            .flat_map(|preset| preset.models)
            .copied()
            .chain(given)
            .collect()
    }

    pub fn features(&self) -> String {
        let given = self.feature.iter().map(String::as_str);
        self.presets()
            .flat_map(|preset| &preset.features)
            .copied()
            .chain(given)
            .collect::<Vec<_>>()
            .join("|")
    }

    pub fn skips(&self) -> PerSide<u64> {
        PerSide {
            reference: self.ref_skip.unwrap_or(0),
            distorted: self.dist_skip.unwrap_or(0),
        }
    }

    /// The step between scored frames. As in libvmaf, 0 means 1.
    pub fn subsample(&self) -> u64 {
        self.subsample.unwrap_or(1).max(1)
    }

    /// The limit on frames. As in libvmaf, 0 means no limit.
    pub fn frame_count(&self) -> Option<u64> {
        self.frame_cnt.filter(|&count| count > 0)
    }

    /// The given properties that can change a pair's scores, but for those that the command works out.
    pub fn scoring_properties(&self) -> BTreeMap<String, String> {
        given([
            (
                "features",
                Some(self.features()).filter(|features| !features.is_empty()),
            ),
            ("size", self.size.clone()),
            ("scaler", self.scaler.clone()),
            ("offset", text(self.offset)),
            ("max-delay", text(self.max_delay)),
            ("ref-skip", text(self.ref_skip.filter(|&frames| frames > 0))),
            (
                "dist-skip",
                text(self.dist_skip.filter(|&frames| frames > 0)),
            ),
            ("subsample", text(self.subsample.filter(|&step| step > 1))),
        ])
    }

    pub fn other_properties(&self) -> BTreeMap<String, String> {
        given([
            ("num-frames", text(self.frames)),
            ("backend", self.backend.clone()),
            (
                "threads",
                text(
                    self.threads
                        .map(|count| count.min(DeviceBuilder::MAX_THREADS)),
                ),
            ),
            ("cpumask", text(self.cpumask)),
            ("device", self.device.clone()),
            ("import", self.import.clone()),
            ("max-memory", text(self.max_memory)),
            ("profile", text(self.profile.then_some(true))),
            ("window", text(self.window)),
            ("alarms", self.alarms.clone()),
            ("attach-meta", text(self.attach_meta.then_some(true))),
        ])
    }
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

fn given<const N: usize>(properties: [(&str, Option<String>); N]) -> BTreeMap<String, String> {
    properties
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value?)))
        .collect()
}
