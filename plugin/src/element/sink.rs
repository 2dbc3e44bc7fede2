//! What one sink pad knows about its stream, and how it hands a buffer to a session.

use gst::ClockTime;
use vmafcompare::{FrameShare, FrameTimes, Orientation, Pushed, Session, Track};

use crate::memory::Description;

pub struct Sink {
    /// What the caps say, or why pictures like theirs cannot be read.
    pub description: Result<Description, String>,
    /// Absent if the stream is not in time format. Its buffers' times then count as they are.
    pub segment: Option<gst::FormattedSegment<ClockTime>>,
    pub orientation: TaggedOrientation,
}

/// What the `image-orientation` tags have said. That of the stream outranks that of the whole file.
#[derive(Default)]
pub struct TaggedOrientation {
    pub stream: Option<Orientation>,
    pub global: Option<Orientation>,
}

impl Default for Sink {
    fn default() -> Self {
        Self {
            description: Err("it got a buffer before its caps".into()),
            segment: None,
            orientation: TaggedOrientation::default(),
        }
    }
}

impl Sink {
    /// An error has ended the session, which reports it.
    pub fn push(
        &self,
        session: &Session,
        track: Track,
        pad: &gst::Pad,
        buffer: &gst::Buffer,
        share: Option<&FrameShare>,
    ) -> Pushed {
        let times = self.times(buffer);
        let pushed = match &self.description {
            Ok(description) => {
                let orientation = self.orientation.stream.or(self.orientation.global);
                let mut frame = description
                    .frame(buffer, pad)
                    .orientation(orientation.unwrap_or_default());
                if let Some(share) = share {
                    frame = frame.shared(share);
                }
                session.push(track, &frame, times)
            }
            Err(cause) => session.push_unreadable(track, cause, times),
        };
        pushed.unwrap_or(Pushed::Ended)
    }

    fn times(&self, buffer: &gst::Buffer) -> FrameTimes {
        let period = self
            .description
            .as_ref()
            .ok()
            .and_then(Description::frame_duration);
        let pts = buffer.pts();
        let segment = self.segment.as_ref();
        let duration = buffer
            .duration()
            .map(ClockTime::nseconds)
            .filter(|&length| length > 0)
            .or(period);
        // It is signed, so that a frame before its segment still finds its partner.
        let running_time = segment.map_or(pts.map(gst::Signed::Positive), |segment| {
            segment.to_running_time_full(pts)
        });
        let stream_time = segment.map_or(pts, |segment| segment.to_stream_time(pts));

        let mut times = FrameTimes::default();
        times.pts = pts.map(ClockTime::nseconds);
        times.running_time = running_time.and_then(|time| Some(time.positive()?.nseconds()));
        times.stream_time = stream_time.map(ClockTime::nseconds);
        times.duration = duration;
        times.discont = buffer.flags().contains(gst::BufferFlags::DISCONT);
        let speed = segment.map_or(1.0, |segment| segment.rate().abs());
        let at_speed = |length: u64| (length as f64 / speed) as u64;
        times.period = period.map(at_speed);
        let Some(time) = running_time.and_then(|time| i64::try_from(time).ok()) else {
            return times;
        };
        times.paired_at(time, duration.map(at_speed))
    }
}
