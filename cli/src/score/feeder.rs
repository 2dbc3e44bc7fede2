//! The threads that push each input's frames to the session.
//!
//! They start before it does, so that decoders are at work while the device opens. Nobody waits for them to end, so
//! that a pipe which has fallen silent cannot hold up the run's stop.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, OnceLock};
use std::thread;

use vmafcompare::{Busy, Frame, FrameShare, FrameTimes, Pushed, Session, Side, Track};
use vmafcompare_core::format::ColourTags;

use super::length::Length;
use super::notice::Notice;
use crate::input::{Consumer, Reader, Remark};
use crate::picture::Picture;

pub struct Feeder {
    pub session: Arc<OnceLock<Session>>,
    pub side: Side,
    pub is_file: bool,
    pub notices: SyncSender<Notice>,
    /// The frames that come first are only for other sessions.
    pub lead_in: u64,
    /// The input counts as ended after this many frames.
    pub limit: Option<u64>,
    /// How many more frames to read once the session wants none, to learn the input's length.
    pub spare_frames: u64,
}

/// A feeder at work.
struct ActiveFeeder<'a> {
    feeder: &'a Feeder,
    length: Length,
    lead_in: u64,
    spare_frames: u64,
    /// However long a file's next frame takes, it will come.
    busy: Option<Busy<'a>>,
}

/// The feeders of one input that still want frames, and the tags that the user gives those.
struct FanOut<'a>(Vec<ActiveFeeder<'a>>, ColourTags);

/// Reads one input for all of `feeders`.
pub fn start(feeders: Vec<Feeder>, reader: Reader, tags: ColourTags) {
    thread::spawn(move || {
        let mut fan_out = FanOut(feeders.iter().map(ActiveFeeder::new).collect(), tags);
        let read = panic::catch_unwind(AssertUnwindSafe(|| reader.read(&mut fan_out)));
        let read = read.unwrap_or_else(|_| Err(anyhow::anyhow!("internal error in reading it")));
        let problem = read.err().map(|error| format!("{error:#}"));
        for active in &fan_out.0 {
            active.end(problem.clone());
        }
    });
}

impl Feeder {
    fn track(&self) -> Track {
        Track::on(self.side, 0)
    }

    fn send(&self, notice: Notice) {
        // This fails only once the command is on its way out.
        let _ = self.notices.send(notice);
    }
}

impl<'a> ActiveFeeder<'a> {
    fn new(feeder: &'a Feeder) -> Self {
        let mut length = Length::default();
        length.is_whole = true;
        Self {
            feeder,
            length,
            lead_in: feeder.lead_in,
            spare_frames: feeder.spare_frames,
            busy: None,
        }
    }

    fn end(&self, problem: Option<String>) {
        let feeder = self.feeder;
        feeder.send(Notice::Read {
            side: feeder.side,
            length: self.length,
            problem,
        });
        feeder.session.wait().end_track(feeder.track());
    }

    /// Returns whether more is wanted.
    fn take(&mut self, frame: Option<&Frame>, times: FrameTimes) -> bool {
        let feeder = self.feeder;
        let (session, track) = (feeder.session.wait(), feeder.track());
        if feeder.is_file && self.busy.is_none() {
            self.busy = session.busy(track).ok();
        }
        if self.lead_in > 0 {
            self.lead_in -= 1;
            return true;
        }
        let is_wanted = if feeder
            .limit
            .is_some_and(|limit| self.length.frames >= limit)
        {
            false
        } else {
            self.length.add(times);
            let pushed = match frame {
                Some(frame) => session.push(track, frame, times),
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
}

impl Consumer for FanOut<'_> {
    fn take(&mut self, picture: Option<&Picture>, times: FrameTimes) -> bool {
        let mut frame =
            picture.map(|picture| picture.frame().display(self.1.over(picture.display)));
        if self.0.len() > 1 {
            frame = frame.map(|frame| frame.shared(&FrameShare::default()));
        }
        for done in self.0.extract_if(.., |of| !of.take(frame.as_ref(), times)) {
            done.end(None);
        }
        !self.0.is_empty()
    }

    fn unneeded_frames(&self) -> u64 {
        let unneeded = |of: &ActiveFeeder| {
            of.lead_in + of.feeder.session.wait().unneeded_frames(of.feeder.track())
        };
        self.0.iter().map(unneeded).min().unwrap_or(0)
    }

    fn note(&mut self, remark: Remark) {
        for ActiveFeeder { feeder, .. } in &self.0 {
            feeder.send(Notice::Remark(feeder.side, remark.clone()));
        }
    }
}
