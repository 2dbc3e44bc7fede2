//! The flags that say what becomes of the scores.

use std::path::PathBuf;

use clap::Args;
use vmafcompare::LogFormat;

use super::{MaxDrop, Threshold};

const FORMAT_FLAGS: [&str; 5] = ["json", "xml", "csv", "sub", "log_format"];

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub struct Outputs {
    /// Write the log here; - is standard output. With several encodes, {name} stands for each, and without that it is their table
    #[arg(short, long, alias = "log-location", value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The log's layout [default: by extension, else json; with -r and -d, xml]
    #[arg(long, value_name = "LAYOUT", overrides_with_all = FORMAT_FLAGS)]
    #[arg(value_parser = ["auto", "json", "xml", "csv", "sub", "jsonl"])]
    log_format: Option<String>,
    /// Short for --log-format json
    #[arg(long, alias = "j", overrides_with_all = FORMAT_FLAGS)]
    json: bool,
    /// Short for --log-format xml
    #[arg(long, overrides_with_all = FORMAT_FLAGS)]
    xml: bool,
    /// Short for --log-format csv
    #[arg(long, overrides_with_all = FORMAT_FLAGS)]
    csv: bool,
    /// Short for --log-format sub
    #[arg(long, overrides_with_all = FORMAT_FLAGS)]
    sub: bool,
    /// Write a page with plots and the worst frames
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Write a row for each encode: as JSON or Markdown by the extension, else as CSV
    #[arg(long, value_name = "FILE")]
    pub table: Option<PathBuf>,
    /// Write the verdict as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write the verdict as Markdown
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// An earlier run's JSON log, for --max-drop
    #[arg(long, value_name = "LOG", requires = "max_drop")]
    pub baseline: Option<PathBuf>,
    /// Exit with 3 if a statistic is worse than the baseline's by more than this: 0.5, vmaf-p1=2
    #[arg(
        long,
        value_name = "[KEY=]N",
        value_delimiter = ',',
        requires = "baseline"
    )]
    pub max_drop: Vec<MaxDrop>,
    /// Exit with 3 if a statistic is under this: vmaf=93, vmaf-p1=80
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',')]
    pub fail_below: Vec<Threshold>,
    /// Exit with 3 if a statistic is over this: cambi-max=5
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',')]
    pub fail_above: Vec<Threshold>,
    /// Let a distorted video that is shorter than its reference meet the thresholds
    #[arg(long)]
    pub allow_shorter: bool,
    /// Show no progress, and with -o no summary
    #[arg(short, long)]
    pub quiet: bool,
    /// It is one of several runs, whose report overlays their scores.
    #[arg(skip)]
    pub wants_timeline: bool,
}

impl Outputs {
    pub fn has_thresholds(&self) -> bool {
        !self.fail_below.is_empty() || !self.fail_above.is_empty() || self.baseline.is_some()
    }

    /// Whether something is written that says how the distorted video is coded.
    pub fn describes_coding(&self) -> bool {
        [&self.report, &self.table, &self.junit, &self.markdown]
            .into_iter()
            .any(Option::is_some)
    }

    /// The layout that was asked for, if any.
    pub fn format(&self) -> Option<LogFormat> {
        let flags = [
            (self.json, "json"),
            (self.xml, "xml"),
            (self.csv, "csv"),
            (self.sub, "sub"),
        ];
        let name = flags
            .into_iter()
            .find_map(|(given, name)| given.then_some(name))
            .or(self.log_format.as_deref())?;
        Some(LogFormat::named(name).unwrap_or_default())
    }
}
