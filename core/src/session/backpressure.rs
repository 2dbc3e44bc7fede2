//! How far one track may run ahead of another.
//!
//! A track blocks when it holds its share of the store. It gets more only while the one that it waits for
//! stays silent, as that does behind an encoder that wants its whole look-ahead before it gives a frame.

use std::time::{Duration, Instant};

const GROWTH_FRAMES: usize = 8;
pub const MIN_SILENCE: Duration = Duration::from_millis(100);
const MAX_SILENCE: Duration = Duration::from_secs(2);
pub const STALL: Duration = Duration::from_secs(10);

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Admit,
    /// Ask again when something changes, and after this long at the latest.
    Wait(Duration),
    /// The store is full, and the awaited track has been silent for [`STALL`].
    Stalled,
}

/// Whether a track's thread is at work on a frame, or away for the next.
#[derive(Clone, Copy, Default)]
pub struct Activity {
    /// How many calls of [`Self::enter`] have not been left.
    depth: u32,
    left: Option<Instant>,
    usual_absence: Duration,
}

/// A track's place in the store when it asks for more.
#[derive(Clone, Copy)]
pub struct Demand {
    pub held: usize,
    /// Its share, and the frames that wait only because of the streams' delay.
    pub allowed: usize,
    /// The store has room for another of its frames.
    pub has_room: bool,
}

/// How much one track has been let run ahead.
#[derive(Default)]
pub struct Backpressure {
    /// Since when it has been blocked with nothing but another track to wait for.
    starved_since: Option<Instant>,
    extra_frames: usize,
}

impl Activity {
    /// Calls may nest. Only the outermost reads the clock.
    pub fn enter(&mut self, now: impl FnOnce() -> Instant) {
        if let Some(left) = self.left.filter(|_| self.depth == 0) {
            self.usual_absence = (3 * self.usual_absence + (now() - left)) / 4;
        }
        self.depth += 1;
    }

    pub fn leave(&mut self, now: impl FnOnce() -> Instant) {
        self.depth -= 1;
        if self.depth == 0 {
            self.left = Some(now());
        }
    }
}

impl Backpressure {
    /// `awaited` is asked only if the track must wait. It gives nothing if the wait is no other track's doing.
    pub fn judge(
        &mut self,
        demand: Demand,
        awaited: impl FnOnce() -> Option<Activity>,
        now: Instant,
    ) -> Verdict {
        if demand.has_room && demand.held < demand.allowed + self.extra_frames {
            self.starved_since = None;
            return Verdict::Admit;
        }
        let Some(awaited) = awaited().filter(|activity| activity.depth == 0) else {
            self.starved_since = None;
            return Verdict::Wait(MIN_SILENCE);
        };
        let starved_since = *self.starved_since.get_or_insert(now);
        let silence = now - awaited.left.unwrap_or(starved_since).max(starved_since);
        // A track that is merely slow is not silent.
        let timeout = if demand.has_room {
            (4 * awaited.usual_absence).clamp(MIN_SILENCE, MAX_SILENCE)
        } else {
            STALL
        };
        if silence < timeout {
            return Verdict::Wait(timeout - silence);
        }
        if !demand.has_room {
            return Verdict::Stalled;
        }
        log::debug!("after {silence:?} of silence, a track may hold {GROWTH_FRAMES} more frames");
        self.extra_frames += GROWTH_FRAMES;
        self.starved_since = None;
        Verdict::Admit
    }
}

#[cfg(test)]
mod tests {
    use super::super::limits::Limits;
    use super::*;
    use crate::{Track, Tracks};

    /// The reference's share is 9 frames.
    fn holding(held: usize) -> Demand {
        Demand {
            held,
            allowed: 9,
            has_room: true,
        }
    }

    #[test]
    fn the_side_ahead_gets_more_only_after_silence() {
        let mut reference = Backpressure::default();
        let mut judge =
            |held, now| reference.judge(holding(held), || Some(Activity::default()), now);
        let start = Instant::now();
        assert_eq!(judge(8, start), Verdict::Admit);
        assert_eq!(judge(9, start), Verdict::Wait(MIN_SILENCE));
        let later = start + MIN_SILENCE;
        assert_eq!(judge(9, later), Verdict::Admit);
        assert_eq!(judge(16, later), Verdict::Admit);
        assert_ne!(judge(17, later), Verdict::Admit);
    }

    #[test]
    fn a_paused_or_slow_side_is_not_silent() {
        let mut reference = Backpressure::default();
        let mut waits = |distorted, now| {
            let verdict = reference.judge(holding(9), || Some(distorted), now);
            matches!(verdict, Verdict::Wait(_))
        };
        let mut distorted = Activity::default();
        let mut now = Instant::now();
        distorted.enter(|| now);
        for _ in 0..3 {
            now += STALL;
            assert!(waits(distorted, now));
        }
        for frame in 0..10 {
            distorted.leave(|| now);
            assert!(waits(distorted, now));
            now += 3 * MIN_SILENCE;
            if frame > 1 {
                assert!(waits(distorted, now));
            }
            distorted.enter(|| now);
        }
    }

    #[test]
    fn a_full_store_keeps_room_for_the_other_side_and_then_stalls() {
        let tracks = Tracks {
            has_reference: true,
            distorted: 1,
        };
        let mut limits = Limits::new(tracks, false, 0);
        limits.make_room_for(1, 39).unwrap();
        let held = |track| if track == Track::Reference { 35 } else { 3 };
        assert!(limits.has_room(Track::Distorted(0), held));
        let full = Demand {
            has_room: limits.has_room(Track::Reference, held),
            ..holding(35)
        };
        let mut reference = Backpressure::default();
        let mut judge = |now| reference.judge(full, || Some(Activity::default()), now);
        let start = Instant::now();
        assert_eq!(judge(start), Verdict::Wait(STALL));
        assert_eq!(judge(start + STALL), Verdict::Stalled);
    }
}
