//! How long the inputs are, and whether the distorted one falls short.

use vmafcompare::{FrameTimes, PerSide};

use crate::results::Shortfall;

/// Encoders and cutters commonly lose this many frames at an end.
const TOLERATED_FRAMES: u64 = 2;
/// Rates that differ by less than this share are one rate, differently rounded.
const SAME_RATE: f64 = 0.01;

/// What has been read of an input. Times are in nanoseconds.
#[derive(Clone, Copy, Default)]
pub struct Length {
    pub frames: u64,
    /// There are no more.
    pub is_whole: bool,
    start: Option<u64>,
    end: Option<u64>,
    period: Option<u64>,
}

impl Length {
    /// For an input of a constant rate that has this many frames.
    pub fn of(frames: u64, period: Option<u64>) -> Self {
        Self {
            frames,
            is_whole: true,
            start: Some(0),
            end: period.map(|period| period.saturating_mul(frames)),
            period,
        }
    }

    pub fn add(&mut self, times: FrameTimes) {
        self.frames += 1;
        self.start = self.start.or(times.running_time);
        self.end = times
            .running_time
            .map(|time| time.saturating_add(times.duration.unwrap_or(0)));
        self.period = times.period;
    }

    /// Its duration without the skipped frames, and its period.
    fn timing(self, skip: u64) -> Option<(f64, f64)> {
        let period = self.period? as f64;
        Some((
            (self.end? - self.start?) as f64 - skip as f64 * period,
            period,
        ))
    }
}

/// Videos whose rates differ are compared by duration, if their frames are paired by time.
pub fn shortfall(
    lengths: PerSide<Length>,
    skips: PerSide<u64>,
    is_by_time: bool,
) -> Option<Shortfall> {
    let frames = PerSide::from_fn(|side| lengths[side].frames.saturating_sub(skips[side]));
    let timings = PerSide::from_fn(|side| lengths[side].timing(skips[side]));
    let is_short = match timings.reference.zip(timings.distorted) {
        Some(((whole, one), (part, other)))
            if is_by_time && (one / other - 1.0).abs() > SAME_RATE =>
        {
            ((whole - part) / one.max(other)).round() > TOLERATED_FRAMES as f64
        }
        _ => frames.reference > frames.distorted + TOLERATED_FRAMES,
    };
    (is_short && lengths.distorted.is_whole).then_some(Shortfall {
        reference_frames: lengths.reference.frames,
        distorted_frames: lengths.distorted.frames,
        is_reference_counted: lengths.reference.is_whole,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_frames_may_be_missing_at_the_lower_rate() {
        let is_short = |reference: (u64, u64), distorted: (u64, u64), is_by_time| {
            let lengths = PerSide {
                reference,
                distorted,
            };
            let lengths =
                lengths.map(|(frames, rate)| Length::of(frames, Some(1_000_000_000 / rate)));
            shortfall(lengths, PerSide::default(), is_by_time).is_some()
        };
        assert!(!is_short((75, 25), (73, 25), true) && is_short((75, 25), (72, 25), true));
        assert!(!is_short((120, 60), (46, 24), true) && is_short((120, 60), (45, 24), true));
        assert!(!is_short((60, 30), (116, 60), true) && is_short((60, 30), (60, 60), true));
        assert!(is_short((120, 60), (48, 24), false) && !is_short((10, 25), (99, 25), true));
    }
}
