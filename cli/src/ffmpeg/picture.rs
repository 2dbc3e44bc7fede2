//! From a decoder's frame to a picture that can be scored.

use std::sync::Arc;

use anyhow::{Context, Result};
use ffmpeg_next::{ffi, frame};
use vmafcompare::ColourRange;

use super::convert::{YuvCoding, convert, nearest_format};
use super::formats;
use super::hardware::DeviceFrames;
use super::tags::TrackTags;
use crate::picture::{HostMemory, HostPlane, Memory, Picture};

/// Any matrix serves where both sides of a conversion have the same.
const SAME_MATRIX: i32 = 1;

pub struct PictureMaker {
    tags: TrackTags,
    device_frames: DeviceFrames,
    /// The first conversion that changed samples, as the end of a sentence.
    pub conversion: Option<String>,
}

impl PictureMaker {
    pub fn new(tags: TrackTags) -> Self {
        Self {
            tags,
            device_frames: DeviceFrames::default(),
            conversion: None,
        }
    }

    pub fn picture(&mut self, mut frame: frame::Video) -> Result<Picture> {
        let crop = self.tags.crop(&frame)?;
        let display = self.tags.display(&frame)?;
        let size = [frame.width(), frame.height()];
        let (format, memory) = if let Some(on_device) = self.device_frames.take(&mut frame)? {
            on_device
        } else {
            if formats::ours(frame.format()).is_none() {
                frame = self.converted(&frame, display.range == Some(ColourRange::Full))?;
            }
            let format = formats::ours(frame.format()).context("its format cannot be scored")?;
            (format, Memory::Host(Arc::new(HostFrame(frame))))
        };
        Ok(Picture {
            format,
            size,
            crop,
            display,
            memory,
        })
    }

    fn converted(&mut self, frame: &frame::Video, is_full_range: bool) -> Result<frame::Video> {
        let format = nearest_format(frame.format())?;
        let [from, to] = [frame.format(), format].map(formats::name);
        if from.strip_suffix("be") != to.strip_suffix("le") || !from.ends_with("be") {
            self.conversion
                .get_or_insert_with(|| format!("was converted from {from} to {to}"));
        }
        let coding = YuvCoding {
            matrix: SAME_MATRIX,
            is_full_range,
        };
        convert(frame, format, [frame.width(), frame.height()], coding)
    }
}

struct HostFrame(frame::Video);

impl HostMemory for HostFrame {
    fn plane(&self, index: usize) -> HostPlane<'_> {
        // SAFETY: the buffer is the one that holds the plane, and it lives and stays unchanged while the frame does.
        unsafe {
            let frame = self.0.as_ptr();
            let Some(buffer) =
                ffi::av_frame_get_plane_buffer(frame.cast_mut(), index as i32).as_ref()
            else {
                return HostPlane::default();
            };
            HostPlane {
                bytes: std::slice::from_raw_parts(buffer.data, buffer.size),
                offset: (*frame).data[index].offset_from_unsigned(buffer.data),
                stride: (*frame).linesize[index],
            }
        }
    }
}
