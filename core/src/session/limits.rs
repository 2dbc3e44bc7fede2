//! The store's size in frames, each track's share of it, and the batch sizes that fit.

use crate::backend::BatchCosts;
use crate::format::FrameFormat;
use crate::metrics::FrameWindow;
use crate::{Error, PerSide, Track, Tracks};

/// Two batches in flight and one gathering.
const BATCHES_HELD: usize = 3;
/// When pairing by content a frame goes that way twice: for its fingerprint, and then with its partner.
const BATCHES_HELD_SEARCHING: usize = 2 * BATCHES_HELD;
/// One is ingested while the next gathers.
const BATCHES_STAGED: usize = 2;
/// One is copied while the other is read.
const MIN_STAGING_BUFFERS: usize = 2;

/// How one distorted track is batched.
#[derive(Clone, Copy)]
struct Batching {
    size: usize,
    /// How many staging buffers of a side the budget allows.
    affordable_staging: usize,
}

pub struct Limits {
    tracks: Tracks,
    /// The size of the largest frame so far. Every frame counts as one of those.
    frame_bytes: u64,
    capacity: usize,
    batches_held: usize,
    /// How many pairs a distorted track keeps for later ones to read.
    earlier_pairs: usize,
    batching: Vec<Batching>,
}

/// What the reference needs to make progress: motion's history, a frame and the next one.
const REFERENCE_FRAMES: usize = FrameWindow::MAX_PAST as usize + 2;
/// What a distorted track needs: a frame, the next one, and one in flight.
const DISTORTED_FRAMES: usize = 3;

impl Limits {
    pub fn new(tracks: Tracks, by_content: bool, earlier_pairs: usize) -> Self {
        let unplanned = Batching {
            size: 1,
            affordable_staging: 0,
        };
        let mut limits = Self {
            tracks,
            frame_bytes: 0,
            capacity: 0,
            earlier_pairs: earlier_pairs.max(1),
            batches_held: if by_content {
                BATCHES_HELD_SEARCHING
            } else {
                BATCHES_HELD
            },
            batching: vec![unplanned; tracks.distorted],
        };
        limits.capacity = limits.min_frames();
        limits
    }

    fn working_frames(&self, track: Track) -> usize {
        let distorted = DISTORTED_FRAMES + self.earlier_pairs;
        match track {
            // Each track may keep other reference frames for its earlier pairs. One of those is in motion's history.
            Track::Reference => REFERENCE_FRAMES + self.tracks.distorted * self.earlier_pairs - 1,
            Track::Distorted(_) if self.tracks.has_reference => distorted,
            Track::Distorted(_) => distorted + REFERENCE_FRAMES,
        }
    }

    fn min_frames(&self) -> usize {
        let tracks = self.tracks.iter();
        tracks.map(|track| self.working_frames(track)).sum()
    }

    /// Takes account of frames of this size, of which the store holds `capacity`. Returns whether the limits changed.
    pub fn make_room_for(&mut self, frame_bytes: u64, capacity: usize) -> Result<bool, Error> {
        if frame_bytes <= self.frame_bytes {
            return Ok(false);
        }
        if capacity < self.min_frames() {
            let needed = self.min_frames() as u64 * frame_bytes;
            return Err(Error::MemoryTooSmall { needed });
        }
        log::debug!("the store holds {capacity} frames of {frame_bytes} bytes");
        self.frame_bytes = frame_bytes;
        self.capacity = capacity;
        let fitting = self.fitting_batch_size();
        for batching in &mut self.batching {
            batching.size = batching.size.min(fitting);
        }
        Ok(true)
    }

    /// Chooses a distorted track's batch size, for pairs of `sources` that are scored at `format`.
    pub fn fit_batches(
        &mut self,
        track: usize,
        sources: PerSide<FrameFormat>,
        format: FrameFormat,
        costs: BatchCosts,
    ) -> usize {
        let mut pair_bytes = costs.scratch_bytes;
        let mut staging_bytes = 0;
        for source in sources {
            pair_bytes += BATCHES_HELD as u64 * source.bytes();
            staging_bytes += source.bytes();
            if source != format {
                // The side also has two batches of scaled copies.
                pair_bytes += 2 * format.bytes();
            }
        }
        let affordable = |bytes: u64| {
            ((costs.memory_budget / bytes) as usize).max(costs.min_efficient_batch_size)
        };
        let size = costs
            .best_batch_size
            .min(affordable(pair_bytes))
            .min(self.fitting_batch_size());
        self.batching[track] = Batching {
            size,
            // Frames that are copied first cost their staging buffers too, and come in batches no larger than these.
            affordable_staging: affordable(pair_bytes + staging_bytes),
        };
        size
    }

    fn fitting_batch_size(&self) -> usize {
        let tracks = self.tracks.iter().count();
        1 + (self.capacity - self.min_frames()) / (tracks * self.batches_held)
    }

    pub fn batch_size(&self, track: usize) -> usize {
        self.batching[track].size
    }

    /// The most that any comparison which `track` feeds asks of it.
    fn most(&self, track: Track, asked: impl Fn(Batching) -> usize) -> usize {
        let roles = self.tracks.roles(track);
        let each = roles.map(|(number, _)| asked(self.batching[number]));
        each.max().unwrap_or(1)
    }

    /// How many frames of a track may be in staging buffers.
    pub fn staging_buffers(&self, track: Track) -> usize {
        self.most(track, |of| {
            of.affordable_staging.min(BATCHES_STAGED * of.size)
        })
        .max(MIN_STAGING_BUFFERS)
    }

    /// How many frames a track may hold while the others keep sending.
    pub fn share(&self, track: Track) -> usize {
        self.batches_held * (self.most(track, |of| of.size) - 1) + self.working_frames(track)
    }

    /// `held` counts a track's frames in the store. The other tracks always keep what they need to work.
    pub fn has_room(&self, track: Track, held: impl Fn(Track) -> usize) -> bool {
        let others = self.tracks.iter().filter(|&other| other != track);
        let reserved: usize = others
            .map(|other| held(other).max(self.working_frames(other)))
            .sum();
        held(track) + reserved < self.capacity
    }
}
