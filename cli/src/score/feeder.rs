//! The threads that push each input's frames to the session.
//!
//! Nobody waits for them to end, so that a pipe which has fallen silent cannot hold up the run's stop.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::thread;

use vmafcompare::{FrameTimes, Pushed, Session, Side, Track};

use super::length::Length;
use super::notice::Notice;
use crate::input::{Consumer, Reader, Remark};
use crate::picture::Picture;

pub struct Feeder {
    pub session: Arc<Session>,
    pub side: Side,
    pub notices: SyncSender<Notice>,
    /// The input counts as ended after this many frames.
    pub limit: Option<u64>,
    /// How many more frames to read once the session wants none, to learn the input's length.
    pub spare_frames: u64,
    pub length: Length,
}

impl Feeder {
    pub fn start(mut self, reader: Reader) {
        thread::spawn(move || {
            self.length.is_whole = true;
            let read = panic::catch_unwind(AssertUnwindSafe(|| reader.read(&mut self)));
            let read =
                read.unwrap_or_else(|_| Err(anyhow::anyhow!("internal error in reading it")));
            let problem = read.err().map(|error| format!("{error:#}"));
            self.send(Notice::Read {
                side: self.side,
                length: self.length,
                problem,
            });
            self.session.end_track(Track::on(self.side, 0));
        });
    }

    fn send(&self, notice: Notice) {
        // This fails only once the command is on its way out.
        let _ = self.notices.send(notice);
    }
}

impl Consumer for Feeder {
    fn take(&mut self, picture: &Picture, times: FrameTimes) -> bool {
        let is_wanted = if self.limit.is_some_and(|limit| self.length.frames >= limit) {
            false
        } else {
            self.length.add(times);
            // An error ends the session, which reports it.
            match self
                .session
                .push(Track::on(self.side, 0), &picture.frame(), times)
            {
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

    fn note(&mut self, remark: Remark) {
        self.send(Notice::Remark(self.side, remark));
    }
}
