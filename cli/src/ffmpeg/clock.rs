//! From a track's ticks to the times that its frames are scored at.

use std::borrow::Borrow;
use std::time::Duration;

use ffmpeg_next::{Packet, Rational, Rescale, Rounding};
use vmafcompare::FrameTimes;

use super::demuxer::Demuxer;
use super::timeline::{Stated, Timeline, slower_period};

const NANOSECONDS: Rational = Rational(1, 1_000_000_000);
/// The stated rate is held to the times of this many packets, or of as many as fill this many bytes.
const SAMPLE_PACKETS: usize = 16;
const SAMPLE_BYTES: usize = 32 << 20;

pub struct Clock {
    time_base: Rational,
    /// The nanoseconds from frame to frame.
    pub period: Option<u64>,
    pub timeline: Timeline,
}

/// A track's first packets, which tell its true rate.
pub fn rate_sample<P: Borrow<Packet>>(mut packets: impl Iterator<Item = P>) -> Vec<P> {
    let mut sample = Vec::new();
    let mut bytes = 0;
    while sample.len() < SAMPLE_PACKETS
        && bytes < SAMPLE_BYTES
        && let Some(packet) = packets.next()
    {
        bytes += packet.borrow().size();
        sample.push(packet);
    }
    sample
}

impl Clock {
    pub fn new(demuxer: &Demuxer) -> Self {
        let period = demuxer.period();
        Self {
            time_base: demuxer.stream().time_base(),
            period,
            timeline: Timeline::new(demuxer.start_time(), period, demuxer.may_jump()),
        }
    }

    /// Holds the stated rate to the times of a [`rate_sample`].
    pub fn check_period(&mut self, sample: &[impl Borrow<Packet>]) {
        let times = sample
            .iter()
            .map(|packet| Some(self.nanoseconds(packet.borrow().pts()?)));
        let found = times.collect::<Option<_>>().zip(self.period);
        self.period = found
            .and_then(|(times, stated)| slower_period(times, stated))
            .or(self.period);
    }

    pub fn nanoseconds(&self, ticks: i64) -> i64 {
        ticks.rescale_with(self.time_base, NANOSECONDS, Rounding::Down)
    }

    pub fn ticks(&self, nanoseconds: i64) -> i64 {
        nanoseconds.rescale_with(NANOSECONDS, self.time_base, Rounding::Up)
    }

    /// The times of the next frame, from those that it states in ticks.
    pub fn frame(&mut self, time: Option<i64>, duration: i64, is_reordered: bool) -> FrameTimes {
        let (time, duration) = self.timeline.frame(Stated {
            time: time.map(|ticks| self.nanoseconds(ticks)),
            duration: Some(self.nanoseconds(duration)),
            is_reordered,
        });
        let mut times = FrameTimes::new(Duration::from_nanos(time), Duration::from_nanos(duration));
        times.period = self.period;
        times
    }
}
