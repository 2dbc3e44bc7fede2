//! What caps and metas say about a buffer's pixels.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use gst_video::{VideoColorimetry, VideoCropMeta, VideoFormat, VideoInfo, VideoMeta};
use vk_shaders::frame::{
    Chroma, Colour, Crop, FrameFormat, FrameLayout, PerPlane, PixelFormat, PlaneWindow,
};

use super::caps::{DMA_DRM, LINEAR, parse_drm_format};
use super::colorimetry;
use super::formats::{FORMATS, pixel_format};

/// A sink's caps.
#[derive(Clone)]
pub struct Description {
    info: VideoInfo,
    format: PixelFormat,
    /// Only `DMA_DRM` caps state one.
    modifier: Option<u64>,
    /// As the caps state it, where `info` would fill in defaults that vary with GStreamer's version.
    colorimetry: Option<VideoColorimetry>,
}

/// One buffer, and where its pixels are.
pub struct Picture<'a> {
    pub layout: FrameLayout,
    pub(super) buffer: &'a gst::Buffer,
    pub(super) format: VideoFormat,
    pub(super) modifier: Option<u64>,
    /// For each plane to read, its window and the offset of its row 0 in the whole buffer.
    pub(super) planes: PerPlane<(PlaneWindow, usize)>,
}

impl Description {
    pub fn new(caps: &gst::CapsRef) -> Result<Self> {
        let fields = caps.structure(0).context("the caps are empty")?;
        let (format, modifier) = match fields.get::<&str>("format")? {
            DMA_DRM => parse_drm_format(fields.get("drm-format")?)
                .map(|(format, modifier)| (format, Some(modifier)))?,
            name => (VideoFormat::from_string(name), None),
        };
        ensure!(
            FORMATS.iter().any(|(known, _)| *known == format),
            "{format:?} cannot be scored"
        );
        let (width, height, largest) = (
            fields.get::<i32>("width")?,
            fields.get::<i32>("height")?,
            FrameFormat::MAX_SIDE,
        );
        ensure!(
            width.max(height) as u32 <= largest,
            "a {width}x{height} picture is too large: neither side may exceed {largest}"
        );
        let mut plain = caps.to_owned();
        plain.make_mut().set("format", format.to_str());
        let colorimetry = fields
            .get::<&str>("colorimetry")
            .ok()
            .and_then(|text| text.parse().ok());
        Ok(Self {
            info: VideoInfo::from_caps(&plain)?,
            format: pixel_format(format),
            modifier,
            colorimetry,
        })
    }

    /// How samples become light. Ask only if a feature needs it, since not all caps can be served.
    pub fn colour(&self) -> Result<Colour> {
        Ok(colorimetry::resolve(self.colorimetry, &self.info)?.colour(self.format.depth))
    }

    /// The size of a buffer without padding.
    pub fn frame_bytes(&self) -> u32 {
        self.info.size() as u32
    }

    /// By the frame rate, if there is one.
    pub fn frame_duration(&self) -> Option<u64> {
        let rate = self.info.fps();
        (gst::ClockTime::SECOND.nseconds() * u64::try_from(rate.denom()).ok()?)
            .checked_div(rate.numer().try_into().ok()?)
    }

    pub fn picture<'a>(&self, buffer: &'a gst::Buffer, with_chroma: bool) -> Result<Picture<'a>> {
        let (info, meta) = (&self.info, buffer.meta::<VideoMeta>());
        let (width, height, offsets, strides) = match &meta {
            Some(meta) => (meta.width(), meta.height(), meta.offset(), meta.stride()),
            None => (info.width(), info.height(), info.offset(), info.stride()),
        };
        ensure!(
            offsets.len() >= info.n_planes() as usize,
            "the video meta has too few planes for {:?}",
            info.format()
        );
        let (x, y, crop_width, crop_height) = buffer
            .meta::<VideoCropMeta>()
            .map_or((0, 0, info.width(), info.height()), |crop| crop.rect());
        let layout = FrameLayout {
            format: PixelFormat {
                chroma: if with_chroma {
                    self.format.chroma
                } else {
                    Chroma::None
                },
                ..self.format
            },
            width,
            height,
            crop: Crop {
                x,
                y,
                width: crop_width,
                height: crop_height,
            },
            strides: std::array::from_fn(|plane| strides.get(plane).copied().unwrap_or(0)),
        };
        let planes = layout
            .windows()?
            .into_iter()
            .zip(offsets.iter().copied())
            .collect();
        Ok(Picture {
            layout,
            buffer,
            format: info.format(),
            modifier: self.modifier,
            planes,
        })
    }
}

impl Picture<'_> {
    /// For each plane, the bytes of the buffer to read, if it is linear.
    pub(super) fn byte_ranges(&self) -> Result<PerPlane<Range<usize>>> {
        let size = self.buffer.size() as u64;
        let ranges = self
            .planes
            .iter()
            .map(|(window, offset)| window.bytes(*offset as u64, size));
        ranges
            .map(|bytes| bytes.map(|bytes| bytes.start as usize..bytes.end as usize))
            .collect()
    }

    pub(super) fn check_linear(&self) -> Result<()> {
        check_linear(self.modifier.unwrap_or(LINEAR))
    }
}

pub(super) fn check_linear(modifier: u64) -> Result<()> {
    ensure!(
        modifier == LINEAR,
        "the buffer is tiled (modifier {modifier:#018x}), and the CPU cannot read that"
    );
    Ok(())
}
