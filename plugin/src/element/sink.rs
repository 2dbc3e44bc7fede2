//! What one sink pad knows about its stream, and how it hands a buffer to the run.

use std::sync::Arc;

use anyhow::Context;
use gst::ClockTime;
use vk_shaders::VulkanBackend;
use vk_shaders::gpu::Device;
use vmafcompare_core::Side;
use vmafcompare_core::backend::{Backend, BackendError, Imported, Importer};

use super::fault::{Blame, Cause, Fault};
use super::outlet::Claim;
use super::pad_name;
use super::run::{Admitted, Arrival, Format, Pixels, Read, Run};
use super::settings::Settings;
use crate::memory::Description;
use crate::pairing::{Rule, Timing};
use crate::report::FrameTimes;

pub struct Sink {
    side: Side,
    pub importer: Box<dyn Importer>,
    /// The importer's.
    device: Arc<Device>,
    pub caps: Option<Description>,
    /// Absent if the stream is not in time format; its buffers' times then count as they are.
    pub segment: Option<gst::FormattedSegment<ClockTime>>,
    /// The last frame's, which the next one shares if nothing has changed.
    format: Option<Arc<Format>>,
}

fn new_importer(device: &Arc<Device>, settings: &Settings) -> Result<Box<dyn Importer>, Fault> {
    let backend = VulkanBackend {
        device: device.clone(),
    };
    let importer = backend.importer(settings.import.into(), settings.profile);
    importer.map_err(|error| Fault::new(Cause::Device, error.to_string()))
}

impl Sink {
    pub fn new(side: Side, device: &Arc<Device>, settings: &Settings) -> Result<Self, Fault> {
        Ok(Self {
            side,
            importer: new_importer(device, settings)?,
            device: device.clone(),
            caps: None,
            segment: None,
            format: None,
        })
    }

    /// Returns when the producer has all its buffers back, as far as it ever will.
    pub fn drain(&self) {
        if !self.device.is_lost() {
            self.importer.drain();
        }
    }

    /// Queues the buffer for scoring, once there is room. Returns false if the run ended first.
    pub fn offer(
        &mut self,
        run: &Run,
        buffer: &gst::Buffer,
        claim: Option<Claim>,
    ) -> Result<bool, Fault> {
        let (side, pad, recipe) = (self.side, pad_name(self.side), &run.setup.recipe);
        let description = self
            .caps
            .as_ref()
            .with_context(|| format!("{pad} got a buffer before its caps"))
            .blame(Cause::Format)?;
        let input = description.frame(buffer);
        let picture = input
            .picture(recipe.needs().chroma)
            .context(pad)
            .blame(Cause::Format)?;
        let (shape, (times, timing)) = (
            picture.layout.frame_format(),
            self.times(buffer, description),
        );
        let colour = recipe
            .colour_metric()
            .map(|metric| picture.colour(metric))
            .transpose()
            .context(pad)
            .blame(Cause::Format)?;
        let is_live = run.is_live(side);
        // What a device that has hung holds never comes back.
        let importer_is_full = is_live
            && !self.device.is_lost()
            && self.importer.is_full_for(&picture, times.duration);
        let place = match run.admit(
            side,
            shape,
            colour.unwrap_or_default(),
            times.duration,
            importer_is_full,
        )? {
            Admitted::Frame(frame, site) => Some((frame, site)),
            Admitted::Unread => None,
            Admitted::Ignored => return Ok(true),
            Admitted::Ended => return Ok(false),
        };
        if timing.is_none() && run.setup.settings.rule() != Rule::Index {
            return Err(Fault::new(
                Cause::Pairing,
                format!("a buffer on {pad} has no timestamp; set pairing=index"),
            ));
        }
        let mut arrival = Arrival {
            pixels: None,
            times,
            timing: timing.unwrap_or_default(),
            claim,
        };
        let Some((frame, site)) = place else {
            return run.deliver(side, arrival, None);
        };
        let mut import = || {
            if !Arc::ptr_eq(&self.device, &site.device) {
                self.importer = new_importer(&site.device, &run.setup.settings)?;
                self.device = site.device.clone();
            }
            let imported = self.importer.import(&picture, is_live);
            imported.map_err(|error| match error {
                BackendError::HostCopyForbidden(reason) => Fault::new(
                    Cause::Format,
                    format!("{pad}: import=zero-copy forbids a host copy, but {reason}"),
                ),
                BackendError::Device(text) => Fault::new(Cause::Device, format!("{pad}: {text}")),
                other => Fault::new(Cause::Format, format!("{pad}: {other}")),
            })
        };
        let imported = import();
        let Some(Imported {
            source,
            delivery,
            host_copy,
        }) = run.unless_lost(&site, imported)?
        else {
            return run.deliver(side, arrival, None);
        };
        let format = Format {
            shape,
            display: picture.display,
            delivery,
        };
        let format = self
            .format
            .take()
            .filter(|last| **last == format)
            .unwrap_or_else(|| Arc::new(format));
        arrival.pixels = Some(Pixels {
            frame,
            format: self.format.insert(format).clone(),
        });
        run.deliver(
            side,
            arrival,
            Some(Read {
                source: source.into_pixels().expect("the back end is Vulkan's"),
                host_copy,
                site,
            }),
        )
    }

    fn times(
        &self,
        buffer: &gst::Buffer,
        description: &Description,
    ) -> (FrameTimes, Option<Timing>) {
        let (pts, segment) = (buffer.pts(), self.segment.as_ref());
        let duration = buffer
            .duration()
            .map(ClockTime::nseconds)
            .filter(|&length| length > 0)
            .or_else(|| description.frame_duration());
        // Signed, so that a frame before its segment still finds its partner.
        let running_time = segment.map_or(pts.map(gst::Signed::Positive), |segment| {
            segment.to_running_time_full(pts)
        });
        let times = FrameTimes {
            pts: pts.map(ClockTime::nseconds),
            running_time: running_time
                .and_then(|time| time.positive())
                .map(ClockTime::nseconds),
            stream_time: segment
                .map_or(pts, |segment| segment.to_stream_time(pts))
                .map(ClockTime::nseconds),
            duration,
            discont: buffer.flags().contains(gst::BufferFlags::DISCONT),
        };
        let speed = segment.map_or(1.0, |segment| segment.rate().abs());
        let timing = running_time
            .and_then(|time| i64::try_from(time).ok())
            .map(|time| Timing {
                time,
                duration: duration.map(|length| (length as f64 / speed) as u64),
            });
        (times, timing)
    }
}
