//! FFmpeg's pixel formats that are scored as they are.

use ffmpeg_next::format::Pixel;
use vmafcompare::PixelFormat;

/// Alpha is never read, and a `J` only says that the range is full. The first of each list is the plain one.
const FORMATS: &[(PixelFormat, &[Pixel])] = {
    use Pixel::*;
    use PixelFormat as Ours;
    &[
        (Ours::I420, &[YUV420P, YUVJ420P, YUVA420P]),
        (Ours::I422, &[YUV422P, YUVJ422P, YUVA422P]),
        (Ours::I444, &[YUV444P, YUVJ444P, YUVA444P]),
        (Ours::I420P10, &[YUV420P10LE, YUVA420P10LE]),
        (Ours::I422P10, &[YUV422P10LE, YUVA422P10LE]),
        (Ours::I444P10, &[YUV444P10LE, YUVA444P10LE]),
        (Ours::I420P12, &[YUV420P12LE]),
        (Ours::I422P12, &[YUV422P12LE, YUVA422P12LE]),
        (Ours::I444P12, &[YUV444P12LE, YUVA444P12LE]),
        (Ours::I420P16, &[YUV420P16LE, YUVA420P16LE]),
        (Ours::I422P16, &[YUV422P16LE, YUVA422P16LE]),
        (Ours::I444P16, &[YUV444P16LE, YUVA444P16LE]),
        (Ours::Nv12, &[NV12]),
        (Ours::Nv21, &[NV21]),
        (Ours::Nv16, &[NV16]),
        (Ours::P010, &[P010LE]),
        (Ours::P016, &[P016LE]),
        (Ours::Yuy2, &[YUYV422]),
        (Ours::Uyvy, &[UYVY422]),
        (Ours::Yvyu, &[YVYU422]),
        (Ours::Nv24, &[NV24]),
        (Ours::Y210, &[Y210LE]),
        (Ours::Gray8, &[GRAY8]),
        (Ours::Gray10, &[GRAY10LE]),
        (Ours::Gray12, &[GRAY12LE]),
        (Ours::Gray16, &[GRAY16LE]),
        (Ours::Rgb, &[RGB24]),
        (Ours::Bgr, &[BGR24]),
        (Ours::Rgba, &[RGBA, RGBZ]),
        (Ours::Bgra, &[BGRA, BGRZ]),
        (Ours::Argb, &[ARGB, ZRGB]),
        (Ours::Abgr, &[ABGR, ZBGR]),
        (Ours::Rgb48, &[RGB48LE]),
        (Ours::Rgba64, &[RGBA64LE]),
        (Ours::Bgra64, &[BGRA64LE]),
        (Ours::Gbr, &[GBRP, GBRAP]),
        (Ours::GbrP10, &[GBRP10LE, GBRAP10LE]),
        (Ours::GbrP12, &[GBRP12LE, GBRAP12LE]),
        (Ours::GbrP16, &[GBRP16LE, GBRAP16LE]),
    ]
};

pub fn ours(pixel: Pixel) -> Option<PixelFormat> {
    let (format, _) = FORMATS.iter().find(|(_, pixels)| pixels.contains(&pixel))?;
    Some(*format)
}

pub fn theirs(format: PixelFormat) -> Option<Pixel> {
    let (_, pixels) = FORMATS.iter().find(|(ours, _)| *ours == format)?;
    Some(pixels[0])
}

pub fn name(pixel: Pixel) -> &'static str {
    pixel
        .descriptor()
        .map_or("unknown", |descriptor| descriptor.name())
}
