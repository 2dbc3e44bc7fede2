//! What the element knows of its sources' timing: which are live, how late they run, and when each was last heard.

use std::time::{Duration, Instant};

use gst::prelude::*;
use vmafcompare_core::Side;

use super::lineup::Deadlines;
use crate::element::settings::Settings;

/// A live pair that the device has not got to in this time is skipped.
pub const OVERLOAD: Duration = Duration::from_millis(500);

/// A source's answer to the latency query.
#[derive(Clone, Copy, Default)]
pub struct Latency {
    pub live: bool,
    least: Duration,
}

/// A side's latest frame.
#[derive(Clone, Copy)]
pub struct Heard {
    pub at: Instant,
    pub running_time: Option<u64>,
    pub duration: Duration,
}

#[derive(Clone, Copy, Default)]
pub struct Upstream {
    pub latencies: [Latency; 2],
    pub heard: [Option<Heard>; 2],
    /// Time spent paused is nobody's lateness.
    pub playing_since: Option<Instant>,
    /// Nor is time spent compiling kernels.
    pub rigged_at: Option<Instant>,
}

impl Latency {
    pub fn of(sink: &gst::Pad) -> Option<Self> {
        let mut query = gst::query::Latency::new();
        sink.peer_query(&mut query)
            .then(|| query.result())
            .map(|(live, least, _)| Self {
                live,
                least: least.into(),
            })
    }
}

impl Upstream {
    pub fn is_live(&self, side: Side) -> bool {
        self.latencies[side as usize].live
    }

    pub fn any_live(&self) -> bool {
        Side::BOTH.into_iter().any(|side| self.is_live(side))
    }

    /// Whether silence means anything. Sources that have sent nothing at all may be waiting for a network.
    pub fn follows_clock(&self) -> bool {
        self.playing_since.is_some() && (self.any_live() || self.heard.iter().all(Option::is_none))
    }

    /// How long a frame of `side` waits for its partner. Delay that the pipeline or the user has declared comes on top.
    pub fn timeout(&self, side: Side, settings: &Settings) -> Duration {
        let [ours, theirs] = [side, side.other()].map(|side| self.latencies[side as usize].least);
        let offset = if side == Side::Reference {
            settings.offset
        } else {
            -settings.offset
        };
        settings.longest_wait()
            + Duration::from_nanos(offset.max(0) as u64)
            + theirs.saturating_sub(ours)
    }

    /// What began before the returned time has lasted longer than `limit` while playing.
    pub fn cut_off(&self, limit: Duration, now: Instant) -> Option<Instant> {
        now.checked_sub(limit).filter(|&time| {
            self.any_live() && self.playing_since.is_some_and(|since| since <= time)
        })
    }

    pub fn deadlines(&self, settings: &Settings, now: Instant) -> Deadlines {
        Deadlines {
            ready: self
                .cut_off(OVERLOAD, now)
                .filter(|&time| self.rigged_at.is_some_and(|rigged| rigged <= time)),
            look_ahead: self.cut_off(self.timeout(Side::Distorted, settings).max(OVERLOAD), now),
        }
    }

    /// For how long a live side's next frame has been due. A demuxer that has had no data cannot say that it is live.
    pub fn silence(&self, side: Side, now: Instant) -> Option<Duration> {
        let since = self
            .playing_since
            .filter(|_| self.is_live(side) || self.heard[side as usize].is_none())?;
        let due = self.heard[side as usize]
            .map_or(since + self.latencies[side as usize].least, |heard| {
                heard.at + heard.duration
            });
        now.checked_duration_since(due.max(since))
    }
}
