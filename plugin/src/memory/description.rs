//! What caps and metas say about a buffer's pixels.

use gst_video::{VideoCropMeta, VideoFormat, VideoInfo, VideoMeta};
use vmafcompare::{DisplayInfo, FormatError, Frame, PixelFormat};

use super::buffer::BufferLender;
use super::caps::{DMA_DRM, parse_drm_format};
use super::display::display_info;
use super::error::CapsError;
use super::formats::pixel_format;

/// A sink's caps.
#[derive(Clone)]
pub struct Description {
    info: VideoInfo,
    format: PixelFormat,
    /// Only `DMA_DRM` caps state a modifier.
    modifier: Option<u64>,
    /// It has only what the caps state, where `info` fills in defaults that vary with GStreamer's version.
    display: DisplayInfo,
}

impl Description {
    pub fn new(caps: &gst::CapsRef) -> Result<Self, CapsError> {
        let fields = caps.structure(0).ok_or(CapsError::Empty)?;
        let name = fields.get::<&str>("format")?;
        let (format, modifier) = if name == DMA_DRM {
            let (format, modifier) = parse_drm_format(fields.get("drm-format")?)?;
            (format, Some(modifier))
        } else {
            let refusal = || CapsError::UnsupportedFormat(VideoFormat::from_string(name));
            (pixel_format(name).ok_or_else(refusal)?, None)
        };
        let width = fields.get::<i32>("width")? as u32;
        let height = fields.get::<i32>("height")? as u32;
        let limit = Frame::MAX_SIDE;
        if width.max(height) > limit {
            return Err(FormatError::TooLarge {
                width,
                height,
                limit,
            }
            .into());
        }
        let mut plain = caps.to_owned();
        plain.make_mut().set("format", format.name());
        Ok(Self {
            info: VideoInfo::from_caps(&plain)?,
            format,
            modifier,
            display: display_info(fields),
        })
    }

    /// The size of a buffer without padding.
    pub fn frame_bytes(&self) -> u32 {
        self.info.size() as u32
    }

    /// A frame's length in nanoseconds, if the caps have a frame rate.
    pub fn frame_duration(&self) -> Option<u64> {
        let rate = self.info.fps();
        (gst::ClockTime::SECOND.nseconds() * u64::try_from(rate.denom()).ok()?)
            .checked_div(rate.numer().try_into().ok()?)
    }

    /// The picture in a buffer with these caps. Nothing is mapped or waited for unless it is imported.
    pub fn frame<'a>(&self, buffer: &'a gst::Buffer, sink: &'a gst::Pad) -> Frame<'a> {
        let info = &self.info;
        let meta = buffer.meta::<VideoMeta>();
        let (offsets, strides) = match &meta {
            Some(meta) => (meta.offset(), meta.stride()),
            None => (info.offset(), info.stride()),
        };
        let lender = BufferLender {
            buffer,
            sink,
            offsets: std::array::from_fn(|plane| offsets.get(plane).copied().unwrap_or(0)),
            modifier: self.modifier,
        };
        let mut frame =
            Frame::from_lender(self.format, info.width(), info.height(), strides, lender)
                .display(self.display);
        if let Some(meta) = &meta {
            frame = frame.coded_size(meta.width(), meta.height());
        }
        if let Some(crop) = buffer.meta::<VideoCropMeta>() {
            let (x, y, width, height) = crop.rect();
            frame = frame.crop(x, y, width, height);
        }
        frame
    }
}
