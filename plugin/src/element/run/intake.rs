//! How a sink's thread gets a frame into the run: a file waits for room, and a live source never waits.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;
use vk_shaders::frame::Source;
use vmafcompare_core::Side;
use vmafcompare_core::backend::{FrameStore, StoredFrame};
use vmafcompare_core::format::{Colour, FrameFormat};

use super::admission::{STALL, Verdict};
use super::upstream::Heard;
use super::{Arrival, Run, Site, State};
use crate::element::fault::{Blame, Cause, Fault};
use crate::element::pad_name;
use crate::element::settings::Pairing;

/// A live side's frames that the device has not read yet. Each holds a staging buffer or one of its producer's.
const LIVE_BACKLOG: usize = 32;

pub enum Admitted {
    /// The place in the store that the picture is to go to.
    Frame(StoredFrame, Arc<Site>),
    /// It is counted and paired, but its pixels are not needed or have no room.
    Unread,
    /// As if it had never been sent.
    Ignored,
    Ended,
}

/// An admitted picture that the device can read.
pub struct Read {
    pub source: Source,
    /// The CPU copied it.
    pub host_copy: bool,
    pub site: Arc<Site>,
}

/// While this lives, its side is not silent.
pub struct Active<'a>(&'a Run, Side);

impl Drop for Active<'_> {
    fn drop(&mut self) {
        self.0.admission.leave(self.1, Instant::now());
    }
}

impl Run {
    pub fn is_live(&self, side: Side) -> bool {
        self.live[side as usize].load(Ordering::Relaxed)
    }

    pub fn enter(&self, side: Side) -> Active<'_> {
        self.admission.enter(side, Instant::now());
        Active(self, side)
    }

    /// Finds a picture from `side` a place in the store. `duration` is in nanoseconds.
    pub fn admit(
        &self,
        side: Side,
        shape: FrameFormat,
        colour: Colour,
        duration: Option<u64>,
        importer_is_full: bool,
    ) -> Result<Admitted, Fault> {
        let settings = &self.setup.settings;
        let mut state = self.state.lock();
        state.offered[side as usize] += 1;
        if state.offered[side as usize] == 1 {
            MutexGuard::unlocked(&mut state, || self.ask_upstream());
        }
        if state.ending.is_none()
            && state.offered[side as usize]
                <= [settings.ref_skip, settings.dist_skip][side as usize]
        {
            return Ok(Admitted::Ignored);
        }
        let mut site = self.site(&mut state);
        if state
            .limits
            .make_room_for(shape, &*site.store)
            .blame(Cause::Settings)?
            && settings.pairing == Pairing::Content
        {
            self.check_search_memory(&*site.store, shape, duration)?;
        }
        loop {
            if state.ending.is_some() {
                return Ok(Admitted::Ended);
            } else if state.lineup.is_past_range() {
                return Ok(Admitted::Ignored);
            } else if !state.lineup.wants_pixels(side) {
                return Ok(Admitted::Unread);
            }
            let is_out = self.notice_loss(&mut state);
            let has_place = match state.upstream.is_live(side) {
                true if is_out || importer_is_full || !site.make_live_room(&mut state, side) => {
                    return Ok(Admitted::Unread);
                }
                true => true,
                false if is_out => {
                    self.room.wait(&mut state);
                    false
                }
                false => self.wait_for_room(&mut state, &site, side)?,
            };
            if has_place {
                drop(state);
                let frame = self.unless_lost(
                    &site,
                    site.store
                        .allocate(shape)
                        .map(|storage| {
                            StoredFrame::new(
                                shape,
                                colour,
                                storage,
                                site.frames[side as usize].ticket(),
                            )
                        })
                        .blame(Cause::Device),
                )?;
                return Ok(frame.map_or(Admitted::Unread, |frame| Admitted::Frame(frame, site)));
            }
            // The run may have moved during the wait.
            site = self.site(&mut state);
        }
    }

    /// The side that is ahead waits in the store for as long as the delay.
    fn check_search_memory(
        &self,
        store: &dyn FrameStore,
        shape: FrameFormat,
        duration: Option<u64>,
    ) -> Result<(), Fault> {
        let settings = &self.setup.settings;
        let frames = duration.map_or(0, |duration| {
            settings.longest_wait().as_nanos() as u64 / duration.max(1)
        });
        if frames <= store.capacity(shape.bytes()) as u64 {
            return Ok(());
        }
        let (seconds, bytes) = (
            settings.max_delay as f64 / 1e9,
            frames.saturating_mul(shape.bytes()),
        );
        let remedy = match bytes > settings.max_memory {
            true => format!("raise max-memory to {bytes} or lower max-delay"),
            false => format!(
                "the store holds at most {}, so lower max-delay",
                store.capacity(1)
            ),
        };
        Err(Fault::new(
            Cause::Settings,
            format!("a max-delay of {seconds} s keeps {frames} frames of {shape}; {remedy}"),
        ))
    }

    /// Returns true if there is room now, and false after a wait that may have made some.
    fn wait_for_room(
        &self,
        state: &mut MutexGuard<State>,
        site: &Site,
        side: Side,
    ) -> Result<bool, Fault> {
        if Arc::strong_count(&site.landings[side as usize]) > state.limits.landings() {
            self.room.wait(state);
            return Ok(false);
        }
        // In a paused pipeline, silence means only that the side has prerolled.
        self.note_playing(state);
        let paused =
            state.upstream.playing_since.is_none() && state.lineup.received(side.other()) > 0;
        let is_busy = state.batches_in_flight > 0 || self.has_work(state);
        // A search can go on with fingerprints alone.
        if !is_busy
            && Side::BOTH
                .into_iter()
                .any(|side| state.lineup.pairer.parked(side) > 1)
        {
            site.evict_for(state, side);
        }
        let excused = paused || is_busy;
        let (limits, held, parked) = (state.limits, site.held(), state.lineup.pairer.parked(side));
        match self
            .admission
            .judge(side, limits, held, parked, excused, Instant::now())
        {
            Verdict::Admit => return Ok(true),
            Verdict::Wait(time) => _ = self.room.wait_for(state, time),
            // A live source may come back.
            Verdict::Stalled if state.upstream.any_live() => _ = self.room.wait_for(state, STALL),
            Verdict::Stalled => {
                let (ahead, behind, frames) =
                    (pad_name(side), pad_name(side.other()), held[side as usize]);
                let text = format!(
                    "stalled: {frames} frames from {ahead} fill max-memory, and {behind} has sent nothing for {STALL:?}"
                );
                return Err(Fault::new(Cause::Pairing, text));
            }
        }
        Ok(false)
    }

    /// Queues an admitted picture. Returns false if the run has ended.
    pub fn deliver(
        &self,
        side: Side,
        mut arrival: Arrival,
        mut read: Option<Read>,
    ) -> Result<bool, Fault> {
        if let Some(Read { source, site, .. }) =
            read.as_mut().filter(|read| read.source.is_staged())
        {
            source.keep(site.landings[side as usize].clone());
        }
        let (mut state, now) = (self.state.lock(), Instant::now());
        if state.ending.is_some() {
            return Ok(false);
        }
        // The run may have moved since the picture was admitted. Dropping a source waits, so the lock goes first.
        let stranded = read.take_if(|read| read.site.device.is_lost());
        if let Some(Read { site, .. }) = &stranded {
            let loss = site.device.check_loss().blame(Cause::Device);
            drop(state);
            self.unless_lost(site, loss)?;
            arrival.pixels = None;
            return self.deliver(side, arrival, None);
        }
        let (running_time, duration) = (
            arrival.times.running_time,
            Duration::from_nanos(arrival.times.duration.unwrap_or(0)),
        );
        state.upstream.heard[side as usize] = Some(Heard {
            at: now,
            running_time,
            duration,
        });
        let frame = arrival.pixels.as_ref().map(|pixels| pixels.frame.clone());
        state.lineup.host_copies += u64::from(read.as_ref().is_some_and(|read| read.host_copy));
        let sighting = state.lineup.add(side, arrival, now);
        if let (Some(Read { source, .. }), Some(frame)) = (read, frame) {
            state
                .ingests
                .frames
                .push((vmafcompare_core::backend::Source::new(source, false), frame));
            state.ingests.sightings.push((side, sighting));
        }
        self.progress(&mut state);
        Ok(true)
    }
}

impl Site {
    fn make_live_room(&self, state: &mut State, side: Side) -> bool {
        let landed = Arc::strong_count(&self.landings[side as usize]);
        landed <= LIVE_BACKLOG
            && state.ingests.frames.len() < 2 * LIVE_BACKLOG
            && self.evict_for(state, side)
    }

    /// Gives up old pixels until `side` has room. They may be in use, and then this frame goes without.
    fn evict_for(&self, state: &mut State, side: Side) -> bool {
        let held = self.held();
        if !state.limits.has_room(side, held) {
            let fuller = if held[side as usize] >= held[side.other() as usize] {
                side
            } else {
                side.other()
            };
            let _ = state.lineup.evict(fuller) || state.lineup.evict(fuller.other());
        }
        state.limits.has_room(side, self.held())
    }
}
