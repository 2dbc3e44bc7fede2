//! The flags that say what becomes of the scores.

use std::path::PathBuf;

use clap::Args;
use vmafcompare::LogFormat;

use super::Threshold;

const FORMAT_FLAGS: [&str; 5] = ["json", "xml", "csv", "sub", "log_format"];

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Outputs {
    /// Write the log here; - is standard output
    #[arg(short, long, alias = "log-location", value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The log's layout [default: by extension, else json; with -r and -d, xml]
    #[arg(long, value_name = "LAYOUT", overrides_with_all = FORMAT_FLAGS)]
    #[arg(value_parser = ["auto", "json", "xml", "csv", "sub", "jsonl"])]
    log_format: Option<String>,
    /// Short for --log-format json
    #[arg(long, overrides_with_all = FORMAT_FLAGS)]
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
}

impl Outputs {
    pub fn has_thresholds(&self) -> bool {
        !self.fail_below.is_empty() || !self.fail_above.is_empty()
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
