//! Where the log, the documents and the summary go, and that none of them lands on an input.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use vmafcompare::LogFormat;
use vmafcompare_core::log::{Log, LogFile};

use crate::args::Outputs;

/// A file that is written in one go, at the end.
#[derive(Clone, Copy, PartialEq)]
pub enum Document {
    Report,
    Table,
    Junit,
    Markdown,
}

impl Document {
    fn name(self) -> &'static str {
        match self {
            Self::Report => "report",
            Self::Table => "table",
            Self::Junit => "JUnit file",
            Self::Markdown => "Markdown file",
        }
    }
}

pub struct Destinations {
    log: Option<LogFile>,
    documents: Vec<(Document, PathBuf)>,
    /// The log or a document has standard output.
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

fn is_at(file: &Metadata, path: &Path) -> bool {
    path.metadata().is_ok_and(|found| is_same(file, &found))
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
        let log = outputs.output.as_ref().map(resolve);
        let documents = [
            (Document::Report, &outputs.report),
            (Document::Table, &outputs.table),
            (Document::Junit, &outputs.junit),
            (Document::Markdown, &outputs.markdown),
        ];
        let given = |(kind, path): (_, &Option<PathBuf>)| Some((kind, resolve(path.as_ref()?)));
        let documents = Vec::from_iter(documents.into_iter().filter_map(given));
        let baseline = Vec::from_iter(
            outputs
                .baseline
                .iter()
                .filter_map(|path| path.metadata().ok()),
        );
        let stdout = stdout().and_then(|stdout| stdout.metadata()).ok();
        let mut is_stdout_taken = false;
        let named = documents.iter().map(|(kind, path)| (kind.name(), path));
        for (what, path) in log.iter().map(|path| ("log", path)).chain(named) {
            Self::spare_inputs(path, what, inputs)?;
            Self::spare_inputs(path, what, &baseline)?;
            is_stdout_taken |= stdout.as_ref().is_some_and(|stdout| is_at(stdout, path));
        }
        let format = outputs.format().unwrap_or(default_format);
        Ok(Self {
            log: log.map(|path| LogFile::new(&path, format)),
            documents,
            is_stdout_taken,
        })
    }

    /// Fails if writing `what` to `path` would overwrite one of `inputs`.
    pub fn spare_inputs(path: &Path, what: &str, inputs: &[Metadata]) -> Result<()> {
        if let Ok(found) = path.metadata()
            && inputs.iter().any(|input| is_same(input, &found))
        {
            bail!(
                "{}: it is one of the inputs, and the {what} would overwrite it",
                path.display()
            );
        }
        Ok(())
    }

    /// Makes sure, before the work starts, that the documents can be written.
    pub(super) fn check_documents(&self) -> Result<()> {
        let mut taken = Vec::from_iter(self.log.iter().map(|log| ("log", &log.path)));
        for (kind, path) in &self.documents {
            let file = if path == STDOUT {
                stdout()
            } else {
                File::options().append(true).create(true).open(path)
            };
            let file = file
                .with_context(|| cannot_write(*kind, path))?
                .metadata()?;
            if let Some((other, _)) = taken.iter().find(|(_, other)| is_at(&file, other)) {
                bail!(
                    "{}: the {other} and the {} cannot be the same file",
                    path.display(),
                    kind.name()
                );
            }
            taken.push((kind.name(), path));
        }
        Ok(())
    }

    pub(super) fn open_log(&self) -> Result<Option<Log>> {
        self.check_documents()?;
        match &self.log {
            Some(log) if log.path == Path::new(STDOUT) => {
                Ok(Some(Log::new(stdout()?, &log.path, log.format)?))
            }
            Some(log) => Ok(Some(log.open(false)?)),
            None => Ok(None),
        }
    }

    /// `text` is called, with the path, only if that document was asked for.
    pub(super) fn write(
        &self,
        kind: Document,
        text: impl FnOnce(&Path) -> Result<String>,
    ) -> Result<()> {
        let Some((_, path)) = self.documents.iter().find(|(known, _)| *known == kind) else {
            return Ok(());
        };
        let page = text(path)?;
        let file = if path == STDOUT {
            stdout()
        } else {
            File::create(path)
        };
        file.and_then(|mut file| file.write_all(page.as_bytes()))
            .with_context(|| cannot_write(kind, path))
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

fn cannot_write(kind: Document, path: &Path) -> String {
    format!("cannot write the {} {path:?}", kind.name())
}
