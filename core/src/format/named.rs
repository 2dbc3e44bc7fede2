//! The pixel formats that frames may have, and what other interfaces call them.

use std::fmt;

use super::encoding::ColourModel;
use super::layout::{Component, Packing, PerPlane, PixelFormat};
use super::planes::Chroma;

/// How a frame's samples are arranged. Samples of more than 8 bits are little-endian 16-bit words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NamedFormat {
    /// 8-bit 4:2:0 in three planes: FFmpeg's `yuv420p`.
    I420,
    /// 8-bit 4:2:0, with Cb and Cr interleaved in the second plane.
    Nv12,
    /// Like `I420`, with the Cr plane before the Cb plane.
    Yv12,
    /// Like `Nv12`, with Cr before Cb.
    Nv21,
    /// 8-bit 4:2:2 in three planes: `yuv422p`.
    I422,
    /// 8-bit 4:2:2, with Cb and Cr interleaved in the second plane.
    Nv16,
    /// 8-bit 4:2:2 in one plane, as Y, Cb, Y, Cr.
    Yuy2,
    /// 8-bit 4:2:2 in one plane, as Cb, Y, Cr, Y.
    Uyvy,
    /// 8-bit 4:4:4 in three planes: `yuv444p`.
    I444,
    /// 10-bit 4:2:0 in three planes: `yuv420p10le`.
    I420P10,
    /// Like `Nv12`, with 10 bits at the top of each word.
    P010,
    /// 10-bit 4:2:2 in three planes: `yuv422p10le`.
    I422P10,
    /// 10-bit 4:2:2 in one plane, with three samples in each 32-bit word.
    V210,
    /// 10-bit 4:4:4 in three planes: `yuv444p10le`.
    I444P10,
    /// 12-bit 4:2:0 in three planes: `yuv420p12le`.
    I420P12,
    /// Like `Nv12`, with 12 bits at the top of each word.
    P012,
    /// 12-bit 4:2:2 in three planes: `yuv422p12le`.
    I422P12,
    /// 12-bit 4:4:4 in three planes: `yuv444p12le`.
    I444P12,
    /// Like `Nv12`, with 16 bits.
    P016,
    /// 16-bit 4:4:4 in three planes: `yuv444p16le`.
    I444P16,
    /// 8-bit luma alone.
    Gray8,
    /// 16-bit 4:2:2 in one plane, as Cb, Y, Cr, Y.
    V216,
    /// 16-bit 4:2:0 in three planes: `yuv420p16le`.
    I420P16,
    /// 16-bit 4:2:2 in three planes: `yuv422p16le`.
    I422P16,
    /// 10-bit luma alone.
    Gray10,
    /// 12-bit luma alone.
    Gray12,
    /// 16-bit luma alone.
    Gray16,
    /// 8-bit red, green and blue in one plane: `rgb24`.
    Rgb,
    /// Like `Rgb`, with blue first.
    Bgr,
    /// Like `Rgb`, with a fourth byte. Alpha is never scored.
    Rgba,
    /// Like `Bgr`, with alpha last.
    Bgra,
    /// Like `Rgb`, with alpha first.
    Argb,
    /// Like `Bgr`, with alpha first.
    Abgr,
    /// Like `Rgba`, with padding for alpha.
    Rgbx,
    /// Like `Bgra`, with padding for alpha.
    Bgrx,
    /// Like `Argb`, with padding for alpha.
    Xrgb,
    /// Like `Abgr`, with padding for alpha.
    Xbgr,
    /// Like `Rgb`, with 16 bits: `rgb48le`.
    Rgb48,
    /// Like `Rgba`, with 16 bits: `rgba64le`.
    Rgba64,
    /// Like `Bgra`, with 16 bits.
    Bgra64,
    /// Like `Argb`, with 16 bits.
    Argb64,
    /// Like `Abgr`, with 16 bits.
    Abgr64,
    /// 8-bit green, blue and red in three planes: `gbrp`.
    Gbr,
    /// Like `Gbr`, with 10 bits.
    GbrP10,
    /// Like `Gbr`, with 12 bits.
    GbrP12,
    /// Like `Gbr`, with 16 bits.
    GbrP16,
    /// Like `Yuy2`, with Cr before Cb.
    Yvyu,
    /// Like `Uyvy`, with Cr before Cb.
    Vyuy,
    /// Like `Nv16`, with Cr before Cb.
    Nv61,
    /// 8-bit 4:4:4, with Cb and Cr interleaved in the second plane.
    Nv24,
    /// 8-bit 4:4:4 in one plane, as Cr, Cb, Y and alpha.
    Vuya,
    /// 8-bit 4:4:4 in one plane, as alpha, Y, Cb and Cr.
    Ayuv,
    /// Like `Yuy2`, with 10 bits at the top of each word.
    Y210,
    /// Like `Yuy2`, with 12 bits at the top of each word.
    Y212,
    /// Like `Yuy2`, with 16 bits.
    Y216,
    /// 10-bit 4:4:4 in one plane, with Cb, Y and Cr from the bottom of each 32-bit word.
    Y410,
    /// 4:4:4 in one plane, as Cb, Y, Cr and alpha, with 12 bits at the top of each word.
    Y412,
    /// Like `Y412`, with 16 bits.
    Y416,
    /// 8-bit red, green and blue in three planes.
    Rgbp,
    /// Like `Rgbp`, with blue first.
    Bgrp,
    /// 10-bit red, green and blue, from the bottom of each 32-bit word.
    Rgb10a2,
    /// Like `Rgb10a2`, with blue first.
    Bgr10a2,
}

/// For Y, Cb and Cr: the plane, the first sample in a row, and the step to the next.
type Arrangement = [(usize, u32, u32); 3];

const PLANAR: Arrangement = [(0, 0, 1), (1, 0, 1), (2, 0, 1)];
const PLANAR_CR_FIRST: Arrangement = [(0, 0, 1), (2, 0, 1), (1, 0, 1)];
const SEMI_PLANAR: Arrangement = [(0, 0, 1), (1, 0, 2), (1, 1, 2)];
const SEMI_PLANAR_CR_FIRST: Arrangement = [(0, 0, 1), (1, 1, 2), (1, 0, 2)];
const YUYV: Arrangement = [(0, 0, 2), (0, 1, 4), (0, 3, 4)];
const UYVY: Arrangement = [(0, 1, 2), (0, 0, 4), (0, 2, 4)];
const YVYU: Arrangement = [(0, 0, 2), (0, 3, 4), (0, 1, 4)];
const VYUY: Arrangement = [(0, 1, 2), (0, 2, 4), (0, 0, 4)];
const LUMA: Arrangement = [(0, 0, 1), (0, 0, 0), (0, 0, 0)];

/// Components in one plane, whose pixels have their samples in this order.
fn interleaved(components: &[u8; 3], order: &[u8]) -> Arrangement {
    components.map(|letter| {
        let before = order.iter().take_while(|&&other| other != letter);
        (0, before.count() as u32, order.len() as u32)
    })
}

/// A row of v210 is made of whole blocks.
const V210_BLOCK_PIXELS: u64 = 48;
const V210_BLOCK_BYTES: u64 = 128;

impl NamedFormat {
    /// Every format, the most common first.
    pub const ALL: &[Self] = &[
        Self::I420,
        Self::Nv12,
        Self::Yv12,
        Self::Nv21,
        Self::I422,
        Self::Nv16,
        Self::Yuy2,
        Self::Uyvy,
        Self::I444,
        Self::I420P10,
        Self::P010,
        Self::I422P10,
        Self::V210,
        Self::I444P10,
        Self::I420P12,
        Self::P012,
        Self::I422P12,
        Self::I444P12,
        Self::P016,
        Self::I444P16,
        Self::Gray8,
        Self::V216,
        Self::I420P16,
        Self::I422P16,
        Self::Gray10,
        Self::Gray12,
        Self::Gray16,
        Self::Rgb,
        Self::Bgr,
        Self::Rgba,
        Self::Bgra,
        Self::Argb,
        Self::Abgr,
        Self::Rgbx,
        Self::Bgrx,
        Self::Xrgb,
        Self::Xbgr,
        Self::Rgb48,
        Self::Rgba64,
        Self::Bgra64,
        Self::Argb64,
        Self::Abgr64,
        Self::Gbr,
        Self::GbrP10,
        Self::GbrP12,
        Self::GbrP16,
        Self::Yvyu,
        Self::Vyuy,
        Self::Nv61,
        Self::Nv24,
        Self::Vuya,
        Self::Ayuv,
        Self::Y210,
        Self::Y212,
        Self::Y216,
        Self::Y410,
        Self::Y412,
        Self::Y416,
        Self::Rgbp,
        Self::Bgrp,
        Self::Rgb10a2,
        Self::Bgr10a2,
    ];

    /// What GStreamer calls the format, or a name in its manner if it lacks the format.
    pub fn name(self) -> &'static str {
        match self {
            Self::I420 => "I420",
            Self::Nv12 => "NV12",
            Self::Yv12 => "YV12",
            Self::Nv21 => "NV21",
            Self::I422 => "Y42B",
            Self::Nv16 => "NV16",
            Self::Yuy2 => "YUY2",
            Self::Uyvy => "UYVY",
            Self::I444 => "Y444",
            Self::I420P10 => "I420_10LE",
            Self::P010 => "P010_10LE",
            Self::I422P10 => "I422_10LE",
            Self::V210 => "v210",
            Self::I444P10 => "Y444_10LE",
            Self::I420P12 => "I420_12LE",
            Self::P012 => "P012_LE",
            Self::I422P12 => "I422_12LE",
            Self::I444P12 => "Y444_12LE",
            Self::P016 => "P016_LE",
            Self::I444P16 => "Y444_16LE",
            Self::Gray8 => "GRAY8",
            Self::V216 => "v216",
            Self::I420P16 => "I420_16LE",
            Self::I422P16 => "I422_16LE",
            Self::Gray10 => "GRAY10_LE",
            Self::Gray12 => "GRAY12_LE",
            Self::Gray16 => "GRAY16_LE",
            Self::Rgb => "RGB",
            Self::Bgr => "BGR",
            Self::Rgba => "RGBA",
            Self::Bgra => "BGRA",
            Self::Argb => "ARGB",
            Self::Abgr => "ABGR",
            Self::Rgbx => "RGBx",
            Self::Bgrx => "BGRx",
            Self::Xrgb => "xRGB",
            Self::Xbgr => "xBGR",
            Self::Rgb48 => "RGB48_LE",
            Self::Rgba64 => "RGBA64_LE",
            Self::Bgra64 => "BGRA64_LE",
            Self::Argb64 => "ARGB64_LE",
            Self::Abgr64 => "ABGR64_LE",
            Self::Gbr => "GBR",
            Self::GbrP10 => "GBR_10LE",
            Self::GbrP12 => "GBR_12LE",
            Self::GbrP16 => "GBR_16LE",
            Self::Yvyu => "YVYU",
            Self::Vyuy => "VYUY",
            Self::Nv61 => "NV61",
            Self::Nv24 => "NV24",
            Self::Vuya => "VUYA",
            Self::Ayuv => "AYUV",
            Self::Y210 => "Y210",
            Self::Y212 => "Y212_LE",
            Self::Y216 => "Y216_LE",
            Self::Y410 => "Y410",
            Self::Y412 => "Y412_LE",
            Self::Y416 => "Y416_LE",
            Self::Rgbp => "RGBP",
            Self::Bgrp => "BGRP",
            Self::Rgb10a2 => "RGB10A2_LE",
            Self::Bgr10a2 => "BGR10A2_LE",
        }
    }

    /// The format's code in Linux's `drm_fourcc.h`, if it has one.
    pub fn drm_fourcc(self) -> Option<u32> {
        let name = match self {
            Self::I420 => b"YU12",
            Self::Nv12 => b"NV12",
            Self::Yv12 => b"YV12",
            Self::Nv21 => b"NV21",
            Self::I422 => b"YU16",
            Self::Nv16 => b"NV16",
            Self::Yuy2 => b"YUYV",
            Self::Uyvy => b"UYVY",
            Self::I444 => b"YU24",
            Self::P010 => b"P010",
            Self::P012 => b"P012",
            Self::P016 => b"P016",
            Self::Gray8 => b"R8  ",
            Self::Gray16 => b"R16 ",
            Self::Rgb => b"BG24",
            Self::Bgr => b"RG24",
            Self::Rgba => b"AB24",
            Self::Bgra => b"AR24",
            Self::Argb => b"BA24",
            Self::Abgr => b"RA24",
            Self::Rgbx => b"XB24",
            Self::Bgrx => b"XR24",
            Self::Xrgb => b"BX24",
            Self::Xbgr => b"RX24",
            Self::Yvyu => b"YVYU",
            Self::Vyuy => b"VYUY",
            Self::Nv61 => b"NV61",
            Self::Nv24 => b"NV24",
            Self::Vuya => b"AYUV",
            Self::Y210 => b"Y210",
            Self::Y212 => b"Y212",
            Self::Y216 => b"Y216",
            Self::Y410 => b"Y410",
            Self::Y412 => b"Y412",
            Self::Y416 => b"Y416",
            Self::Rgb10a2 => b"AB30",
            Self::Bgr10a2 => b"AR30",
            _ => return None,
        };
        Some(u32::from_le_bytes(*name))
    }

    /// The format's code in libva, if it has one. Packed RGB has none here, since drivers disagree about its order.
    pub fn va_fourcc(self) -> Option<u32> {
        let name = match self {
            Self::I420 => b"I420",
            Self::Nv12 => b"NV12",
            Self::Yv12 => b"YV12",
            Self::Nv21 => b"NV21",
            Self::I422 => b"422H",
            Self::Yuy2 => b"YUY2",
            Self::Uyvy => b"UYVY",
            Self::I444 => b"444P",
            Self::P010 => b"P010",
            Self::P012 => b"P012",
            Self::P016 => b"P016",
            Self::Gray8 => b"Y800",
            Self::Vuya => b"AYUV",
            Self::Y210 => b"Y210",
            Self::Y212 => b"Y212",
            Self::Y216 => b"Y216",
            Self::Y410 => b"Y410",
            Self::Y412 => b"Y412",
            Self::Y416 => b"Y416",
            Self::Rgbp => b"RGBP",
            _ => return None,
        };
        Some(u32::from_le_bytes(*name))
    }

    /// Luma alone, or Y, Cb and Cr in a plane each. There are such formats at 8, 10, 12 and 16 bits.
    #[doc(hidden)]
    pub fn planar(chroma: Chroma, depth: u32) -> Option<Self> {
        use NamedFormat::*;
        let by_depth = match chroma {
            Chroma::None => [Gray8, Gray10, Gray12, Gray16],
            Chroma::Yuv420 => [I420, I420P10, I420P12, I420P16],
            Chroma::Yuv422 => [I422, I422P10, I422P12, I422P16],
            Chroma::Yuv444 => [I444, I444P10, I444P12, I444P16],
        };
        let has_depth = |&format: &Self| PixelFormat::from(format).depth == depth;
        by_depth.into_iter().find(has_depth)
    }

    /// What its components are.
    #[doc(hidden)]
    pub fn model(self) -> ColourModel {
        use NamedFormat::*;
        match self {
            Gray8 | Gray10 | Gray12 | Gray16 => ColourModel::Grey,
            Rgb | Bgr | Rgba | Bgra | Argb | Abgr | Rgbx | Bgrx | Xrgb | Xbgr => ColourModel::Rgb,
            Rgb48 | Rgba64 | Bgra64 | Argb64 | Abgr64 => ColourModel::Rgb,
            Gbr | GbrP10 | GbrP12 | GbrP16 => ColourModel::Rgb,
            Rgbp | Bgrp | Rgb10a2 | Bgr10a2 => ColourModel::Rgb,
            _ => ColourModel::Yuv,
        }
    }

    /// How many planes a frame has.
    pub fn plane_count(self) -> usize {
        PixelFormat::from(self).plane_count()
    }
}

impl fmt::Display for NamedFormat {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl From<NamedFormat> for PixelFormat {
    fn from(format: NamedFormat) -> Self {
        use Chroma::{Yuv420, Yuv422, Yuv444};
        use NamedFormat::*;
        let (depth, chroma, arrangement) = match format {
            I420 => (8, Yuv420, PLANAR),
            Nv12 => (8, Yuv420, SEMI_PLANAR),
            Yv12 => (8, Yuv420, PLANAR_CR_FIRST),
            Nv21 => (8, Yuv420, SEMI_PLANAR_CR_FIRST),
            I422 => (8, Yuv422, PLANAR),
            Nv16 => (8, Yuv422, SEMI_PLANAR),
            Yuy2 => (8, Yuv422, YUYV),
            Uyvy => (8, Yuv422, UYVY),
            I444 => (8, Yuv444, PLANAR),
            I420P10 => (10, Yuv420, PLANAR),
            P010 => (10, Yuv420, SEMI_PLANAR),
            I422P10 => (10, Yuv422, PLANAR),
            V210 => (10, Yuv422, UYVY),
            I444P10 => (10, Yuv444, PLANAR),
            I420P12 => (12, Yuv420, PLANAR),
            P012 => (12, Yuv420, SEMI_PLANAR),
            I422P12 => (12, Yuv422, PLANAR),
            I444P12 => (12, Yuv444, PLANAR),
            P016 => (16, Yuv420, SEMI_PLANAR),
            I444P16 => (16, Yuv444, PLANAR),
            Gray8 => (8, Chroma::None, LUMA),
            V216 => (16, Yuv422, UYVY),
            I420P16 => (16, Yuv420, PLANAR),
            I422P16 => (16, Yuv422, PLANAR),
            Gray10 => (10, Chroma::None, LUMA),
            Gray12 => (12, Chroma::None, LUMA),
            Gray16 => (16, Chroma::None, LUMA),
            Rgb => (8, Yuv444, interleaved(b"GBR", b"RGB")),
            Bgr => (8, Yuv444, interleaved(b"GBR", b"BGR")),
            Rgb48 => (16, Yuv444, interleaved(b"GBR", b"RGB")),
            Rgba64 => (16, Yuv444, interleaved(b"GBR", b"RGBA")),
            Bgra64 => (16, Yuv444, interleaved(b"GBR", b"BGRA")),
            Argb64 => (16, Yuv444, interleaved(b"GBR", b"ARGB")),
            Abgr64 => (16, Yuv444, interleaved(b"GBR", b"ABGR")),
            Gbr => (8, Yuv444, PLANAR),
            GbrP10 => (10, Yuv444, PLANAR),
            GbrP12 => (12, Yuv444, PLANAR),
            GbrP16 => (16, Yuv444, PLANAR),
            Rgba | Rgbx => (8, Yuv444, interleaved(b"GBR", b"RGBA")),
            Bgra | Bgrx => (8, Yuv444, interleaved(b"GBR", b"BGRA")),
            Argb | Xrgb => (8, Yuv444, interleaved(b"GBR", b"ARGB")),
            Abgr | Xbgr => (8, Yuv444, interleaved(b"GBR", b"ABGR")),
            Yvyu => (8, Yuv422, YVYU),
            Vyuy => (8, Yuv422, VYUY),
            Nv61 => (8, Yuv422, SEMI_PLANAR_CR_FIRST),
            Nv24 => (8, Yuv444, SEMI_PLANAR),
            Vuya => (8, Yuv444, interleaved(b"YUV", b"VUYA")),
            Ayuv => (8, Yuv444, interleaved(b"YUV", b"AYUV")),
            Y210 => (10, Yuv422, YUYV),
            Y212 => (12, Yuv422, YUYV),
            Y216 => (16, Yuv422, YUYV),
            Y410 => (10, Yuv444, interleaved(b"YUV", b"UYV")),
            Y412 => (12, Yuv444, interleaved(b"YUV", b"UYVA")),
            Y416 => (16, Yuv444, interleaved(b"YUV", b"UYVA")),
            Rgbp => (8, Yuv444, [(1, 0, 1), (2, 0, 1), (0, 0, 1)]),
            Bgrp => (8, Yuv444, [(1, 0, 1), (0, 0, 1), (2, 0, 1)]),
            Rgb10a2 => (10, Yuv444, interleaved(b"GBR", b"RGB")),
            Bgr10a2 => (10, Yuv444, interleaved(b"GBR", b"BGR")),
        };
        let packing = match format {
            V210 | Y410 | Rgb10a2 | Bgr10a2 => Packing::Triples,
            P010 | P012 | Y210 | Y212 | Y412 => Packing::Plain {
                low_padding: 16 - depth,
            },
            _ => Packing::Plain { low_padding: 0 },
        };
        Self {
            depth,
            chroma,
            packing,
            components: arrangement.map(|(plane, first, step)| Component { plane, first, step }),
        }
    }
}

impl PixelFormat {
    /// The bytes of a row and the number of rows in each plane of a frame without padding.
    pub fn packed_planes(&self, width: u32, height: u32) -> PerPlane<(u64, u64)> {
        let width = u64::from(width);
        let size = |plane| {
            let ((right, down), texel) = self.grid(plane);
            let row_bytes = if self.is_v210() {
                width.div_ceil(V210_BLOCK_PIXELS) * V210_BLOCK_BYTES
            } else {
                width.div_ceil(1 << right) * u64::from(texel.bytes())
            };
            (row_bytes, u64::from(height).div_ceil(1 << down))
        };
        (0..self.plane_count()).map(size).collect()
    }
}
