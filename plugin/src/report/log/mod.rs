//! The log of a run, in any of its layouts. docs/logs.md describes them.

mod ending;
mod file;
mod json;
mod jsonl;
mod rows;
#[cfg(test)]
mod tests;
mod text;
mod xml;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use ending::{Ending, RunRecord};
pub use file::{LogFile, LogFormat};

use super::{PairInfo, RunStats};
use crate::scoring::Column;

/// The libvmaf release whose numbers and layouts these are.
const LIBVMAF_VERSION: &str = "3.2.0";

type Out = BufWriter<File>;

/// One way of writing a run down. Nothing is kept from frame to frame.
trait Layout: Send {
    fn begin(&mut self, _out: &mut Out) -> io::Result<()> {
        Ok(())
    }

    fn frame(
        &mut self,
        out: &mut Out,
        pair: &PairInfo,
        columns: &[Column],
        scores: &[f64],
    ) -> io::Result<()>;

    fn note(&mut self, _out: &mut Out, _message: &gst::StructureRef) -> io::Result<()> {
        Ok(())
    }

    fn end(&mut self, _out: &mut Out, _ending: &Ending) -> io::Result<()> {
        Ok(())
    }
}

pub struct Log {
    layout: Box<dyn Layout>,
    out: Out,
    path: PathBuf,
}

impl Log {
    /// `path` names the file in errors.
    pub fn new(file: File, path: &Path, format: LogFormat) -> Result<Self> {
        let layout: Box<dyn Layout> = match format {
            LogFormat::Auto | LogFormat::Json => Box::<json::Json>::default(),
            LogFormat::Xml => Box::<xml::Xml>::default(),
            LogFormat::Csv => Box::<rows::Csv>::default(),
            LogFormat::Sub => Box::<rows::Sub>::default(),
            LogFormat::JsonLines => Box::<jsonl::JsonLines>::default(),
        };
        let mut log = Self {
            layout,
            out: BufWriter::new(file),
            path: path.to_owned(),
        };
        log.attempt(|layout, out| layout.begin(out))?;
        log.flush()?;
        Ok(log)
    }

    pub fn add(&mut self, pair: &PairInfo, columns: &[Column], scores: &[f64]) -> Result<()> {
        self.attempt(|layout, out| layout.frame(out, pair, columns, scores))
    }

    /// Every message but a frame's. Only `jsonl` has a place for them.
    pub fn note(&mut self, message: &gst::StructureRef) -> Result<()> {
        self.attempt(|layout, out| layout.note(out, message))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.attempt(|_, out| out.flush())
    }

    /// `fps` is pairs scored in a second of wall-clock time.
    pub fn close(self, tally: &RunStats, fps: f64) -> Result<()> {
        self.finish(&Ending::new(tally, fps))
    }

    pub fn finish(mut self, ending: &Ending) -> Result<()> {
        self.attempt(|layout, out| layout.end(out, ending))?;
        self.flush()
    }

    fn attempt(
        &mut self,
        write: impl FnOnce(&mut dyn Layout, &mut Out) -> io::Result<()>,
    ) -> Result<()> {
        write(&mut *self.layout, &mut self.out)
            .with_context(|| format!("cannot write the log {:?}", self.path))
    }
}
