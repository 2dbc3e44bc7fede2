//! Scoring timed streams.
//!
//! The tracks' threads queue frames. A submitter sends whatever has gathered to the device as a batch,
//! and a reporter collects the batches and hands out the events. The decisions are all the scheduler's.

mod builder;
mod hooks;
mod intake;
mod log_writer;
mod reporter;
mod share;
mod shared;
mod submitter;

use std::fmt::Display;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub use builder::SessionBuilder;
pub use hooks::{Environment, EventHandler};
pub use intake::Pushed;
use intake::{Intake, Offered};
use log_writer::LogWriter;
use parking_lot::Mutex;
pub use share::FrameShare;
use shared::{ActivityCell, Shared};
use vmafcompare_core::PerTrack;

use crate::{Config, EndReason, Error, Event, Frame, FrameTimes, Summary, Track};

/// Scores timed streams: none or one reference, and any number of distorted tracks.
///
/// It pairs the frames itself, and reports through [`Event`]s. Each track may be pushed from a
/// thread of its own. One thread that feeds them all must always push to the track whose last frame was earliest,
/// and [end](Self::end_track) a track as soon as it has no more. Dropping the session [stops](Self::stop) it, and
/// waits for its last event.
///
/// ```
/// use std::time::Duration;
/// use vmafcompare::{Config, Event, Frame, FrameTimes, PixelFormat, Session, Track};
///
/// let config = Config::builder().model("none").feature("psnr").build()?;
/// let session = Session::builder(config).distorted_tracks(2).start(|event: Event| {
///     if let Event::Frame(frame) = event {
///         println!("track {}, frame {}: {:?}", frame.track, frame.pair.index, frame.get("psnr_y"));
///     }
/// })?;
///
/// let tracks = [(Track::Reference, 100), (Track::Distorted(0), 101), (Track::Distorted(1), 110)];
/// let period = Duration::from_millis(40);
/// for index in 0..3 {
///     for (track, grey) in tracks {
///         let pixels = vec![grey; 64 * 48 * 3 / 2];
///         let frame = Frame::from_packed(PixelFormat::I420, 64, 48, &pixels);
///         session.push(track, &frame, FrameTimes::new(index * period, period))?;
///     }
/// }
/// let summaries = session.finish()?;
/// assert!(summaries[0].mean("psnr_y") > summaries[1].mean("psnr_y"));
/// # Ok::<(), vmafcompare::Error>(())
/// ```
pub struct Session {
    shared: Arc<Shared>,
    intakes: Arc<PerTrack<Mutex<Intake>>>,
    reporter: Mutex<Option<JoinHandle<()>>>,
}

/// While this lives, its track counts as busy with a frame, and not as silent.
#[must_use]
pub struct Busy<'a>(&'a ActivityCell);

impl Session {
    /// Starts from a reference and one distorted track.
    pub fn builder(config: Config) -> SessionBuilder {
        SessionBuilder::new(config)
    }

    fn start(
        shared: Shared,
        handler: Box<dyn EventHandler>,
        logs: Vec<LogWriter>,
        first_events: Vec<Event>,
    ) -> Result<Self, Error> {
        let intakes = Arc::new(PerTrack::new(shared.tracks));
        let shared = Arc::new(shared);
        let thread = reporter::spawn(shared.clone(), intakes.clone(), handler, logs, first_events)?;
        Ok(Self {
            shared,
            intakes,
            reporter: Mutex::new(Some(thread)),
        })
    }

    fn check(&self, track: Track) -> Result<(), Error> {
        if self.shared.tracks.contains(track) {
            Ok(())
        } else {
            Err(Error::NoSuchTrack(track))
        }
    }

    /// Queues a track's next frame. A track that is ahead of another waits here, unless it is live.
    ///
    /// An error ends the session, which still scores the frames before this one. A live session
    /// [outlasts](crate::OnError) most, and then the frame's pair is skipped.
    pub fn push(&self, track: Track, frame: &Frame, times: FrameTimes) -> Result<Pushed, Error> {
        let picture = frame.picture(&self.shared.config, track.side());
        let offered = picture.map(|picture| Offered {
            picture,
            size: frame.size(),
            share: frame.share.as_ref(),
        });
        self.push_picture(track, offered, times)
    }

    fn push_picture(
        &self,
        track: Track,
        picture: Result<Offered, impl Display>,
        times: FrameTimes,
    ) -> Result<Pushed, Error> {
        let push = || {
            let _busy = self.busy(track)?;
            let mut intake = self.intakes[track].lock();
            match picture {
                Ok(offered) => intake.push(&self.shared, track, offered, times),
                Err(cause) => intake.push_unreadable(&self.shared, track, cause.to_string(), times),
            }
        };
        push().inspect_err(|error| self.fail(error.clone()))
    }

    /// How many of a track's next frames no score depends on, since they are [skipped](crate::ConfigBuilder::skip) or
    /// come well before the first of the [pairs](crate::ConfigBuilder::pairs). They need not be decoded.
    pub fn unneeded_frames(&self, track: Track) -> u64 {
        let count = || {
            self.shared
                .ask(|scheduler| scheduler.unneeded_frames(track))
        };
        self.check(track).map_or(0, |()| count())
    }

    /// Like [`Self::push`] without the picture, for one of the [`Self::unneeded_frames`]. Any other is an error.
    pub fn pass_over(&self, track: Track, times: FrameTimes) -> Result<Pushed, Error> {
        self.check(track)
            .and_then(|()| {
                self.intakes[track]
                    .lock()
                    .pass_over(&self.shared, track, times)
            })
            .inspect_err(|error| self.fail(error.clone()))
    }

    /// Says that a track has no more frames. The session ends when no further frame can change a score.
    pub fn end_track(&self, track: Track) {
        match self.check(track) {
            Ok(()) => self
                .shared
                .update(|scheduler, now| scheduler.end_of_stream(track, now)),
            Err(error) => self.fail(error),
        }
    }

    /// Ends every track, waits for the last event, and returns each distorted track's statistics.
    pub fn finish(&self) -> Result<Vec<Summary>, Error> {
        for track in self.shared.tracks.iter() {
            self.end_track(track);
        }
        self.wait()?;
        Ok(self.summaries())
    }

    /// Takes no more frames, and does not wait. Those that are queued are still scored.
    pub fn stop(&self) {
        self.interrupt(EndReason::Stop);
    }

    /// Like [`Self::stop`], for a caller that will go on from another position in a new session.
    pub fn flush(&self) {
        self.interrupt(EndReason::Flush);
    }

    fn interrupt(&self, reason: EndReason) {
        self.shared
            .update(|scheduler, now| scheduler.end(reason, now));
    }

    /// Like [`Self::stop`], for an error of the caller's. It is reported after the summaries.
    pub fn fail(&self, error: Error) {
        self.shared.fail(error);
    }

    /// Waits until the session has ended and its last event has been handled.
    pub fn wait(&self) -> Result<EndReason, Error> {
        // The lock makes a second caller wait as long as the first.
        let mut reporter = self.reporter.lock();
        // A handler may drop the last reference to its own session.
        if let Some(thread) = reporter.take_if(|of| of.thread().id() != thread::current().id()) {
            // The thread catches its own panics.
            let _ = thread.join();
        }
        self.shared.ask(|scheduler| match scheduler.error() {
            Some(error) => Err(error.clone()),
            None => Ok(scheduler.outcome()),
        })
    }

    /// Each distorted track's statistics so far.
    pub fn summaries(&self) -> Vec<Summary> {
        self.shared.reports.lock().summaries()
    }

    /// Replaces the [alarms](crate::ConfigBuilder::alarms). One that stays keeps its state, and a raised one
    /// that goes is cleared. After an error they stay as they were.
    pub fn set_alarms(&self, alarms: &str) -> Result<(), Error> {
        let rules = self.shared.config.settings.alarms(alarms)?;
        self.shared.tracks.check_alarms(&rules)?;
        let reporters = &mut self.shared.reports.lock().tracks;
        for reporter in reporters.iter() {
            reporter.check_alarms(&rules)?;
        }
        for reporter in reporters {
            reporter.set_alarms(&rules);
        }
        Ok(())
    }
}

/// What a media framework needs besides, together with an [`Environment`].
impl Session {
    /// Sets whether the sources' clock runs. While it does not, no frame is late and no track is silent.
    pub fn set_playing(&self, is_playing: bool) {
        self.shared
            .update(|scheduler, now| scheduler.set_playing(is_playing, now));
    }

    /// Like [`Self::push`], for a frame that the caller cannot describe, for this reason.
    pub fn push_unreadable(
        &self,
        track: Track,
        cause: &str,
        times: FrameTimes,
    ) -> Result<Pushed, Error> {
        self.push_picture(track, Err(cause), times)
    }

    /// Says that something outside the session has failed, and may cut a stream short. The session goes on, but
    /// however it ends, its reason is [`EndReason::Error`]. It has no error of its own to report for that.
    pub fn mark_incomplete(&self) {
        self.shared
            .update(|scheduler, _| scheduler.mark_incomplete());
    }

    /// For a thread that goes on with a frame after pushing it, and may be held up there. Without this,
    /// the other tracks would take it for silent, and fill the store.
    pub fn busy(&self, track: Track) -> Result<Busy<'_>, Error> {
        self.check(track)?;
        let activity = &self.shared.activities[track];
        activity.0.lock().enter(Instant::now);
        Ok(Busy(activity))
    }

    /// Returns when the track's producer has all its buffers back. That takes no further frame on any track.
    pub fn release_buffers(&self, track: Track) {
        if self.shared.tracks.contains(track) {
            self.intakes[track].lock().drain();
        }
    }

    /// Asks the [`Environment`] for the sources' latencies now.
    pub fn update_latencies(&self) {
        self.shared.ask_latencies();
    }

    /// The longest from the push of a live distorted track's frame until its event. Nothing unless it is live.
    pub fn longest_delay(&self, track: usize) -> Option<Duration> {
        self.check(Track::Distorted(track)).ok()?;
        self.shared.ask(|scheduler| scheduler.longest_delay(track))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.stop();
        // The handler has had any error.
        let _ = self.wait();
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.0.lock().leave(Instant::now);
    }
}
