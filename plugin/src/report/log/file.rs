//! Where each run's log goes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gst::glib;

use super::Log;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafCompareLogFormat")]
pub enum LogFormat {
    #[default]
    #[enum_value(name = "Go by the file's extension", nick = "auto")]
    Auto,
    #[enum_value(name = "libvmaf's JSON layout", nick = "json")]
    Json,
    #[enum_value(name = "libvmaf's XML layout", nick = "xml")]
    Xml,
    #[enum_value(name = "libvmaf's CSV layout", nick = "csv")]
    Csv,
    #[enum_value(name = "libvmaf's subtitle layout", nick = "sub")]
    Sub,
    #[enum_value(name = "Every message as a line of JSON", nick = "jsonl")]
    JsonLines,
}

impl LogFormat {
    /// The layout with this name or extension.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_lowercase().as_str() {
            "json" => Self::Json,
            "xml" => Self::Xml,
            "csv" => Self::Csv,
            "sub" => Self::Sub,
            "jsonl" => Self::JsonLines,
            _ => return None,
        })
    }

    pub fn implied_by(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }
}

pub struct LogFile {
    pub path: PathBuf,
    pub format: LogFormat,
}

impl LogFile {
    pub fn new(path: &Path, format: LogFormat) -> Result<Self> {
        let format = if format == LogFormat::Auto {
            LogFormat::implied_by(path).unwrap_or_default()
        } else {
            format
        };
        Ok(Self {
            path: path.to_owned(),
            format,
        })
    }

    /// Opens the log for a run. With `keep_earlier`, what it holds moves to the first free `NAME.N.EXT`.
    pub fn open(&self, keep_earlier: bool) -> Result<Log> {
        let path = &self.path;
        // A link such as /dev/stdout, or a pipe, has to stay where it is.
        if keep_earlier && path.symlink_metadata().is_ok_and(|found| found.is_file()) {
            let extension = path.extension().map_or(String::new(), |extension| {
                format!(".{}", extension.to_string_lossy())
            });
            let mut numbered =
                (1u64..).map(|number| path.with_extension(format!("{number}{extension}")));
            let aside = numbered
                .find(|candidate| !candidate.exists())
                .context("no name is free")?;
            fs::rename(path, &aside)
                .with_context(|| format!("cannot move the last run's log to {aside:?}"))?;
        }
        Log::new(
            File::create(path).with_context(|| format!("cannot write the log {path:?}"))?,
            path,
            self.format,
        )
    }
}
