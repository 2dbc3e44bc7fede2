//! How a track's thread gets a frame onto the device and into the scheduler.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::MutexGuard;
use vmafcompare_core::backend::{BackendError, Imported, Importer, Picture, StoredFrame, Ticket};
use vmafcompare_core::session::{Admission, Arrival, FrameRequest, Phase, Pixels, StreamFormat};

use super::shared::{DeviceContext, Shared};
use crate::{Error, Frame, FrameTimes, Track};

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

/// What one track's thread keeps from frame to frame.
#[derive(Default)]
pub struct Intake {
    /// The session's device at the last frame.
    device: Option<TrackDevice>,
    /// The last frame's, which the next one shares if nothing has changed.
    stream: Option<Arc<StreamFormat>>,
    /// Whether the track was live at its last frame.
    is_live: bool,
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
        frame: &Frame,
        times: FrameTimes,
    ) -> Result<Pushed, Error> {
        let picture = frame.picture(&shared.config, track.side());
        let picture = picture.map_err(|cause| Error::Input {
            track,
            cause: cause.to_string(),
        })?;
        let uncropped = picture.layout.orientation.size(frame.size());
        let admission = self.admit(shared, track, &picture, times)?;
        let (ticket, device) = match (admission, &mut self.device) {
            (Admission::Store(ticket), Some(device)) => (ticket, device),
            (Admission::Ignored, _) => return Ok(Pushed::Ignored),
            (Admission::Ended, _) => return Ok(Pushed::Ended),
            _ => return Ok(queue_unread(shared, track, times)),
        };
        let read = device.read(shared, &picture, ticket, self.is_live);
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
        if loss.is_ok() && state.scheduler.takes_frames(track) {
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
        if state.scheduler.offer(track) {
            MutexGuard::unlocked(&mut state, || shared.ask_latencies());
        }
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
        ticket: Ticket,
        is_live: bool,
    ) -> Result<(StoredFrame, Imported), BackendError> {
        let format = picture.layout.frame_format();
        let storage = self.context.store.allocate(format)?;
        let frame = StoredFrame::new(format, storage, ticket);
        let importer = match &mut self.importer {
            Some(importer) => importer,
            none => {
                let settings = &shared.config.settings;
                none.insert(
                    self.context
                        .backend
                        .importer(settings.import, settings.profile)?,
                )
            }
        };
        Ok((frame, importer.import(picture, is_live)?))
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

/// Queues a frame without its pixels.
fn queue_unread(shared: &Shared, track: Track, times: FrameTimes) -> Pushed {
    shared.update(|scheduler, now| {
        if scheduler.takes_frames(track) {
            scheduler.queue(track, times, None, now);
            Pushed::Queued
        } else if scheduler.phase() == Phase::Running {
            Pushed::Ignored
        } else {
            Pushed::Ended
        }
    })
}
