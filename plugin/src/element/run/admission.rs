//! How far one side may run ahead of the other.
//!
//! A side blocks when it holds its share of the store. It gets more only while the other stays
//! silent, as it does behind an encoder that wants its whole look-ahead before it gives a frame.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use parking_lot::{Mutex, MutexGuard};
use vmafcompare_core::Side;
use vmafcompare_core::backend::{BatchCosts, FrameStore};
use vmafcompare_core::format::FrameFormat;
use vmafcompare_core::metrics::Plan;

/// What each side needs to make progress. The reference has motion's history, a frame and the next one; the distorted
/// stream has the last pair's frame, a frame, the next one, and one in flight.
const WORKING_FRAMES: [usize; 2] = [
    vmafcompare_core::metrics::FrameWindow::MAX_PAST as usize + 2,
    4,
];
const MIN_FRAMES: usize = WORKING_FRAMES[0] + WORKING_FRAMES[1];
/// Two batches in flight and one gathering.
const BATCHES_HELD: usize = 3;
/// With `pairing=content` a frame goes that way twice: for its fingerprint, and then with its partner.
const BATCHES_HELD_SEARCHING: usize = 2 * BATCHES_HELD;

/// Device memory that batching may cost, so that a 1080p stream stays within 256 MiB in all.
const BATCH_BUDGET: u64 = 224 << 20;
const SMALLEST_EFFICIENT_BATCH: usize = 4;
/// One is copied while the other is read.
const MIN_LANDINGS: usize = 2;
const GROWTH_FRAMES: usize = 8;
const SHORTEST_SILENCE: Duration = Duration::from_millis(100);
const LONGEST_SILENCE: Duration = Duration::from_secs(2);
pub const STALL: Duration = Duration::from_secs(10);

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Admit,
    /// Ask again when something changes, and after this long at the latest.
    Wait(Duration),
    /// The store is full, and the other side has been silent for [`STALL`].
    Stalled,
}

#[derive(Clone, Copy, Default)]
struct Activity {
    /// The side's thread is in the element or downstream of it.
    busy: bool,
    left: Option<Instant>,
    /// How long it usually stays away.
    usual_absence: Duration,
    /// Since when it has been blocked with nothing but the other side to wait for.
    starved_since: Option<Instant>,
    extra_frames: usize,
}

/// On cache lines of its own, since each side's thread writes it several times a frame.
#[derive(Default)]
#[repr(align(128))]
struct Watch(Mutex<Activity>);

#[derive(Default)]
pub struct Admission {
    sides: [Watch; 2],
}

/// The store's size in frames, and the batch size that fits it.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Of the largest frame so far. Every frame counts as one of those.
    frame_bytes: u64,
    capacity: usize,
    pub batch_size: usize,
    /// How many landing buffers of a side the budget allows.
    affordable_landings: usize,
    batches_held: usize,
}

impl Limits {
    pub fn new(by_content: bool) -> Self {
        let batches_held = if by_content {
            BATCHES_HELD_SEARCHING
        } else {
            BATCHES_HELD
        };
        Self {
            frame_bytes: 0,
            capacity: MIN_FRAMES,
            batch_size: 1,
            affordable_landings: 0,
            batches_held,
        }
    }

    /// Returns whether the limits had to change.
    pub fn make_room_for(&mut self, shape: FrameFormat, store: &dyn FrameStore) -> Result<bool> {
        if shape.bytes() <= self.frame_bytes {
            return Ok(false);
        }
        let (frame_bytes, capacity) = (shape.bytes(), store.capacity(shape.bytes()));
        ensure!(
            capacity >= MIN_FRAMES,
            "max-memory is too small for these pictures: they need {} bytes",
            MIN_FRAMES as u64 * frame_bytes
        );
        *self = Self {
            frame_bytes,
            capacity,
            ..*self
        };
        self.batch_size = self.batch_size.min(self.fitting());
        Ok(true)
    }

    /// Chooses the batch size for pairs of `sources` that `plan` scores.
    pub fn fit_batches(
        &mut self,
        plan: &Plan,
        costs: BatchCosts,
        sources: [FrameFormat; 2],
    ) -> usize {
        // A side may also have two batches of scaled copies.
        let side_bytes = |source: FrameFormat| {
            BATCHES_HELD as u64 * source.bytes()
                + if source == plan.format {
                    0
                } else {
                    2 * plan.format.bytes()
                }
        };
        let bytes_per_pair = sources.into_iter().map(side_bytes).sum::<u64>() + costs.scratch_bytes;
        let affordable =
            |bytes: u64| ((BATCH_BUDGET / bytes) as usize).max(SMALLEST_EFFICIENT_BATCH);
        self.batch_size = costs
            .best_batch_size
            .min(affordable(bytes_per_pair))
            .min(self.fitting());
        // Frames that are copied first cost their landings too, and come in batches no larger than these.
        let landed_bytes =
            bytes_per_pair + sources.into_iter().map(FrameFormat::bytes).sum::<u64>();
        self.affordable_landings = affordable(landed_bytes);
        self.batch_size
    }

    /// How many frames of a side may be in landing buffers.
    pub fn landings(self) -> usize {
        self.batch_size
            .min(self.affordable_landings)
            .max(MIN_LANDINGS)
    }

    fn fitting(self) -> usize {
        1 + (self.capacity - MIN_FRAMES) / (2 * self.batches_held)
    }

    fn share(self, side: Side) -> usize {
        self.batches_held * (self.batch_size - 1) + WORKING_FRAMES[side as usize]
    }

    /// `held` counts each side's frames in the store. The other side always keeps what it needs to work.
    pub fn has_room(self, side: Side, held: [usize; 2]) -> bool {
        let other = side.other() as usize;
        held[side as usize] + held[other].max(WORKING_FRAMES[other]) < self.capacity
    }
}

impl Admission {
    fn activity(&self, side: Side) -> MutexGuard<'_, Activity> {
        self.sides[side as usize].0.lock()
    }

    pub fn enter(&self, side: Side, now: Instant) {
        let mut activity = self.activity(side);
        activity.busy = true;
        if let Some(left) = activity.left {
            activity.usual_absence = (3 * activity.usual_absence + (now - left)) / 4;
        }
    }

    pub fn leave(&self, side: Side, now: Instant) {
        let mut activity = self.activity(side);
        (activity.busy, activity.left) = (false, Some(now));
    }

    /// `held` counts each side's frames in the store. `parked` of this side's are no part of its share.
    /// `excused` says that the wait is not the other side's doing.
    pub fn judge(
        &self,
        side: Side,
        limits: Limits,
        held: [usize; 2],
        parked: usize,
        excused: bool,
        now: Instant,
    ) -> Verdict {
        let (mut ours, mine) = (self.activity(side), held[side as usize]);
        let has_room = limits.has_room(side, held);
        if has_room && mine < limits.share(side) + parked + ours.extra_frames {
            ours.starved_since = None;
            return Verdict::Admit;
        }
        // Never both locks at once.
        let other = MutexGuard::unlocked(&mut ours, || *self.activity(side.other()));
        if excused || other.busy {
            ours.starved_since = None;
            return Verdict::Wait(SHORTEST_SILENCE);
        }
        let starved_since = *ours.starved_since.get_or_insert(now);
        let silence = now
            - other
                .left
                .map_or(starved_since, |left| left.max(starved_since));
        // A side that is merely slow is not silent.
        let timeout = if has_room {
            (4 * other.usual_absence).clamp(SHORTEST_SILENCE, LONGEST_SILENCE)
        } else {
            STALL
        };
        if silence < timeout {
            return Verdict::Wait(timeout - silence);
        }
        if !has_room {
            return Verdict::Stalled;
        }
        ours.extra_frames += GROWTH_FRAMES;
        ours.starved_since = None;
        Verdict::Admit
    }
}

#[cfg(test)]
mod tests {
    use Side::{Distorted, Reference};

    use super::*;

    const LIMITS: Limits = Limits {
        frame_bytes: 1,
        capacity: 39,
        batch_size: 2,
        affordable_landings: 2,
        batches_held: BATCHES_HELD,
    };
    const AHEAD: [usize; 2] = [9, 0];

    #[test]
    fn the_side_ahead_gets_more_only_after_silence() {
        let (admission, start) = (Admission::default(), Instant::now());
        assert_eq!(
            admission.judge(Reference, LIMITS, [8, 0], 0, false, start),
            Verdict::Admit
        );
        assert_eq!(
            admission.judge(Reference, LIMITS, AHEAD, 0, false, start),
            Verdict::Wait(SHORTEST_SILENCE)
        );
        let later = start + SHORTEST_SILENCE;
        assert_eq!(
            admission.judge(Reference, LIMITS, AHEAD, 0, false, later),
            Verdict::Admit
        );
        assert_eq!(
            admission.judge(Reference, LIMITS, [16, 0], 0, false, later),
            Verdict::Admit
        );
        assert_ne!(
            admission.judge(Reference, LIMITS, [17, 0], 0, false, later),
            Verdict::Admit
        );
    }

    #[test]
    fn a_paused_or_slow_side_is_not_silent() {
        let (admission, mut now) = (Admission::default(), Instant::now());
        admission.enter(Distorted, now);
        for _ in 0..3 {
            now += STALL;
            assert!(matches!(
                admission.judge(Reference, LIMITS, AHEAD, 0, false, now),
                Verdict::Wait(_)
            ));
        }
        for frame in 0..10 {
            admission.leave(Distorted, now);
            assert!(matches!(
                admission.judge(Reference, LIMITS, AHEAD, 0, false, now),
                Verdict::Wait(_)
            ));
            now += 3 * SHORTEST_SILENCE;
            if frame > 1 {
                assert!(matches!(
                    admission.judge(Reference, LIMITS, AHEAD, 0, false, now),
                    Verdict::Wait(_)
                ));
            }
            admission.enter(Distorted, now);
        }
    }

    #[test]
    fn a_full_store_keeps_room_for_the_other_side_and_then_stalls() {
        let (admission, start, full) = (Admission::default(), Instant::now(), [35, 0]);
        assert_eq!(
            admission.judge(Reference, LIMITS, full, 0, false, start),
            Verdict::Wait(STALL)
        );
        assert_eq!(
            admission.judge(Distorted, LIMITS, [35, 3], 0, false, start),
            Verdict::Admit
        );
        assert_eq!(
            admission.judge(Reference, LIMITS, full, 0, false, start + STALL),
            Verdict::Stalled
        );
    }
}
