//! Each track's use of the store. A file waits for room, and a live source never waits.

use std::time::{Duration, Instant};

use super::comparisons::Comparisons;
use super::{Admission, FrameRequest};
use crate::backend::Counter;
use crate::pairing::{Pairing, Timing};
use crate::session::backpressure::{Backpressure, Demand, STALL, Verdict};
use crate::session::limits::Limits;
use crate::session::{Activity, Latency, Settings};
use crate::{Error, PerTrack, StoreLimit, Track, Tracks};

/// A live track's frames that the device has not read yet. Each holds a staging buffer or one of its producer's.
const LIVE_BACKLOG: usize = 32;

#[derive(Default)]
pub struct Input {
    /// How many frames it has offered, ignored ones included.
    pub offered: u64,
    /// How many it has queued.
    pub received: u64,
    pub ended_at: Option<Instant>,
    pub latency: Latency,
    /// Its frames in the store.
    pub stored: Counter,
    /// Its frames in staging buffers.
    pub staged: Counter,
    /// The time of its first frame.
    origin: Option<i64>,
    /// That of its latest frame, which stands in for a frame that has none.
    last_timing: Timing,
    backpressure: Backpressure,
}

pub struct Inputs {
    pub tracks: Tracks,
    pub each: PerTrack<Input>,
    pub limits: Limits,
}

/// What the rest of the session is doing while a file waits for room.
#[derive(Clone, Copy)]
pub struct Surroundings {
    pub device_is_busy: bool,
    pub is_paused: bool,
}

impl Input {
    /// The time by which its next frame is paired.
    pub fn align(&mut self, track: Track, timing: Option<Timing>, settings: &Settings) -> Timing {
        let mut timing = timing.unwrap_or(self.last_timing);
        self.last_timing = timing;
        let origin = *self.origin.get_or_insert(timing.time);
        if settings.pairing == Pairing::Elapsed {
            timing.time = timing.time.saturating_sub(origin);
        }
        if track != Track::Reference {
            timing.time = timing.time.saturating_sub(settings.offset);
        }
        timing
    }
}

impl Inputs {
    pub fn new(tracks: Tracks, settings: &Settings) -> Self {
        Self {
            tracks,
            each: PerTrack::new(tracks),
            limits: Limits::new(
                tracks,
                settings.pairing == Pairing::Content,
                settings.earlier_pairs,
            ),
        }
    }

    /// Fails if the store is too small for frames like this one.
    pub fn make_room_for(
        &mut self,
        frame: &FrameRequest,
        settings: &Settings,
    ) -> Result<(), Error> {
        let frame_bytes = frame.format.bytes();
        let has_changed = self.limits.make_room_for(frame_bytes, frame.capacity)?;
        let is_search = has_changed && settings.pairing == Pairing::Content;
        // A seek may have clipped the first frame.
        let duration = frame.times.known_duration().max(frame.times.period);
        let Some(duration) = duration.filter(|_| is_search) else {
            return Ok(());
        };
        // A track that is ahead waits in the store for as long as the delay, and all distorted ones may be.
        let frames_each = settings.longest_wait().as_nanos() as u64 / duration;
        let frames = frames_each.saturating_mul(self.tracks.distorted as u64);
        if frames <= frame.capacity as u64 {
            return Ok(());
        }
        let needed = frames.saturating_mul(frame_bytes);
        Err(Error::SearchTooLong {
            max_delay: settings.max_delay,
            frames,
            format: frame.format,
            limit: if needed > settings.max_memory {
                StoreLimit::Memory { needed }
            } else {
                StoreLimit::Frames(frame.max_capacity)
            },
        })
    }

    fn held(&self, track: Track) -> usize {
        self.each[track].stored.count()
    }

    fn has_room(&self, track: Track) -> bool {
        self.limits.has_room(track, |track| self.held(track))
    }

    /// Gives up old pixels if `track` has no room. They may be in use, and then it still has none.
    fn evict_for(&self, track: Track, comparisons: &mut Comparisons) -> bool {
        if !self.has_room(track) {
            let mut fullest_first: Vec<_> = self.tracks.iter().collect();
            fullest_first.sort_by_key(|&of| (std::cmp::Reverse(self.held(of)), of != track));
            fullest_first.into_iter().any(|of| comparisons.evict(of));
        }
        self.has_room(track)
    }

    /// `unsubmitted` counts the frames of all tracks that wait for a batch.
    pub fn admit_live(
        &self,
        track: Track,
        unsubmitted: usize,
        comparisons: &mut Comparisons,
    ) -> Admission {
        let input = &self.each[track];
        let has_backlog = input.staged.count() >= LIVE_BACKLOG
            || unsubmitted >= self.tracks.iter().count() * LIVE_BACKLOG;
        if has_backlog || !self.evict_for(track, comparisons) {
            log::debug!("a live frame of {track:?} is not read (backlog: {has_backlog})");
            return Admission::Unread;
        }
        Admission::Store(input.stored.ticket())
    }

    pub fn admit_file(
        &mut self,
        track: Track,
        surroundings: Surroundings,
        activity: impl FnOnce(Track) -> Activity,
        comparisons: &mut Comparisons,
        now: Instant,
    ) -> Result<Admission, Error> {
        if self.each[track].staged.count() >= self.limits.staging_buffers(track) {
            return Ok(Admission::Wait(Duration::MAX));
        }
        // A search by content can go on with fingerprints alone.
        if !surroundings.device_is_busy && self.tracks.iter().any(|of| comparisons.parked(of) > 1) {
            self.evict_for(track, comparisons);
        }
        let demand = Demand {
            held: self.held(track),
            allowed: self.limits.share(track) + comparisons.parked(track),
            has_room: self.has_room(track),
        };
        // In a paused pipeline, silence means only that the other track has prerolled.
        let is_excused = |other: &Track| {
            surroundings.device_is_busy || surroundings.is_paused && self.each[*other].received > 0
        };
        let awaited = comparisons.awaited_by(track).filter(|of| !is_excused(of));
        let input = &mut self.each[track];
        let verdict = input
            .backpressure
            .judge(demand, || awaited.map(activity), now);
        match (verdict, awaited) {
            (Verdict::Admit, _) => Ok(Admission::Store(input.stored.ticket())),
            (Verdict::Wait(time), _) => Ok(Admission::Wait(time)),
            (Verdict::Stalled, Some(behind)) if !comparisons.any_live() => Err(Error::Stalled {
                ahead: track,
                behind,
                frames: demand.held,
                silence: STALL,
            }),
            // A live source may come back.
            (Verdict::Stalled, _) => Ok(Admission::Wait(STALL)),
        }
    }

    /// The frames of a lost device count no longer, since those that a hung one holds never come back.
    pub fn forget_frames(&mut self) {
        for track in self.tracks.iter() {
            self.each[track].stored = Counter::default();
            self.each[track].staged = Counter::default();
        }
    }
}
