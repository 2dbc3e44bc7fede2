//! Converting with libswscale: the rare formats that ingest does not read, and the report's pictures.

use anyhow::{Context, Result, ensure};
use ffmpeg_next::format::Pixel;
use ffmpeg_next::software::scaling::{self, Flags};
use ffmpeg_next::{ffi, frame};

use super::formats;

/// How the samples of YUV stand for colours.
#[derive(Clone, Copy)]
pub struct YuvCoding {
    /// Its number in ITU-T H.273.
    pub matrix: i32,
    pub is_full_range: bool,
}

/// The nearest format that is scored and loses nothing, unless samples are floating-point.
pub fn nearest_format(pixel: Pixel) -> Result<Pixel> {
    use Pixel::*;
    let descriptor = pixel.descriptor().context("its frames have no format")?;
    // SAFETY: descriptors are static.
    let descriptor = unsafe { &*descriptor.as_ptr() };
    let has = |flags: i32| descriptor.flags & flags as u64 != 0;
    let is_rgb = has(ffi::AV_PIX_FMT_FLAG_RGB | ffi::AV_PIX_FMT_FLAG_PAL)
        || matches!(pixel, XYZ12LE | XYZ12BE);
    let by_depth = match (descriptor.log2_chroma_w, descriptor.log2_chroma_h) {
        _ if is_rgb && has(ffi::AV_PIX_FMT_FLAG_PLANAR) => [GBRP, GBRP10LE, GBRP12LE, GBRP16LE],
        _ if is_rgb => [RGB24, RGB48LE, RGB48LE, RGB48LE],
        _ if descriptor.nb_components < 3 => [GRAY8, GRAY10LE, GRAY12LE, GRAY16LE],
        (0, _) => [YUV444P, YUV444P10LE, YUV444P12LE, YUV444P16LE],
        (_, 0) => [YUV422P, YUV422P10LE, YUV422P12LE, YUV422P16LE],
        _ => [YUV420P, YUV420P10LE, YUV420P12LE, YUV420P16LE],
    };
    Ok(match descriptor.comp[0].depth {
        ..=8 => by_depth[0],
        9..=10 => by_depth[1],
        11..=12 => by_depth[2],
        _ => by_depth[3],
    })
}

/// `encoding` is that of whichever side is YUV, or of both.
pub fn convert(
    source: &frame::Video,
    format: Pixel,
    [width, height]: [u32; 2],
    coding: YuvCoding,
) -> Result<frame::Video> {
    let flags = Flags::BICUBIC | Flags::ACCURATE_RND | Flags::FULL_CHR_H_INT;
    let from = source.format();
    let mut scaler = scaling::Context::get(
        from,
        source.width(),
        source.height(),
        format,
        width,
        height,
        flags,
    )
    .ok()
    .with_context(|| format!("FFmpeg cannot convert its {} frames", formats::name(from)))?;
    const UNCHANGED: i32 = 1 << 16;
    let range = coding.is_full_range.into();
    // SAFETY: the scaler is alive, and any number gives a static table.
    unsafe {
        let table = ffi::sws_getCoefficients(coding.matrix);
        let scaler = scaler.as_mut_ptr();
        ffi::sws_setColorspaceDetails(scaler, table, range, table, range, 0, UNCHANGED, UNCHANGED);
    }
    let mut converted = allocate(format, [width, height])?;
    scaler.run(source, &mut converted)?;
    Ok(converted)
}

pub fn allocate(format: Pixel, [width, height]: [u32; 2]) -> Result<frame::Video> {
    let frame = frame::Video::new(format, width, height);
    // SAFETY: the frame has been allocated, if not its planes.
    let start = unsafe { (*frame.as_ptr()).data[0] };
    ensure!(!start.is_null(), "there is no memory for a frame");
    Ok(frame)
}
