//! How a track's thread gets a frame onto the device and into the scheduler.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;
use vmafcompare_core::backend::{BackendError, Imported, Importer, Picture, StoredFrame, Ticket};
use vmafcompare_core::session::{Admission, Arrival, FrameRequest, Phase, Pixels, StreamFormat};

use super::FrameShare;
use super::shared::{DeviceContext, Shared, without_panic};
use crate::{Error, FrameTimes, OnError, Track};

/// How long a live frame's producer may take to finish it. The video waits meanwhile.
const LIVE_PRODUCER_TIMEOUT: Duration = Duration::from_millis(100);

/// What became of a frame that was pushed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pushed {
    /// It is counted and paired. A distorted one will have an event.
    Queued,
    /// It is among those to skip, or comes after the last pair to be scored.
    Ignored,
    /// The session, or its track, has ended.
    Ended,
}

/// A frame as the session reads it.
pub struct Offered<'a> {
    pub picture: Picture<'a>,
    /// The frame's, before the session's own crop.
    pub size: [u32; 2],
    pub share: Option<&'a FrameShare>,
}

/// What one track's thread keeps from frame to frame.
#[derive(Default)]
pub struct Intake {
    /// The session's device at the last frame.
    device: Option<TrackDevice>,
    /// The last frame's, which the next one shares if nothing has changed.
    stream: Option<Arc<StreamFormat>>,
    /// Whether the track was live at its last frame.
    is_live: bool,
    /// The last frame could not be read.
    is_failing: bool,
}

struct TrackDevice {
    context: Arc<DeviceContext>,
    /// It is made for the first frame that is read there.
    importer: Option<Box<dyn Importer>>,
}

impl Intake {
    /// What a device that has hung holds never comes back, so there is no asking its importer.
    fn working_importer(&self) -> Option<&dyn Importer> {
        let device = self.device.as_ref()?;
        device
            .importer
            .as_deref()
            .filter(|_| !device.context.backend.is_lost())
    }

    pub fn drain(&self) {
        if let Some(importer) = self.working_importer() {
            importer.drain();
        }
    }

    pub fn push(
        &mut self,
        shared: &Shared,
        track: Track,
        offered: Offered,
        times: FrameTimes,
    ) -> Result<Pushed, Error> {
        let pushed = without_panic(|| self.store(shared, track, offered, times));
        self.is_failing = pushed.is_err();
        pushed.or_else(|error| skip_or_fail(shared, track, error, times))
    }

    pub fn push_unreadable(
        &mut self,
        shared: &Shared,
        track: Track,
        cause: String,
        times: FrameTimes,
    ) -> Result<Pushed, Error> {
        shared.offer(&mut shared.state.lock(), track);
        skip_or_fail(shared, track, Error::Input { track, cause }, times)
    }

    pub fn pass_over(
        &mut self,
        shared: &Shared,
        track: Track,
        times: FrameTimes,
    ) -> Result<Pushed, Error> {
        let mut state = shared.state.lock();
        let is_unneeded = state.scheduler.unneeded_frames(track) > 0;
        shared.offer(&mut state, track);
        if !is_unneeded && state.scheduler.turn_away(track).is_none() {
            let cause = "a frame was passed over that the scores depend on".into();
            return Err(Error::Input { track, cause });
        }
        drop(state);
        Ok(queue_unread(shared, track, times))
    }

    /// While frames fail, each is given less than its own duration, so that the video's delay cannot grow.
    fn live_producer_timeout(&self, times: FrameTimes) -> Duration {
        let duration = times.known_duration().map(Duration::from_nanos);
        let share = duration.unwrap_or(LIVE_PRODUCER_TIMEOUT / 10).mul_f64(0.75);
        if self.is_failing {
            share.min(LIVE_PRODUCER_TIMEOUT)
        } else {
            LIVE_PRODUCER_TIMEOUT
        }
    }

    fn store(
        &mut self,
        shared: &Shared,
        track: Track,
        Offered {
            mut picture,
            size,
            share: frame_share,
        }: Offered,
        times: FrameTimes,
    ) -> Result<Pushed, Error> {
        let uncropped = picture.layout.orientation.size(size);
        let admission = self.admit(shared, track, &picture, times)?;
        if self.is_live && shared.config.settings.on_error == OnError::Skip {
            picture.producer_timeout = self.live_producer_timeout(times);
        }
        let (ticket, device) = match (admission, &mut self.device) {
            (Admission::Store(ticket), Some(device)) => (ticket, device),
            (Admission::Ignored, _) => return Ok(Pushed::Ignored),
            (Admission::Ended, _) => return Ok(Pushed::Ended),
            _ => return Ok(queue_unread(shared, track, times)),
        };
        let read = device.read(shared, &picture, frame_share, ticket, self.is_live);
        let context = &device.context;
        let (frame, imported) = match read {
            Ok(read) => read,
            Err(error) => {
                forgive(shared, context, import_error(track, error))?;
                return Ok(queue_unread(shared, track, times));
            }
        };
        let stream = StreamFormat {
            frame: frame.format(),
            uncropped,
            model: picture.colour_model(),
            nominal_height: picture.nominal_height(),
            display: picture.display,
            period: times
                .period
                .filter(|&period| period > 0 && shared.config.needs_frame_rate),
            delivery: imported.delivery,
        };
        let arrival = Arrival {
            source: imported.source,
            pixels: Pixels {
                frame,
                stream: share(&mut self.stream, track, stream),
            },
            host_copy: imported.host_copy,
        };
        // The session may have moved to another device since the frame was admitted. The loss is checked under
        // the lock, so that no frame of the old device is queued after that.
        let mut state = shared.state.lock();
        let loss = context.backend.check_loss();
        let is_current = !state.scheduler.has_outage()
            && (state.context.as_ref()).is_some_and(|current| Arc::ptr_eq(current, context));
        if loss.is_ok() && is_current && state.scheduler.turn_away(track).is_none() {
            let scheduler = &mut state.scheduler;
            scheduler.queue(track, times, Some(arrival), Instant::now());
            shared.wake(scheduler);
            return Ok(Pushed::Queued);
        }
        let has_ended = state.scheduler.phase() != Phase::Running;
        // Dropping a source waits for its copy, so the lock goes first.
        drop(state);
        drop(arrival);
        if let Err(cause) = loss
            && !has_ended
        {
            forgive(shared, context, cause.into())?;
        }
        Ok(queue_unread(shared, track, times))
    }

    /// Waits for room, unless the track is live. Afterwards [`Self::device`] is the one that the answer is for.
    fn admit(
        &mut self,
        shared: &Shared,
        track: Track,
        picture: &Picture,
        times: FrameTimes,
    ) -> Result<Admission, Error> {
        let importer = self.working_importer().filter(|_| self.is_live);
        let importer_is_full =
            importer.is_some_and(|of| of.is_full_for(picture, times.known_duration()));
        let format = picture.layout.frame_format();
        let mut state = shared.state.lock();
        shared.offer(&mut state, track);
        loop {
            if state.scheduler.phase() != Phase::Running {
                return Ok(Admission::Ended);
            }
            // The session may move to another device during a wait.
            let current = shared.context(&mut state);
            let Some(device) = self
                .device
                .as_ref()
                .filter(|of| Arc::ptr_eq(&of.context, current))
            else {
                let context = current.clone();
                let lost = self.device.replace(TrackDevice {
                    context,
                    importer: None,
                });
                // Closing an importer may wait for its producer.
                MutexGuard::unlocked(&mut state, || drop(lost));
                continue;
            };
            shared.notice_loss(&mut state);
            let store = &device.context.store;
            let request = FrameRequest {
                format,
                times,
                capacity: store.capacity(format.bytes()),
                max_capacity: store.capacity(1),
                importer_is_full,
            };
            let scheduler = &mut state.scheduler;
            self.is_live = scheduler.is_live(track);
            let activity = |other| *shared.activities[other].0.lock();
            match scheduler.admit(track, &request, activity, Instant::now())? {
                Admission::Wait(time) => shared.room.wait_for(&mut state, time),
                admission => return Ok(admission),
            };
        }
    }
}

impl TrackDevice {
    /// Takes the picture's place in the store, and makes the picture readable.
    fn read(
        &mut self,
        shared: &Shared,
        picture: &Picture,
        share: Option<&FrameShare>,
        ticket: Ticket,
        is_live: bool,
    ) -> Result<(StoredFrame, Imported), BackendError> {
        let format = picture.layout.frame_format();
        let DeviceContext { backend, store, .. } = &*self.context;
        let mut import = || {
            let storage = store.allocate(format)?;
            let importer = match &mut self.importer {
                Some(importer) => importer,
                none => {
                    let settings = &shared.config.settings;
                    none.insert(backend.importer(settings.import, settings.profile)?)
                }
            };
            Ok((storage, importer.import(picture, is_live)?))
        };
        let (storage, imported) = match share {
            Some(share) => share.import(picture.layout, &**store, import)?,
            None => import()?,
        };
        Ok((StoredFrame::new(format, storage, ticket), imported))
    }
}

/// Frames of one format share it, so that a change is quick to see.
fn share(
    last: &mut Option<Arc<StreamFormat>>,
    track: Track,
    stream: StreamFormat,
) -> Arc<StreamFormat> {
    if let Some(same) = last.as_ref().filter(|last| ***last == stream) {
        return same.clone();
    }
    log::info!("{track:?} comes as {stream:?}");
    last.insert(Arc::new(stream)).clone()
}

fn import_error(track: Track, error: BackendError) -> Error {
    match error {
        BackendError::Refused(cause) => Error::Input { track, cause },
        BackendError::HostCopyForbidden(cause) => Error::HostCopyForbidden { track, cause },
        other => other.into(),
    }
}

/// A live session does without a frame that it failed to read on a device that is lost.
fn forgive(shared: &Shared, context: &DeviceContext, error: Error) -> Result<(), Error> {
    if context.backend.is_lost() && shared.ask(|scheduler| scheduler.any_live()) {
        log::debug!("a frame is not read: {error}");
        return Ok(());
    }
    Err(error)
}

/// A live session does without a frame that it cannot read.
fn skip_or_fail(
    shared: &Shared,
    track: Track,
    error: Error,
    times: FrameTimes,
) -> Result<Pushed, Error> {
    shared.update(|scheduler, now| scheduler.outlast(error, now))?;
    Ok(queue_unread(shared, track, times))
}

/// Queues a frame without its pixels.
fn queue_unread(shared: &Shared, track: Track, times: FrameTimes) -> Pushed {
    shared.update(|scheduler, now| match scheduler.turn_away(track) {
        None => {
            scheduler.queue(track, times, None, now);
            Pushed::Queued
        }
        Some(Admission::Ignored) => Pushed::Ignored,
        Some(_) => Pushed::Ended,
    })
}
