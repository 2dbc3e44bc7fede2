//! The flags of a comparison.

use std::path::{Path, PathBuf};

use clap::Args;

use super::inputs::{Decoding, Raw};
use super::outputs::Outputs;
use super::settings::Settings;
use crate::terminal::name_of;

#[derive(Args)]
pub struct Score {
    /// The reference, then the distorted video: any file that FFmpeg reads, images such as %04d.png, y4m or raw YUV; - is standard input
    #[arg(value_name = "VIDEO", num_args = 0..=2)]
    files: Vec<PathBuf>,
    /// The reference, as libvmaf takes it. With -r and -d, frames pair by index
    #[arg(short, long, alias = "ref", value_name = "FILE")]
    reference: Vec<PathBuf>,
    /// The distorted video, as libvmaf takes it
    #[arg(short, long, aliases = ["dis", "dist"], value_name = "FILE")]
    distorted: Vec<PathBuf>,
    #[command(flatten)]
    pub decoding: Decoding,
    #[command(flatten)]
    pub raw: Raw,
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    pub outputs: Outputs,
    #[command(flatten)]
    ignored: Ignored,
    #[arg(skip)]
    is_analysis: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Accepted for libvmaf's sake, and ignored")]
struct Ignored {
    #[arg(long, value_name = "MASK", allow_hyphen_values = true)]
    gpumask: Option<String>,
}

impl Score {
    /// The reference and the distorted video, if there is exactly one of each. An analysis has no reference.
    pub fn paths(&self) -> Option<(Option<&Path>, &Path)> {
        let mut unnamed = self.files.iter();
        let reference = if self.is_analysis {
            None
        } else {
            Some(self.reference.last().or_else(|| unnamed.next())?.as_path())
        };
        let distorted = self.distorted.last().or_else(|| unnamed.next())?.as_path();
        unnamed.next().is_none().then_some((reference, distorted))
    }

    pub fn into_analysis(self) -> Self {
        Self {
            is_analysis: true,
            ..self
        }
    }

    /// Whether the defaults are libvmaf's.
    pub fn is_libvmaf_style(&self) -> bool {
        !self.reference.is_empty() && !self.distorted.is_empty()
    }

    /// A warning for each of `-r` and `-d` that was given more than once. As in libvmaf, its last use counts.
    pub fn repeated_inputs(&self) -> impl Iterator<Item = String> {
        let flags = [("-r", &self.reference), ("-d", &self.distorted)];
        flags
            .into_iter()
            .filter_map(|(flag, paths)| match &paths[..] {
                [_, .., last] => Some(format!(
                    "{flag} was given {} times, and only {} is scored",
                    paths.len(),
                    name_of(last)
                )),
                _ => None,
            })
    }
}
