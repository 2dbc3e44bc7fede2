//! One decoder's thread. It holds each frame to the one that the packets foretold.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use anyhow::{Result, anyhow, bail, ensure};
use ffmpeg_next::{Error, Packet, ffi, frame};

use super::super::decoder::Decoder;
use super::super::demuxer::is_shown;
use super::super::hardware::is_exact;
use super::super::picture::PictureMaker;
use super::cutter::Stretch;
use super::jobs::Jobs;
use super::syntax::Entry;
use crate::picture::Picture;

pub struct Decoded {
    pub picture: Picture,
    /// How it was converted before it could be scored, as the end of a sentence.
    pub conversion: Option<String>,
}

pub struct Worker {
    pub number: usize,
    pub decoder: Decoder,
    pub is_hardware: bool,
    pub pictures: PictureMaker,
    pub output: SyncSender<Result<Decoded>>,
}

/// What has gone into the decoder since it was last empty.
#[derive(Default)]
struct Expected {
    /// The times of the frames that are still to come, in order.
    due: VecDeque<i64>,
    /// Those of frames that belong to other stretches.
    unwanted: Vec<i64>,
}

impl Worker {
    /// Any doubt ends it, and is its last output.
    pub fn run(mut self, jobs: &Jobs) {
        while let Some(stretch) = jobs.take(self.number) {
            if let Err(doubt) = self.decode_from(stretch, jobs) {
                // The reader may have gone.
                let _ = self.output.send(Err(doubt));
                return;
            }
        }
    }

    /// Goes on for as long as stretches are waiting. Emptying the decoder is avoided, since NVDEC's is then made anew.
    fn decode_from(&mut self, first: Arc<Stretch>, jobs: &Jobs) -> Result<()> {
        let mut expected = Expected::default();
        let mut next = Some(first);
        while let Some(stretch) = next {
            self.decoder
                .log
                .expect_missing_references(stretch.entry == Entry::Open);
            expected.add(&stretch);
            for packet in &stretch.packets {
                self.decode(Some(packet), &mut expected)?;
            }
            next = jobs.try_take(self.number);
            if next.as_ref().is_none_or(|next| next.entry == Entry::Open) {
                self.empty(&mut expected)?;
            }
        }
        Ok(())
    }

    fn empty(&mut self, expected: &mut Expected) -> Result<()> {
        self.decode(None, expected)?;
        ensure!(expected.due.is_empty(), "a packet gave no frame");
        expected.unwanted.clear();
        self.decoder.flush();
        Ok(())
    }

    fn decode(&mut self, packet: Option<&Packet>, expected: &mut Expected) -> Result<()> {
        self.decoder.send(packet)?;
        loop {
            let received = self.decoder.receive();
            if let Some(error) = self.decoder.log.take() {
                bail!(error);
            }
            match received {
                Ok(frame) => self.deliver(frame, expected)?,
                Err(Error::Eof | Error::Other { errno: ffi::EAGAIN }) => return Ok(()),
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn deliver(&mut self, frame: frame::Video, expected: &mut Expected) -> Result<()> {
        let is_at = |time: &i64| frame.timestamp() == Some(*time);
        if !expected.due.front().is_some_and(is_at) {
            ensure!(
                expected.unwanted.iter().any(is_at),
                "its frames do not come at its packets' times"
            );
            return Ok(());
        }
        expected.due.pop_front();
        self.decoder.log.expect_missing_references(false);
        ensure!(
            !frame.has_decode_errors() && !frame.is_corrupt(),
            "a frame is damaged"
        );
        ensure!(
            !self.is_hardware || is_exact(&frame),
            "the hardware decoder cannot take it"
        );
        let decoded = Decoded {
            picture: self.pictures.picture(frame)?,
            conversion: self.pictures.conversion.clone(),
        };
        self.output
            .send(Ok(decoded))
            .map_err(|_| anyhow!("no more is wanted"))
    }
}

impl Expected {
    fn add(&mut self, stretch: &Stretch) {
        self.due
            .extend(stretch.frames.iter().map(|frame| frame.time));
        let is_due = |time: &i64| {
            stretch
                .frames
                .binary_search_by_key(time, |frame| frame.time)
                .is_ok()
        };
        let times = stretch
            .packets
            .iter()
            .filter(|packet| is_shown(packet))
            .filter_map(|packet| packet.pts());
        self.unwanted.extend(times.filter(|time| !is_due(time)));
    }
}
