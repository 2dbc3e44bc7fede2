//! An open log, which passes each event to its layout.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::layout::{Layout, Out};
use super::{Ending, LogError, LogFormat, json, jsonl, rows, xml};
use crate::event::{Event, Message, PairInfo};
use crate::model::Column;

pub struct Log {
    layout: Box<dyn Layout>,
    out: Out,
    path: PathBuf,
}

impl Log {
    /// `path` names the file in errors.
    pub fn new(file: File, path: &Path, format: LogFormat) -> Result<Self, LogError> {
        let layout: Box<dyn Layout> = match format {
            LogFormat::Auto | LogFormat::Json => Box::<json::Json>::default(),
            LogFormat::Xml => Box::<xml::Xml>::default(),
            LogFormat::Csv => Box::<rows::Csv>::default(),
            LogFormat::Sub => Box::<rows::Sub>::default(),
            LogFormat::JsonLines => Box::new(jsonl::JsonLines),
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

    pub fn add(
        &mut self,
        pair: &PairInfo,
        columns: &[Column],
        scores: &[f64],
    ) -> Result<(), LogError> {
        self.attempt(|layout, out| layout.frame(out, pair, columns, scores))
    }

    /// Writes what this layout keeps of the event.
    pub fn record(&mut self, event: &Event) -> Result<(), LogError> {
        if let Event::Frame(frame) = event {
            return self.add(&frame.pair, &frame.columns, &frame.scores);
        }
        Message::of(event).map_or(Ok(()), |message| self.note(&message))
    }

    /// Writes any message but a frame's. Only `jsonl` has a place for them.
    pub fn note(&mut self, message: &Message) -> Result<(), LogError> {
        self.attempt(|layout, out| layout.note(out, message))
    }

    pub fn flush(&mut self) -> Result<(), LogError> {
        self.attempt(|_, out| out.flush())
    }

    pub fn finish(mut self, ending: &Ending) -> Result<(), LogError> {
        self.attempt(|layout, out| layout.end(out, ending))?;
        self.flush()
    }

    fn attempt(
        &mut self,
        write: impl FnOnce(&mut dyn Layout, &mut Out) -> io::Result<()>,
    ) -> Result<(), LogError> {
        write(&mut *self.layout, &mut self.out).map_err(|cause| LogError::write(&self.path, cause))
    }
}
