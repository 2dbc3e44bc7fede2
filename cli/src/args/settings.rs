//! The flags that are the element's properties.

use std::collections::BTreeMap;

use clap::{Args, value_parser};
use vmafcompare::{
    Cropping, Device, DeviceBuilder, Ignoring, ImportPolicy, Matching, Pairing, PerSide, Scaler,
};

use super::choices::{Backend, Choice};
use super::colour::Colorimetry;
use super::presets::{self, Preset};
use super::units;

/// This is far beyond any video, and safe to add up.
const MAX_FRAMES: u64 = u32::MAX as u64;

/// They go by their own names and by libvmaf's. The shortest aliases keep abbreviations that later flags would
/// have made ambiguous.
#[derive(Args, Clone)]
pub struct Settings {
    /// A model's name or path, or libvmaf's version=/path=/name= syntax; repeatable [default: vmaf_v0.6.1; for HDR, hdr_vmaf_v1.1.8_3d0h if it is installed]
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
    #[arg(long, help_heading = "Matching the pictures")]
    pub size: Option<String>,
    /// The filter that scales [default: bicubic]
    #[arg(long, value_parser = Scaler::parser(), help_heading = "Matching the pictures")]
    pub scaler: Option<Scaler>,
    /// Whether pictures are turned as their tags ask [default: true]
    #[arg(long, value_name = "BOOL", help_heading = "Matching the pictures")]
    autorotate: Option<bool>,
    /// The part of the reference to score: WxH+X+Y, auto, or none [default: auto, if the sizes differ]
    #[arg(long, value_name = "CROP", help_heading = "Matching the pictures")]
    ref_crop: Option<Cropping>,
    /// The part of the distorted video to score
    #[arg(long, value_name = "CROP", help_heading = "Matching the pictures")]
    dist_crop: Option<Cropping>,
    /// What counts in neither pairing nor scores: rectangles such as 100%x10%+0+90%, and auto for overlays, joined by |
    #[arg(long, value_name = "PARTS", help_heading = "Matching the pictures")]
    pub ignore: Option<Ignoring>,
    /// Whether both are brought to one range and matrix [default: match; with -r and -d, as-is]
    #[arg(long, aliases = ["col", "colo"], value_parser = Matching::parser(), help_heading = "Matching the pictures")]
    pub colour: Option<Matching>,
    /// Whether a reference of a higher frame rate is reduced to the frames that were kept [default: match]
    #[arg(long, value_parser = Matching::parser(), help_heading = "Matching the pictures")]
    pub rates: Option<Matching>,

    /// Which two frames are compared [default: elapsed; with -r and -d, index]
    #[arg(long, value_parser = Pairing::parser(), help_heading = "Which frames")]
    pub pairing: Option<Pairing>,
    /// How much later the distorted video is, such as 40ms or -2s
    #[arg(long, value_name = "TIME", value_parser = vmafcompare_core::duration::parse_signed, allow_hyphen_values = true)]
    #[arg(help_heading = "Which frames")]
    pub offset: Option<i64>,
    /// How far --pairing content searches [default: 2s]
    #[arg(long, alias = "max-d", value_name = "TIME", value_parser = units::time, help_heading = "Which frames")]
    pub max_delay: Option<u64>,
    /// Ignore the reference's first N frames
    #[arg(
        long,
        visible_alias = "frame_skip_ref",
        alias = "ref-",
        value_name = "N",
        help_heading = "Which frames"
    )]
    #[arg(value_parser = value_parser!(u64).range(..=MAX_FRAMES))]
    ref_skip: Option<u64>,
    /// Ignore the distorted video's first N frames
    #[arg(
        long,
        visible_alias = "frame_skip_dist",
        alias = "dist-",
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
    #[arg(long, alias = "ba", value_parser = Backend::parser(), help_heading = "Device")]
    backend: Option<Backend>,
    /// The threads that the CPU scores with [default: 0, one for each core]
    #[arg(long, alias = "t", value_name = "N", help_heading = "Device")]
    pub threads: Option<u32>,
    /// Instruction sets that the CPU must not use, by libvmaf's bits: 16 leaves AVX2, and -1 none
    #[arg(short, long, value_name = "MASK", value_parser = units::mask, allow_hyphen_values = true)]
    #[arg(help_heading = "Device")]
    cpumask: Option<u64>,
    /// The Vulkan device: auto, cpu for a software one, an index, part of a name, or a DRM node. all, or indices such as 0,1, share the work [default: auto]
    #[arg(long, help_heading = "Device")]
    device: Option<String>,
    /// How a hardware decoder's frames reach the device [default: auto]
    #[arg(long, alias = "i", value_parser = ImportPolicy::parser(), help_heading = "Device")]
    import: Option<ImportPolicy>,
    /// The most that waiting frames may take [default: 2G on the device, and as much again for decoders]
    #[arg(long, value_name = "BYTES", value_parser = units::bytes, help_heading = "Device")]
    pub max_memory: Option<u64>,
    /// Time each pass on the device, which slows scoring, and print the times
    #[arg(long, help_heading = "Device")]
    pub profile: bool,

    /// Put statistics for each such span of time in a jsonl log
    #[arg(long, value_name = "TIME", value_parser = units::time, help_heading = "Messages")]
    pub window: Option<u64>,
    /// Print when an alarm is raised or cleared: 'vmaf<70:hold=2s|freeze|black'
    #[arg(long, alias = "al", help_heading = "Messages")]
    pub alarms: Option<String>,
    /// Whether the log gets each frame's scores [default: true]
    #[arg(long, value_name = "BOOL", help_heading = "Messages")]
    pub frame_messages: Option<bool>,
    /// Accepted for the element's sake, and ignored
    #[arg(long, help_heading = "Messages")]
    attach_meta: bool,
    /// Accepted for the element's sake. Files always fail
    #[arg(long, value_parser = ["skip", "fail"], help_heading = "Messages")]
    on_error: Option<String>,

    #[command(flatten)]
    pub colorimetry: Colorimetry,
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

    /// CAMBI's `heatmaps_path` puts each pair's pictures in a place that goes by its number.
    pub fn writes_heatmaps(&self) -> bool {
        self.feature
            .iter()
            .chain(&self.model)
            .any(|text| text.contains("heatmaps_path"))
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

    pub fn crops(&self) -> PerSide<Option<Cropping>> {
        PerSide {
            reference: self.ref_crop,
            distorted: self.dist_crop,
        }
    }

    pub fn autorotates(&self) -> bool {
        self.autorotate.unwrap_or(true)
    }

    pub fn import(&self) -> ImportPolicy {
        self.import.unwrap_or_default()
    }

    /// The text of `--device`.
    pub fn device_name(&self) -> &str {
        self.device.as_deref().unwrap_or_default().trim()
    }

    pub fn device(&self) -> DeviceBuilder {
        Device::builder()
            .backend(self.backend.and_then(|Backend(kind)| kind))
            .device(self.device_name().into())
            .import(self.import())
            .threads(self.threads.unwrap_or(0))
            .cpu_mask(self.cpumask.unwrap_or(0))
    }

    /// Those that were given and can change a pair's scores, but for those that the command works out.
    pub fn scoring_flags(&self) -> BTreeMap<String, String> {
        given([
            (
                "features",
                Some(self.features()).filter(|features| !features.is_empty()),
            ),
            ("size", self.size.clone()),
            ("scaler", text(self.scaler.map(Choice::name))),
            ("autorotate", text(self.autorotate)),
            ("ref-crop", text(self.ref_crop)),
            ("dist-crop", text(self.dist_crop)),
            ("ignore", text(self.ignore.as_ref())),
            ("colour", text(self.colour.map(Choice::name))),
            ("rates", text(self.rates.map(Choice::name))),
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
}

pub(super) fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

pub(super) fn given<const N: usize>(
    properties: [(&str, Option<String>); N],
) -> BTreeMap<String, String> {
    properties
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value?)))
        .collect()
}
