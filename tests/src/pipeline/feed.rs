//! Pictures as buffers with times.

use gst::{ClockTime, Structure};

use crate::packing::{Layout, video_info};
use crate::picture::Picture;

pub const FRAME: ClockTime = ClockTime::from_mseconds(40);

/// What one `appsrc` sends.
#[derive(Clone)]
pub struct Feed {
    pub caps: gst::Caps,
    pub buffers: Vec<gst::Buffer>,
}

impl Feed {
    /// Times the buffers at 25 frames a second.
    pub fn new(caps: gst::Caps, buffers: impl IntoIterator<Item = gst::Buffer>) -> Self {
        Self {
            caps,
            buffers: buffers.into_iter().collect(),
        }
        .timed(|index| (Some(FRAME * index), Some(FRAME)))
    }

    pub fn plain(pictures: &[Picture]) -> Self {
        Self::laid_out(pictures, &Layout::plain(pictures[0].geometry))
    }

    pub fn laid_out(pictures: &[Picture], layout: &Layout) -> Self {
        Self::new(
            video_info(pictures[0].geometry).to_caps().unwrap(),
            pictures.iter().map(|picture| layout.buffer(picture)),
        )
    }

    /// `times` gives each buffer's timestamp and duration.
    pub fn timed(
        mut self,
        mut times: impl FnMut(u64) -> (Option<ClockTime>, Option<ClockTime>),
    ) -> Self {
        for (index, buffer) in (0..).zip(&mut self.buffers) {
            let (pts, duration) = times(index);
            let buffer = buffer.make_mut();
            buffer.set_pts(pts);
            buffer.set_duration(duration);
        }
        self
    }

    /// Keeps these frames, with their times.
    pub fn only(mut self, indices: impl IntoIterator<Item = usize>) -> Self {
        self.buffers = indices
            .into_iter()
            .map(|index| self.buffers[index].clone())
            .collect();
        self
    }

    /// Makes every frame later by `delay`.
    pub fn delayed(mut self, delay: ClockTime) -> Self {
        for buffer in &mut self.buffers {
            let pts = buffer.pts().map(|pts| pts + delay);
            buffer.make_mut().set_pts(pts);
        }
        self
    }

    /// Adds these fields, in the syntax of caps, to its caps.
    pub fn tagged(mut self, fields: &str) -> Self {
        let fields: Structure = format!("tags,{fields}").parse().unwrap();
        fields
            .iter()
            .for_each(|(name, value)| self.caps.make_mut().set_value(name, value.clone()));
        self
    }

    pub fn with_rate(mut self, numerator: i32, denominator: i32) -> Self {
        self.caps
            .make_mut()
            .set("framerate", gst::Fraction::new(numerator, denominator));
        self
    }
}

impl From<&[gst::Sample]> for Feed {
    fn from(samples: &[gst::Sample]) -> Self {
        Self {
            caps: samples[0].caps_owned().unwrap(),
            buffers: samples
                .iter()
                .map(|sample| sample.buffer_owned().unwrap())
                .collect(),
        }
    }
}
