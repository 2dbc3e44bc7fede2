//! The threads that push each input's frames to the session.
//!
//! They start before it does, so that decoders are at work while the device opens. Nobody waits for them to end, so
//! that a pipe which has fallen silent cannot hold up the run's stop.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, OnceLock};
use std::thread;

use vmafcompare::{Busy, FrameTimes, Pushed, Session, Side, Track};

use super::length::Length;
use super::notice::Notice;
use crate::input::{Consumer, Reader, Remark};
use crate::picture::Picture;

pub struct Feeder {
    pub session: Arc<OnceLock<Session>>,
    pub side: Side,
    pub is_file: bool,
    pub notices: SyncSender<Notice>,
    /// The input counts as ended after this many frames.
    pub limit: Option<u64>,
    /// How many more frames to read once the session wants none, to learn the input's length.
    pub spare_frames: u64,
}

/// A feeder at work.
struct Feeding<'a> {
    feeder: &'a Feeder,
    length: Length,
    spare_frames: u64,
    /// However long a file's next frame takes, it will come.
    busy: Option<Busy<'a>>,
}

impl Feeder {
    pub fn start(self, reader: Reader) {
        thread::spawn(move || {
            let mut feeding = Feeding {
                feeder: &self,
                length: Length::default(),
                spare_frames: self.spare_frames,
                busy: None,
            };
            feeding.length.is_whole = true;
            let read = panic::catch_unwind(AssertUnwindSafe(|| reader.read(&mut feeding)));
            let read =
                read.unwrap_or_else(|_| Err(anyhow::anyhow!("internal error in reading it")));
            self.send(Notice::Read {
                side: self.side,
                length: feeding.length,
                problem: read.err().map(|error| format!("{error:#}")),
            });
            self.session.wait().end_track(self.track());
        });
    }

    fn track(&self) -> Track {
        Track::on(self.side, 0)
    }

    fn send(&self, notice: Notice) {
        // This fails only once the command is on its way out.
        let _ = self.notices.send(notice);
    }
}

impl Consumer for Feeding<'_> {
    fn take(&mut self, picture: Option<&Picture>, times: FrameTimes) -> bool {
        let feeder = self.feeder;
        let (session, track) = (feeder.session.wait(), feeder.track());
        if feeder.is_file && self.busy.is_none() {
            self.busy = session.busy(track).ok();
        }
        let is_wanted = if feeder
            .limit
            .is_some_and(|limit| self.length.frames >= limit)
        {
            false
        } else {
            self.length.add(times);
            let pushed = match picture {
                Some(picture) => session.push(track, &picture.frame(), times),
                None => session.pass_over(track, times),
            };
            // An error ends the session, which reports it.
            match pushed {
                Ok(Pushed::Ended) => {
                    self.spare_frames = self.spare_frames.saturating_sub(1);
                    self.spare_frames > 0
                }
                pushed => pushed.is_ok(),
            }
        };
        self.length.is_whole = is_wanted;
        is_wanted
    }

    fn unneeded_frames(&self) -> u64 {
        self.feeder
            .session
            .wait()
            .unneeded_frames(self.feeder.track())
    }

    fn note(&mut self, remark: Remark) {
        self.feeder.send(Notice::Remark(self.feeder.side, remark));
    }
}
