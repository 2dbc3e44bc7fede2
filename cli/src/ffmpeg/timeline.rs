//! Giving each frame a time that is later than the last one's, whatever the file states. All are in nanoseconds.

use std::collections::VecDeque;

/// FFmpeg's rate for a stream that has none is 25.
const DEFAULT_PERIOD: i64 = 40_000_000;
/// As in FFmpeg, a clock that may jump has done so if it goes forward by more than this, or back by more than that.
const MAX_STEP_FORWARD: i64 = 10_000_000_000;
const MAX_STEP_BACK: i64 = 100_000_000;

/// What the decoder says of a frame.
#[derive(Clone, Copy, Default)]
pub struct Stated {
    pub time: Option<i64>,
    pub duration: Option<i64>,
    /// It is shown before a frame that was decoded earlier.
    pub is_reordered: bool,
}

/// The period of frames that come steadily, and clearly slower than their container's `stated` period. Matroska keeps
/// the old rate of a video whose frames were picked out. `times` are those of the first packets.
pub fn slower_period(mut times: Vec<i64>, stated: u64) -> Option<u64> {
    const MIN_STEPS: usize = 4;
    const CLEARLY: f64 = 1.6;
    // Later frames may fall between the later of these.
    times.sort_unstable();
    times.truncate(times.len() / 2 + 1);
    let steps = Vec::from_iter(times.windows(2).map(|two| two[1].abs_diff(two[0]) as f64));
    let shortest = steps.iter().copied().reduce(f64::min)?;
    let is_steady = steps.len() >= MIN_STEPS && steps.iter().all(|&step| step < CLEARLY * shortest);
    let mean = steps.iter().sum::<f64>() / steps.len() as f64;
    // Times are rounded, and the frames were picked from those of the stated rate.
    let period = (2.0 * mean / stated as f64).round() * stated as f64 / 2.0;
    (is_steady && shortest > CLEARLY * stated as f64).then_some(period as u64)
}

pub struct Timeline {
    period: i64,
    may_jump: bool,
    /// The stated time that counts as 0.
    origin: Option<i64>,
    /// The last frame's time and duration.
    last: Option<(i64, i64)>,
    /// The times of the packets in the decoder, for as long as all packets have come with rising ones.
    packets: Option<VecDeque<i64>>,
    last_packet: i64,
    /// The container gives times of decoding for times of showing, as MXF does for H.264.
    has_decoding_times: bool,
    /// Some frame has got another time than its own.
    pub has_retimed: bool,
}

impl Timeline {
    pub fn new(start: Option<i64>, period: Option<u64>, may_jump: bool) -> Self {
        Self {
            period: period.map_or(DEFAULT_PERIOD, |period| period as i64),
            may_jump,
            origin: start,
            last: None,
            packets: Some(VecDeque::new()),
            last_packet: i64::MIN,
            has_decoding_times: false,
            has_retimed: false,
        }
    }

    /// From a stated time to one from the start.
    pub fn elapsed(&self, stated: i64) -> i64 {
        stated.saturating_sub(self.origin.unwrap_or(stated))
    }

    /// The reverse.
    pub fn stated(&self, elapsed: u64) -> i64 {
        self.origin.unwrap_or(0).saturating_add_unsigned(elapsed)
    }

    pub fn packet(&mut self, time: Option<i64>) {
        match (&mut self.packets, time) {
            (Some(packets), Some(time)) if time > self.last_packet => {
                packets.push_back(time);
                self.last_packet = time;
            }
            _ => self.packets = None,
        }
    }

    /// The next frame's time from the start, and its duration.
    pub fn frame(&mut self, frame: Stated) -> (u64, u64) {
        let stated = self.shown_at(frame);
        let due = self
            .last
            .map_or(0, |(time, duration)| time.saturating_add(duration));
        let time = match (stated, self.last) {
            (None, _) => due,
            (Some(stated), None) => {
                self.origin = Some(self.origin.map_or(stated, |origin| origin.min(stated)));
                self.elapsed(stated)
            }
            (Some(stated), Some((last, _))) => {
                let step = self.elapsed(stated).saturating_sub(last);
                if self.may_jump && !(-MAX_STEP_BACK..=MAX_STEP_FORWARD).contains(&step) {
                    self.origin = Some(stated.saturating_sub(due));
                    self.has_retimed = true;
                    due
                } else if step > 0 {
                    last + step
                } else {
                    due
                }
            }
        };
        self.has_retimed |= frame.time.map(|own| self.elapsed(own)) != Some(time);
        // A variable rate can leave every frame the duration of one tick.
        let duration = frame
            .duration
            .filter(|&duration| duration > self.period / 2);
        let duration = duration.unwrap_or(self.period);
        self.last = Some((time, duration));
        (time as u64, duration as u64)
    }

    fn shown_at(&mut self, frame: Stated) -> Option<i64> {
        let Some(packets) = &mut self.packets else {
            return frame.time;
        };
        self.has_decoding_times |= frame.is_reordered;
        if self.has_decoding_times {
            return packets.pop_front();
        }
        packets.retain(|&packet| frame.time.is_some_and(|shown| packet > shown));
        frame.time
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: i64 = 1_000_000;

    /// In milliseconds, at 25 frames a second.
    fn times(stated: &[Option<i64>], may_jump: bool) -> Vec<u64> {
        let mut timeline = Timeline::new(None, None, may_jump);
        let time = |time: &Option<i64>| {
            let frame = Stated {
                time: time.map(|time| time * MS),
                ..Stated::default()
            };
            timeline.frame(frame).0 / MS as u64
        };
        stated.iter().map(time).collect()
    }

    #[test]
    fn missing_and_repeated_times_are_filled_in_and_gaps_stay() {
        let stated = [Some(500), Some(500), Some(500), Some(620), None, Some(900)];
        assert_eq!(times(&stated, false), [0, 40, 80, 120, 160, 400]);
    }

    #[test]
    fn only_a_clock_that_may_jump_is_spliced() {
        let stated = [1000, 1040, 0, 40, 120, 60_000].map(Some);
        assert_eq!(times(&stated, true), [0, 40, 80, 120, 200, 240]);
        assert_eq!(times(&[0, 60_000].map(Some), false), [0, 60_000]);
    }

    #[test]
    fn times_of_decoding_are_handed_out_in_the_order_of_showing() {
        let mut timeline = Timeline::new(Some(0), None, false);
        for packet in 0..4 {
            timeline.packet(Some(packet * 40 * MS));
        }
        let times =
            [(0, false), (80, true), (120, true), (40, false)].map(|(time, is_reordered)| {
                let frame = Stated {
                    time: Some(time * MS),
                    duration: None,
                    is_reordered,
                };
                timeline.frame(frame).0 / MS as u64
            });
        assert_eq!(times, [0, 40, 80, 120]);
        assert!(timeline.has_retimed);
    }
}
