//! The flags that say how the videos are read.

use std::collections::BTreeMap;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum, value_parser};
use vmafcompare::PerSide;

use super::settings::{given, text};
use super::units;

#[derive(Args, Clone)]
#[command(next_help_heading = "Decoding")]
pub struct Decoding {
    /// What decodes, where the result is the same
    #[arg(long, default_value = "auto")]
    pub decoder: Decoders,
    /// How many decoders share each file; 1 reads it straight through [default: as many as help]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    pub split: Option<u8>,
    /// The reference's video track, counted from 0 [default: the one that the file marks]
    #[arg(long, value_name = "N")]
    ref_track: Option<usize>,
    /// The distorted file's video track
    #[arg(long, value_name = "N")]
    dist_track: Option<usize>,
    /// Whether decoders add the film grain that a stream describes
    #[arg(long, default_value = "on")]
    film_grain: Switch,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Decoders {
    /// Whatever is quickest, or both
    Auto,
    /// The GPU, for every stream that it can take
    Hardware,
    /// The CPU
    Software,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

impl Decoding {
    pub fn tracks(&self) -> PerSide<Option<usize>> {
        PerSide {
            reference: self.ref_track,
            distorted: self.dist_track,
        }
    }

    pub fn without_tracks(&self) -> Self {
        Self {
            ref_track: None,
            dist_track: None,
            ..self.clone()
        }
    }

    pub fn with_grain(&self) -> bool {
        self.film_grain == Switch::On
    }

    /// Those that were given, and can change a pair's scores.
    pub fn scoring_flags(&self) -> BTreeMap<String, String> {
        given([
            ("ref-track", text(self.ref_track)),
            ("dist-track", text(self.dist_track)),
            ("film-grain", text((!self.with_grain()).then_some("off"))),
        ])
    }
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
