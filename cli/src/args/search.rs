//! The flags of `search`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, Args, value_parser};

use super::inputs::{Decoding, Raw};
use super::settings::Settings;
use super::{Threshold, units};

/// By their fields' names. They choose frames, which the samples have done.
const FOR_FRAMES: [&str; 6] = [
    "start",
    "frames",
    "frame_cnt",
    "ref_skip",
    "dist_skip",
    "dist_track",
];

#[derive(Args)]
#[command(mut_args = adapt)]
pub struct Search {
    /// The title: any file that FFmpeg reads, y4m or raw YUV
    pub video: PathBuf,
    /// What the encode must reach: vmaf=93, vmaf-p5=85, cambi=3
    #[arg(long, value_name = "KEY=VALUE")]
    pub target: Threshold,
    /// The values to choose from, such as 18..40
    #[arg(long, value_name = "LOW..HIGH", value_parser = range, allow_hyphen_values = true)]
    pub range: [f64; 2],
    /// The distance between them [default: 1, or a round number that leaves at most 100]
    #[arg(long, value_name = "N", value_parser = step)]
    pub step: Option<f64>,
    /// How many parts of the title are encoded
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u16).range(1..))]
    pub samples: u16,
    /// The length of each
    #[arg(long, value_name = "TIME", default_value = "3s", value_parser = units::time)]
    pub sample_length: u64,
    /// That of {output}, by which an encoder may choose its container
    #[arg(long, default_value = "mkv")]
    pub extension: String,
    /// Print only the value that was found
    #[arg(short, long)]
    pub quiet: bool,
    /// The encoder and its arguments, with {input}, {value} and {output}. No shell reads them
    #[arg(last = true, required = true, value_name = "ENCODER")]
    pub encoder: Vec<OsString>,
    #[command(flatten)]
    pub decoding: Decoding,
    #[command(flatten)]
    pub raw: Raw,
    #[command(flatten)]
    pub settings: Settings,
}

fn adapt(flag: Arg) -> Arg {
    if FOR_FRAMES.contains(&flag.get_id().as_str()) {
        super::refused(flag, "a search scores its samples whole")
    } else {
        flag
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
}

fn range(text: &str) -> Result<[f64; 2], &'static str> {
    let ends = text
        .split_once("..")
        .and_then(|(one, other)| number(one).zip(number(other)));
    let (one, other) = ends.ok_or("write LOW..HIGH, such as 18..40")?;
    Ok([one.min(other), one.max(other)])
}

fn step(text: &str) -> Result<f64, &'static str> {
    number(text)
        .filter(|&step| step > 0.0)
        .ok_or("give a number above 0")
}
