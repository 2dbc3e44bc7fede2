//! How a track's thread gets a frame onto the device and into the scheduler.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::MutexGuard;
use vmafcompare_core::backend::{BackendError, Importer, Picture, StoredFrame, Ticket};
use vmafcompare_core::format::Colour;
use vmafcompare_core::session::{Admission, Arrival, FrameRequest, Phase, Pixels, StreamFormat};

use super::Pushed;
use super::shared::{DeviceContext, Shared};
use crate::{Error, Frame, FrameTimes, Track};

/// One track's.
#[derive(Default)]
pub struct Intake {
    /// It is made for the first frame that is read, and again on another device.
    importer: Option<(Arc<DeviceContext>, Box<dyn Importer>)>,
    /// The last frame's, which the next one shares if nothing has changed.
    stream: Option<Arc<StreamFormat>>,
    /// Whether the track was live at its last frame.
    is_live: bool,
}

/// An admitted frame's place on the device.
struct Place {
    context: Arc<DeviceContext>,
    ticket: Ticket,
}

enum Admitted {
    /// It is queued, with its pixels if it has a place.
    Queue(Option<Place>),
    Refuse(Pushed),
}

impl Intake {
    /// What a device that has hung holds never comes back, so there is no asking its importer.
    fn working_importer(&self) -> Option<&dyn Importer> {
        let (context, importer) = self.importer.as_ref()?;
        (!context.backend.is_lost()).then_some(importer.as_ref())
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
        let (picture, colour) = describe(shared, track, frame)?;
        let place = match self.admit(shared, track, &picture, times)? {
            Admitted::Queue(place) => place,
            Admitted::Refuse(pushed) => return Ok(pushed),
        };
        let Some(Place { context, ticket }) = place else {
            return Ok(queue_unread(shared, track, times));
        };
        let arrival = match self.read(shared, &context, ticket, &picture, colour) {
            Ok(arrival) => arrival,
            Err(error) => {
                forgive(shared, &context, import_error(track, error))?;
                return Ok(queue_unread(shared, track, times));
            }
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
            forgive(shared, &context, cause.into())?;
        }
        Ok(queue_unread(shared, track, times))
    }

    /// Waits for room, unless the track is live.
    fn admit(
        &mut self,
        shared: &Shared,
        track: Track,
        picture: &Picture,
        times: FrameTimes,
    ) -> Result<Admitted, Error> {
        let importer = self.working_importer().filter(|_| self.is_live);
        let importer_is_full = importer.is_some_and(|of| of.is_full_for(picture, times.duration));
        let format = picture.layout.frame_format();
        let mut state = shared.state.lock();
        if state.scheduler.offer(track) {
            MutexGuard::unlocked(&mut state, || shared.ask_latencies());
        }
        loop {
            // The session may move to another device during a wait.
            let context = shared.context(&mut state);
            shared.notice_loss(&mut state);
            let request = FrameRequest {
                format,
                times,
                capacity: context.store.capacity(format.bytes()),
                max_capacity: context.store.capacity(1),
                importer_is_full,
            };
            let scheduler = &mut state.scheduler;
            self.is_live = scheduler.is_live(track);
            let activity = |other| *shared.activities[other].0.lock();
            return Ok(
                match scheduler.admit(track, &request, activity, Instant::now())? {
                    Admission::Store(ticket) => Admitted::Queue(Some(Place { context, ticket })),
                    Admission::Unread => Admitted::Queue(None),
                    Admission::Ignored => Admitted::Refuse(Pushed::Ignored),
                    Admission::Ended => Admitted::Refuse(Pushed::Ended),
                    Admission::Wait(time) => {
                        drop(context);
                        shared.room.wait_for(&mut state, time);
                        continue;
                    }
                },
            );
        }
    }

    fn read(
        &mut self,
        shared: &Shared,
        context: &Arc<DeviceContext>,
        ticket: Ticket,
        picture: &Picture,
        colour: Colour,
    ) -> Result<Arrival, BackendError> {
        let format = picture.layout.frame_format();
        let frame = StoredFrame::new(format, colour, context.store.allocate(format)?, ticket);
        let importer = match &mut self.importer {
            Some((known, importer)) if Arc::ptr_eq(known, context) => importer,
            stale => {
                let settings = &shared.config.settings;
                let fresh = context
                    .backend
                    .importer(settings.import, settings.profile)?;
                &mut stale.insert((context.clone(), fresh)).1
            }
        };
        let imported = importer.import(picture, self.is_live)?;
        let stream = StreamFormat {
            frame: format,
            display: picture.display,
            delivery: imported.delivery,
        };
        let stream = match self.stream.take().filter(|last| **last == stream) {
            Some(last) => last,
            None => {
                log::info!("frames come as {stream:?}");
                Arc::new(stream)
            }
        };
        Ok(Arrival {
            source: imported.source,
            pixels: Pixels {
                frame,
                stream: self.stream.insert(stream).clone(),
            },
            host_copy: imported.host_copy,
        })
    }
}

/// The frame as the metrics need it.
fn describe<'a>(
    shared: &Shared,
    track: Track,
    frame: &'a Frame,
) -> Result<(Picture<'a>, Colour), Error> {
    let unreadable = |cause: crate::FormatError| Error::Input {
        track,
        cause: cause.to_string(),
    };
    let picture = frame.picture(shared.needs_chroma).map_err(unreadable)?;
    let colour = match shared.colour_metric {
        Some(metric) => picture.colour(metric).map_err(unreadable)?,
        None => Colour::default(),
    };
    Ok((picture, colour))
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
