//! The flags of a comparison.

use std::path::{Path, PathBuf};

use clap::Args;

use super::inputs::{Decoding, Raw};
use super::naming::{NAME, fill_in, holds};
use super::outputs::Outputs;
use super::settings::Settings;
use crate::terminal::name_of;

#[derive(Args, Clone)]
pub struct Score {
    /// The reference, then one distorted video or more: any file that FFmpeg reads, images such as %04d.png, y4m or raw YUV; - is standard input
    #[arg(value_name = "VIDEO", num_args = 0..)]
    pub files: Vec<PathBuf>,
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
    /// Put the encodes whose paths hold TEXT in one series; repeatable. The first is the anchor [default: by codec]
    #[arg(long, value_name = "[NAME=]TEXT", help_heading = "Output")]
    pub series: Vec<String>,
    #[command(flatten)]
    pub heatmap: Heatmap,
    #[command(flatten)]
    ignored: Ignored,
    #[arg(skip)]
    is_analysis: bool,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Where the damage is")]
pub struct Heatmap {
    /// Draw it over the video: in a video, or in pictures such as maps/%05d.png
    #[arg(id = "heatmap", long, value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// The metric that finds it. VMAF itself has no map [default: vif with a model, else the first feature's]
    #[arg(long, value_name = "METRIC", requires = "heatmap")]
    pub map: Option<String>,
    /// The side of the map's cells: 8, 16, 32 or 64 [default: 16]
    #[arg(long, value_name = "PIXELS", requires = "heatmap")]
    pub map_cell: Option<u32>,
}

#[derive(Args, Clone, Default)]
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

    /// The reference and the encodes, if there are several of those.
    pub fn many_paths(&self) -> Option<(&Path, Vec<&Path>)> {
        let (reference, encodes) = self.files.split_first()?;
        let is_many = self.reference.is_empty() && self.distorted.is_empty() && encodes.len() > 1;
        is_many.then(|| (&**reference, encodes.iter().map(PathBuf::as_path).collect()))
    }

    /// A comparison that no command line has asked for.
    pub fn new(
        files: [&Path; 2],
        decoding: Decoding,
        raw: Raw,
        settings: Settings,
        outputs: Outputs,
    ) -> Self {
        Self {
            files: files.map(PathBuf::from).into(),
            reference: Vec::new(),
            distorted: Vec::new(),
            decoding,
            raw,
            settings,
            outputs,
            series: Vec::new(),
            heatmap: Heatmap::default(),
            ignored: Ignored::default(),
            is_analysis: false,
        }
    }

    /// With `name` in the place of `{name}`.
    pub fn named(mut self, name: &str) -> Self {
        let outputs = &mut self.outputs;
        let paths = [
            &mut outputs.output,
            &mut outputs.report,
            &mut outputs.baseline,
        ];
        for path in paths.into_iter().flatten() {
            *path = fill_in(path, NAME, Path::new(name));
        }
        if let Some(path) = &mut self.heatmap.file {
            // A name must not become a part of the pictures' pattern.
            let name = name.replace('%', if holds(path, "%") { "%%" } else { "%" });
            *path = fill_in(path, NAME, Path::new(&name));
        }
        self
    }

    /// The flags for one of several pairs. It keeps only the outputs that are its own.
    pub fn for_pair(&self, name: &str, files: [&Path; 2]) -> Self {
        let own = |path: &Option<PathBuf>| path.clone().filter(|path| holds(path, NAME));
        let mut pair = Self {
            files: files.map(PathBuf::from).into(),
            reference: Vec::new(),
            ..self.clone()
        };
        let outputs = &mut pair.outputs;
        (outputs.output, outputs.report) = (own(&self.outputs.output), own(&self.outputs.report));
        (outputs.table, outputs.junit, outputs.markdown) = (None, None, None);
        outputs.wants_timeline = self.outputs.report.is_some();
        pair.named(name)
    }

    /// The outputs that are of all pairs together.
    pub fn common_outputs(&self) -> Result<Outputs, &'static str> {
        let common = |path: &Option<PathBuf>| path.clone().filter(|path| !holds(path, NAME));
        if common(&self.heatmap.file).is_some() {
            return Err("with several encodes, --heatmap needs {name}, which stands for each");
        }
        let mut outputs = self.outputs.clone();
        outputs.report = common(&outputs.report);
        match (common(&outputs.output.take()), &outputs.table) {
            (Some(_), Some(_)) => return Err("without {name}, -o is the table, and so is --table"),
            (Some(table), None) => outputs.table = Some(table),
            (None, _) => {}
        }
        Ok(outputs)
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
