//! What one sink pad knows about its stream, and how it hands a buffer to the run.

use anyhow::Context;
use gst::ClockTime;
use vk_shaders::engine::Side;
use vk_shaders::metrics::Feature;

use super::fault::{Blame, Cause, Fault};
use super::pad_name;
use super::run::{Admitted, Run};
use crate::memory::{Description, Importer};
use crate::pairing::{Rule, Timing};
use crate::report::FrameTimes;

pub struct Sink {
    side: Side,
    pub importer: Importer,
    pub description: Option<Description>,
    /// Absent if the stream is not in time format; its buffers' times then count as they are.
    pub segment: Option<gst::FormattedSegment<ClockTime>>,
}

impl Sink {
    pub fn new(side: Side, importer: Importer) -> Self {
        Self { side, importer, description: None, segment: None }
    }

    /// Queues the buffer for scoring, once there is room. Returns false if the run ended first.
    pub fn offer(&mut self, run: &Run, buffer: &gst::Buffer) -> Result<bool, Fault> {
        let pad = pad_name(self.side);
        let description = self
            .description
            .as_ref()
            .with_context(|| format!("{pad} got a buffer before its caps"))
            .blame(Cause::Format)?;
        let (times, timing) = self.times(buffer, description);
        let timing = match timing {
            None if Rule::from(run.setup.settings.pairing) == Rule::Time => {
                return Err(Fault::new(
                    Cause::Pairing,
                    format!("a buffer on {pad} has no timestamp; set pairing=index"),
                ));
            }
            timing => timing.unwrap_or_default(),
        };
        let picture = description.picture(buffer, run.setup.recipe.needs_chroma()).context(pad).blame(Cause::Format)?;
        let needs_colour = run.setup.recipe.features.iter().any(Feature::needs_colour);
        let colour = needs_colour.then(|| description.colour()).transpose().context(pad).blame(Cause::Format)?;
        let mut frame = match run.admit(self.side, picture.layout.shape(), timing)? {
            Admitted::Frame(frame) => frame,
            Admitted::Surplus => return Ok(true),
            Admitted::Ended => return Ok(false),
        };
        frame.colour = colour.unwrap_or_default();
        let imported = self.importer.import(&picture).context(pad).blame(Cause::Format)?;
        Ok(run.deliver(self.side, imported, frame, times, timing))
    }

    fn times(&self, buffer: &gst::Buffer, description: &Description) -> (FrameTimes, Option<Timing>) {
        let (pts, segment) = (buffer.pts(), self.segment.as_ref());
        let duration = buffer
            .duration()
            .map(ClockTime::nseconds)
            .filter(|&length| length > 0)
            .or_else(|| description.frame_duration());
        // Signed, so that a frame before its segment still finds its partner.
        let running_time = segment.map_or(pts.map(gst::Signed::Positive), |segment| segment.to_running_time_full(pts));
        let times = FrameTimes {
            pts: pts.map(ClockTime::nseconds),
            running_time: running_time.and_then(|time| time.positive()).map(ClockTime::nseconds),
            stream_time: segment.map_or(pts, |segment| segment.to_stream_time(pts)).map(ClockTime::nseconds),
            duration,
            discont: buffer.flags().contains(gst::BufferFlags::DISCONT),
        };
        let speed = segment.map_or(1.0, |segment| segment.rate().abs());
        let timing = running_time
            .and_then(|time| i64::try_from(time).ok())
            .map(|time| Timing { time, duration: duration.map(|length| (length as f64 / speed) as u64) });
        (times, timing)
    }
}
