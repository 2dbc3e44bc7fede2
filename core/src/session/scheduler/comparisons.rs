//! A comparison for each distorted track. The reference feeds them all, and its stored frames are shared.

use std::time::{Duration, Instant};

use super::Work;
use crate::backend::{Batch, Source, StoredFrame};
use crate::session::frame_queue::QueuedFrame;
use crate::session::pair_queue::{PairQueue, Step};
use crate::session::timeouts::{LastFrame, Timeouts};
use crate::session::{FrameMeta, Latency, Settings};
use crate::{Error, Side, Track, Tracks};

pub struct Comparison {
    pub pairs: PairQueue,
    pub timeouts: Timeouts,
}

pub struct Comparisons {
    tracks: Tracks,
    /// By the number of the distorted track.
    pub all: Vec<Comparison>,
    /// The one that is served first, so that they take turns.
    next_turn: usize,
}

/// Frames on their way into the store.
#[derive(Default)]
pub struct Ingests {
    pub frames: Vec<(Source, StoredFrame)>,
    /// One for each of them.
    pub metas: Vec<(Track, FrameMeta)>,
}

impl Comparison {
    fn step(&self, now: Instant) -> Step {
        self.pairs.step(self.timeouts.deadlines(now))
    }

    /// Gives up on whatever a live comparison has waited too long for.
    pub fn expire(&mut self, now: Instant) {
        for side in Side::BOTH {
            // A file as the reference just waits, but nothing may hold up the distorted stream.
            let may_expire = side == Side::Distorted || self.timeouts.latencies[side].is_live;
            if let Some(time) = self.partner_cut_off(side, now).filter(|_| may_expire) {
                self.pairs.expire(side, time, now);
            }
        }
    }

    /// A live frame of `side` that came before the returned time has waited long enough for a partner.
    pub fn partner_cut_off(&self, side: Side, now: Instant) -> Option<Instant> {
        self.timeouts
            .cut_off(self.timeouts.partner_timeout(side), now)
    }

    /// Adds what is ready to `ingests`, with at most `batch_size` pairs to compute.
    pub fn take_work(
        &mut self,
        track: usize,
        ingests: &mut Ingests,
        batch_size: usize,
        now: Instant,
    ) -> Result<Work, Error> {
        // Room for as many again saves the tracks' threads an allocation.
        let room = ingests.frames.len();
        let mut work = Work {
            batch: Batch {
                ingests: std::mem::replace(&mut ingests.frames, Vec::with_capacity(room)),
                track,
                pairs: Vec::with_capacity(batch_size),
                may_join: None,
            },
            ingested: std::mem::replace(&mut ingests.metas, Vec::with_capacity(room)),
            notices: Vec::with_capacity(batch_size),
        };
        let deadlines = self.timeouts.deadlines(now);
        while let Step::Take(status) = self.pairs.step(deadlines)
            && (work.batch.pairs.len() < batch_size || !status.is_computed())
        {
            let taken = self.pairs.take(status);
            let (notice, pair) = taken.ok_or(Error::Internal("a queued frame is missing"))?;
            work.notices.push(notice);
            work.batch.pairs.extend(pair);
        }
        if self.pairs.is_past_range() {
            // Other tracks may still need the reference's share of the store.
            self.pairs.drop_pixels();
        }
        Ok(work)
    }
}

impl Comparisons {
    pub fn new(tracks: Tracks, settings: &Settings) -> Self {
        let comparison = |track| Comparison {
            pairs: PairQueue::new(track, settings),
            timeouts: Timeouts::new(settings),
        };
        Self {
            tracks,
            all: (0..tracks.distorted).map(comparison).collect(),
            next_turn: 0,
        }
    }

    /// The pair queues that still want frames of `track`, each with the side that it is on.
    pub fn fed_by(&self, track: Track) -> impl Iterator<Item = (&PairQueue, Side)> {
        let roles = self.tracks.roles(track);
        roles
            .map(|(number, side)| (&self.all[number].pairs, side))
            .filter(|(pairs, _)| !pairs.is_past_range())
    }

    pub fn add(&mut self, track: Track, frame: QueuedFrame, host_copy: bool) {
        let last_frame = LastFrame {
            arrived: frame.arrived,
            running_time: frame.meta.times.running_time,
            duration: Duration::from_nanos(frame.meta.times.duration.unwrap_or(0)),
        };
        // The last comparison gets the frame itself, which saves a clone's atomic counts.
        let roles = self.tracks.roles(track);
        let copies = std::iter::repeat_n(frame, self.tracks.roles(track).count());
        for ((number, side), frame) in roles.zip(copies) {
            let Comparison { pairs, timeouts } = &mut self.all[number];
            if !pairs.is_past_range() {
                timeouts.last_frames[side] = Some(last_frame);
                // A track that is its own reference was copied only once.
                pairs.host_copies += u64::from(host_copy && track == Track::on(side, number));
                pairs.add(side, frame, last_frame.arrived);
            }
        }
    }

    pub fn end(&mut self, track: Track, now: Instant) {
        for (number, side) in self.tracks.roles(track) {
            self.all[number].pairs.end(side, now);
        }
    }

    pub fn set_latency(&mut self, track: Track, latency: Latency) {
        for (number, side) in self.tracks.roles(track) {
            let comparison = &mut self.all[number];
            comparison.timeouts.latencies[side] = latency;
            comparison.pairs.pairer.set_live(side, latency.is_live);
        }
    }

    pub fn any_live(&self) -> bool {
        self.all.iter().any(|each| each.timeouts.any_live())
    }

    /// How many frames of `track` wait because of a delay, or the search for it, and not because the track is ahead.
    pub fn parked(&self, track: Track) -> usize {
        let each = self.fed_by(track).map(|(of, side)| of.pairer.parked(side));
        each.max().unwrap_or(0)
    }

    /// The track whose frames would let those of `track` leave the store.
    pub fn awaited_by(&self, track: Track) -> Option<Track> {
        match track {
            Track::Distorted(_) => self.tracks.has_reference.then_some(Track::Reference),
            Track::Reference => {
                let open = self.all.iter().enumerate();
                let open = open.filter(|(_, each)| !each.pairs.is_past_range());
                let (number, _) = open
                    .min_by_key(|(_, each)| each.pairs.pairer.first_undecided(Side::Reference))?;
                Some(Track::Distorted(number))
            }
        }
    }

    /// Gives up the oldest waiting pixels of `track`. Returns whether there were any.
    pub fn evict(&mut self, track: Track) -> bool {
        let roles = self.tracks.roles(track);
        let oldest =
            roles.filter_map(|(number, side)| self.all[number].pairs.frames[side].oldest_stored());
        let Some(oldest) = oldest.min() else {
            return false;
        };
        log::debug!("{track:?} gives up the pixels of frame {oldest} to make room");
        for (number, side) in self.tracks.roles(track) {
            self.all[number].pairs.frames[side].evict_before(oldest + 1);
        }
        true
    }

    /// The next comparison that can move, and how.
    pub fn next_step(&self, now: Instant) -> Option<(usize, Step)> {
        let turns = (self.next_turn..self.all.len()).chain(0..self.next_turn);
        turns
            .map(|number| (number, self.all[number].step(now)))
            .find(|(_, step)| !matches!(step, Step::Wait))
    }

    pub fn end_turn(&mut self, number: usize) {
        self.next_turn = (number + 1) % self.all.len();
    }
}
