//! A picture as it is shown, for people to look at.

use anyhow::{Context, Result, bail};
use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame;
use vmafcompare::{ColourMatrix, ColourRange, Crop};
use vmafcompare_core::format::ToneMap;

use super::convert::{YuvCoding, allocate, convert};
use super::{formats, messages, tags};
use crate::picture::{Memory, Picture};

/// BT.601 in full range.
pub(super) const JPEG: YuvCoding = YuvCoding {
    matrix: 5,
    is_full_range: true,
};
/// Untagged pictures up to this height are BT.601.
const STANDARD_DEFINITION_LINES: u32 = 576;
pub(super) const RGB_BYTES: usize = 3;

/// What an untagged picture of this height is taken for.
pub(super) fn coding(matrix: Option<ColourMatrix>, height: u32, is_full_range: bool) -> YuvCoding {
    let usual = if height > STANDARD_DEFINITION_LINES {
        ColourMatrix::Bt709
    } else {
        ColourMatrix::Bt601
    };
    YuvCoding {
        matrix: tags::matrix_number(matrix.unwrap_or(usual)).unwrap_or(JPEG.matrix),
        is_full_range,
    }
}

pub(super) fn coding_of(picture: &Picture) -> YuvCoding {
    let display = picture.display;
    coding(
        display
            .matrix
            .or(display.is_hdr().then_some(ColourMatrix::Bt2020)),
        picture.crop.height,
        display.range == Some(ColourRange::Full),
    )
}

/// `part` is a rectangle of the picture as it is shown.
pub(super) fn to_rgb(picture: &Picture, part: Option<Crop>) -> Result<frame::Video> {
    messages::listen();
    let rgb = |format| convert(&copy_of(picture)?, format, picture.size, coding_of(picture));
    let stored = match ToneMap::new(picture.display) {
        Some(map) => tone_mapped(&rgb(Pixel::RGB48LE)?, &map)?,
        None => rgb(Pixel::RGB24)?,
    };
    let whole = picture.display.orientation.size(picture.crop.size());
    let fits = |part: &Crop| part.x + part.width <= whole[0] && part.y + part.height <= whole[1];
    cropped_and_turned(
        &stored,
        picture,
        part.filter(fits).unwrap_or(Crop::whole(whole)),
    )
}

fn tone_mapped(deep: &frame::Video, map: &ToneMap) -> Result<frame::Video> {
    let mut shown = allocate(Pixel::RGB24, [deep.width(), deep.height()])?;
    let stride = shown.stride(0);
    for (source, target) in deep
        .data(0)
        .chunks(deep.stride(0))
        .zip(shown.data_mut(0).chunks_mut(stride))
    {
        let pixels = source.as_chunks::<2>().0.as_chunks::<3>().0;
        for (signals, pixel) in pixels.iter().zip(target.as_chunks_mut().0) {
            *pixel = map.apply(signals.map(u16::from_le_bytes));
        }
    }
    Ok(shown)
}

pub(super) fn copy_of(picture: &Picture) -> Result<frame::Video> {
    let (Memory::Host(memory), Some(format)) = (&picture.memory, formats::theirs(picture.format))
    else {
        bail!("the frame cannot be read");
    };
    let mut copy = allocate(format, picture.size)?;
    for index in 0..picture.format.plane_count() {
        let plane = memory.plane(index);
        let stride = copy.stride(index);
        for (row, target) in copy.data_mut(index).chunks_mut(stride).enumerate() {
            let start = plane
                .offset
                .wrapping_add_signed(row as isize * plane.stride as isize);
            let source = plane.bytes.get(start..).context("the frame is cut short")?;
            let length = source.len().min(stride);
            target[..length].copy_from_slice(&source[..length]);
        }
    }
    Ok(copy)
}

fn cropped_and_turned(rgb: &frame::Video, picture: &Picture, part: Crop) -> Result<frame::Video> {
    let (crop, orientation) = (picture.crop, picture.display.orientation);
    let mut shown = allocate(Pixel::RGB24, part.size())?;
    let (width, stride) = (shown.width(), shown.stride(0));
    for (y, row) in (0..).zip(shown.data_mut(0).chunks_mut(stride)) {
        for (x, pixel) in (0..width).zip(row.chunks_mut(RGB_BYTES)) {
            let [x, y] = orientation.stored_position([part.x + x, part.y + y], crop.size());
            let start = (crop.y + y) as usize * rgb.stride(0) + (crop.x + x) as usize * RGB_BYTES;
            pixel.copy_from_slice(&rgb.data(0)[start..][..RGB_BYTES]);
        }
    }
    Ok(shown)
}
