//! Where the log, the report and the summary go, and that none of them lands on an input.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use vmafcompare::LogFormat;
use vmafcompare_core::log::{Log, LogFile};

use crate::args::Outputs;

pub struct Destinations {
    log: Option<LogFile>,
    report: Option<PathBuf>,
    /// The log or the report has standard output.
    is_stdout_taken: bool,
}

const STDOUT: &str = "/dev/stdout";

/// Duplicates standard output. Opening it by its name would empty a file that it appends to, and fail on a socket.
fn stdout() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

fn is_same(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

impl Destinations {
    /// Writes nothing yet. `inputs` are the files that are read, which links may give other names.
    pub fn new(outputs: &Outputs, default_format: LogFormat, inputs: &[Metadata]) -> Result<Self> {
        let resolve = |path: &PathBuf| {
            if path == "-" {
                STDOUT.into()
            } else {
                path.clone()
            }
        };
        let [log, report] =
            [&outputs.output, &outputs.report].map(|path| path.as_ref().map(resolve));
        let stdout = stdout().and_then(|stdout| stdout.metadata()).ok();
        let mut is_stdout_taken = false;
        for (what, path) in [("log", &log), ("report", &report)] {
            let Some((path, Ok(found))) = path.as_ref().map(|path| (path, path.metadata())) else {
                continue;
            };
            if inputs.iter().any(|input| is_same(input, &found)) {
                bail!(
                    "{}: it is one of the inputs, and the {what} would overwrite it",
                    path.display()
                );
            }
            is_stdout_taken |= stdout
                .as_ref()
                .is_some_and(|stdout| is_same(stdout, &found));
        }
        let format = outputs.format().unwrap_or(default_format);
        Ok(Self {
            log: log.map(|path| LogFile::new(&path, format)),
            report,
            is_stdout_taken,
        })
    }

    /// Opens the log. It also makes sure, before the work starts, that the report can be written.
    pub(super) fn open_log(&self) -> Result<Option<Log>> {
        if let Some(path) = &self.report {
            let report = if path == STDOUT {
                stdout()
            } else {
                File::options().append(true).create(true).open(path)
            };
            let report = report.with_context(|| cannot_write(path))?.metadata()?;
            let log = self.log.as_ref().and_then(|log| log.path.metadata().ok());
            let is_shared = log.is_some_and(|log| is_same(&log, &report));
            ensure!(
                !is_shared,
                "{}: the log and the report cannot be the same file",
                path.display()
            );
        }
        match &self.log {
            Some(log) if log.path == Path::new(STDOUT) => {
                Ok(Some(Log::new(stdout()?, &log.path, log.format)?))
            }
            Some(log) => Ok(Some(log.open(false)?)),
            None => Ok(None),
        }
    }

    pub(super) fn write_report(&self, page: &str) -> Result<()> {
        let Some(path) = &self.report else {
            return Ok(());
        };
        let file = if path == STDOUT {
            stdout()
        } else {
            File::create(path)
        };
        file.and_then(|mut file| file.write_all(page.as_bytes()))
            .with_context(|| cannot_write(path))
    }

    /// A reader that has seen enough is no error.
    pub(super) fn print(&self, text: &str) -> Result<()> {
        let written = if self.is_stdout_taken {
            io::stderr().write_all(text.as_bytes())
        } else {
            io::stdout().write_all(text.as_bytes())
        };
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot write the summary"),
        }
    }
}

fn cannot_write(report: &Path) -> String {
    format!("cannot write the report {report:?}")
}
