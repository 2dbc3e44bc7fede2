//! How long a live comparison waits: which sources are live, how late they run, and when each was last heard.

use std::time::{Duration, Instant};

use super::Settings;
use crate::{PerSide, Side};

/// A live pair that the device has not got to in this time is skipped.
pub const OVERLOAD: Duration = Duration::from_millis(500);

/// How a track's source runs. The default is a file's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Latency {
    pub(super) is_live: bool,
    delay: Duration,
}

impl Latency {
    /// A live source never waits for the session. Frames come `delay` after their running times.
    pub fn new(is_live: bool, delay: Duration) -> Self {
        Self { is_live, delay }
    }
}

/// A side's latest frame.
#[derive(Clone, Copy)]
pub struct LastFrame {
    pub arrived: Instant,
    pub running_time: Option<u64>,
    pub duration: Duration,
}

/// When a live run gives up on a pair.
#[derive(Clone, Copy)]
pub struct Deadlines {
    /// A pair that has been ready since before this is late.
    pub ready: Option<Instant>,
    /// So is one that has waited for its look-ahead since before this.
    pub look_ahead: Option<Instant>,
}

#[derive(Clone, Copy)]
pub struct Timeouts {
    pub latencies: PerSide<Latency>,
    pub last_frames: PerSide<Option<LastFrame>>,
    /// Time spent paused is nobody's lateness.
    pub playing_since: Option<Instant>,
    /// Nor is time spent compiling kernels.
    pub prepared_at: Option<Instant>,
    longest_wait: Duration,
    offset: i64,
}

impl Timeouts {
    pub fn new(settings: &Settings) -> Self {
        Self {
            latencies: PerSide::default(),
            last_frames: PerSide::default(),
            playing_since: None,
            prepared_at: None,
            longest_wait: settings.longest_wait(),
            offset: settings.offset,
        }
    }

    pub fn any_live(&self) -> bool {
        self.latencies.into_iter().any(|latency| latency.is_live)
    }

    /// Whether silence means anything. Sources that have sent nothing at all may be waiting for a network.
    pub fn follows_clock(&self) -> bool {
        let is_unheard = self.last_frames.into_iter().all(|last| last.is_none());
        self.playing_since.is_some() && (self.any_live() || is_unheard)
    }

    /// How long a frame of `side` waits for its partner. Delay that a source or the user has declared comes on top.
    pub fn partner_timeout(&self, side: Side) -> Duration {
        let offset = match side {
            Side::Reference => self.offset,
            Side::Distorted => -self.offset,
        };
        let ours = self.latencies[side].delay;
        let lag = self.latencies[side.other()].delay.saturating_sub(ours);
        (self.longest_wait + Duration::from_nanos(offset.max(0) as u64)).saturating_add(lag)
    }

    /// What began before the returned time has lasted longer than `limit` while playing.
    pub fn cut_off(&self, limit: Duration, now: Instant) -> Option<Instant> {
        let since = self.playing_since.filter(|_| self.any_live())?;
        now.checked_sub(limit).filter(|&time| since <= time)
    }

    pub fn deadlines(&self, now: Instant) -> Deadlines {
        let is_after_preparing = |time: &Instant| self.prepared_at.is_some_and(|at| at <= *time);
        Deadlines {
            ready: self.cut_off(OVERLOAD, now).filter(is_after_preparing),
            look_ahead: self.cut_off(self.partner_timeout(Side::Distorted).max(OVERLOAD), now),
        }
    }

    /// For how long a live side's next frame has been due. A demuxer that has had no data cannot say that it is live.
    pub fn silence(&self, side: Side, now: Instant) -> Option<Duration> {
        let since = self.playing_since?;
        let due = match self.last_frames[side] {
            None => since.checked_add(self.latencies[side].delay)?,
            Some(last) if self.latencies[side].is_live => last.arrived + last.duration,
            Some(_) => return None,
        };
        now.checked_duration_since(due.max(since))
    }
}
