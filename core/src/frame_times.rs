//! When a frame is shown.

use std::time::Duration;

use crate::pairing::Timing;

/// When a frame is shown, in nanoseconds, as far as that is known. The default knows nothing.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct FrameTimes {
    /// Its timestamp in its own stream. It is only reported.
    pub pts: Option<u64>,
    /// Its time on the clock that all tracks share. Pairing, windows and alarms go by this.
    pub running_time: Option<u64>,
    /// Its position in the programme. It is only reported.
    pub stream_time: Option<u64>,
    /// How long it is shown. Zero counts as unknown.
    pub duration: Option<u64>,
    /// The time from frame to frame at its stream's stated rate. A reference whose rate is the higher is
    /// [reduced](crate::Matching) to the frames that the distorted stream kept.
    pub period: Option<u64>,
    /// Whether frames were lost before it. It is only reported.
    pub discont: bool,
    paired_at: Option<Timing>,
}

impl FrameTimes {
    /// For a frame that is shown at `time` on every clock, for `duration`.
    pub fn new(time: Duration, duration: Duration) -> Self {
        let time = u64::try_from(time.as_nanos()).ok();
        Self {
            pts: time,
            running_time: time,
            stream_time: time,
            duration: u64::try_from(duration.as_nanos()).ok(),
            ..Self::default()
        }
    }

    /// Pairs the frame by this time and duration instead. A frame may lie before the clock's start,
    /// or be played at another speed.
    pub fn paired_at(self, time: i64, duration: Option<u64>) -> Self {
        Self {
            paired_at: Some(Timing {
                time,
                duration: duration.filter(|&length| length > 0),
            }),
            ..self
        }
    }

    /// The duration, unless it is missing or zero.
    pub fn known_duration(&self) -> Option<u64> {
        self.duration.filter(|&length| length > 0)
    }

    pub(crate) fn timing(&self) -> Option<Timing> {
        self.paired_at.or_else(|| {
            Some(Timing {
                time: self.running_time?.try_into().ok()?,
                duration: self.known_duration(),
            })
        })
    }
}
