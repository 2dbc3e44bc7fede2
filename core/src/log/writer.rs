//! An open log, which passes each event to its layout.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::layout::{Layout, Out};
use super::{Ending, LogError, LogFormat, json, jsonl, rows, xml};
use crate::PadNames;
use crate::event::{Event, Message, PairInfo};
use crate::model::Column;

pub struct Log {
    layout: Box<dyn Layout>,
    out: Out,
    path: PathBuf,
    /// What messages and warnings call the tracks.
    pub pads: PadNames,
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
            out: Out::new(file),
            path: path.to_owned(),
            pads: PadNames::default(),
        };
        log.attempt(|layout, out| layout.begin(out))?;
        log.out.mark_break();
        log.flush()?;
        Ok(log)
    }

    pub fn add(
        &mut self,
        pair: &PairInfo,
        columns: &[Column],
        scores: &[f64],
    ) -> Result<(), LogError> {
        self.attempt(|layout, out| layout.frame(out, pair, columns, scores))?;
        self.out.mark_break();
        Ok(())
    }

    /// Writes what this layout keeps of the event.
    pub fn record(&mut self, event: &Event) -> Result<(), LogError> {
        if let Event::Frame(frame) = event {
            return self.add(&frame.pair, &frame.columns, &frame.scores);
        }
        if let Event::Warning(warning) = event {
            return self.note(&Message::warning(&warning.describe(&self.pads)));
        }
        Message::of(event, self.pads).map_or(Ok(()), |message| self.note(&message))
    }

    /// Writes any message but a frame's. Only `jsonl` has a place for them.
    pub fn note(&mut self, message: &Message) -> Result<(), LogError> {
        self.attempt(|layout, out| layout.note(out, message))?;
        self.out.mark_break();
        Ok(())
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
        write(&mut *self.layout, &mut self.out).map_err(|cause| {
            self.salvage();
            LogError::write(&self.path, cause)
        })
    }

    /// Leaves a log that has filled its disk valid, and marked incomplete. It gives up as few entries as make room
    /// for that.
    fn salvage(&mut self) {
        let ending = Ending::cut_short();
        while self.out.cut_at_last_break().is_ok() {
            let ended = self.layout.end(&mut self.out, &ending);
            if ended.and_then(|()| self.out.flush()).is_ok() {
                return;
            }
        }
    }
}
