//! A picture as it is shown, as a JPEG file for the report.

use anyhow::{Context, Result, bail};
use ffmpeg_next::codec::{self, encoder};
use ffmpeg_next::format::Pixel;
use ffmpeg_next::{Packet, color, ffi, frame};
use vmafcompare::{ColourMatrix, ColourRange, Crop};

use super::convert::{YuvCoding, allocate, convert};
use super::{formats, messages, tags};
use crate::picture::{Memory, Picture};

const MAX_WIDTH: f64 = 1920.0;
/// This is fine enough that people see the encode's damage, and not the JPEG's.
const QUANTISER: i32 = 2;
/// BT.601 in full range.
const JPEG: YuvCoding = YuvCoding {
    matrix: 5,
    is_full_range: true,
};
/// Untagged pictures up to this height are BT.601.
const STANDARD_DEFINITION_LINES: u32 = 576;
const RGB_BYTES: usize = 3;

/// `part` is a rectangle of the picture as it is shown.
pub fn to_jpeg(picture: &Picture, part: Option<Crop>) -> Result<Vec<u8>> {
    messages::listen();
    let display = picture.display;
    let usual_matrix = if picture.crop.height > STANDARD_DEFINITION_LINES {
        ColourMatrix::Bt709
    } else {
        ColourMatrix::Bt601
    };
    let coding = YuvCoding {
        matrix: tags::matrix_number(display.matrix.unwrap_or(usual_matrix)).unwrap_or(JPEG.matrix),
        is_full_range: display.range == Some(ColourRange::Full),
    };
    let stored = convert(&copy_of(picture)?, Pixel::RGB24, picture.size, coding)?;
    let whole = display.orientation.size(picture.crop.size());
    let fits = |part: &Crop| part.x + part.width <= whole[0] && part.y + part.height <= whole[1];
    let part = part.filter(fits).unwrap_or(Crop::whole(whole));
    let shown = cropped_and_turned(&stored, picture, part)?;
    let pixel = display.orientation.size([display.pixel_aspect, 1.0]);
    let [width, height] = [0, 1].map(|axis| f64::from(part.size()[axis]) * pixel[axis]);
    let scale = (MAX_WIDTH / width).min(1.0);
    let size = [width, height].map(|side| ((side * scale).round() as u32).max(1));
    encode(convert(&shown, Pixel::YUVJ444P, size, JPEG)?)
}

fn copy_of(picture: &Picture) -> Result<frame::Video> {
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

fn encode(mut frame: frame::Video) -> Result<Vec<u8>> {
    let codec = encoder::find(codec::Id::MJPEG).context("FFmpeg has no JPEG encoder")?;
    let mut encoder = codec::Context::new_with_codec(codec).encoder().video()?;
    encoder.set_width(frame.width());
    encoder.set_height(frame.height());
    encoder.set_format(frame.format());
    encoder.set_color_range(color::Range::JPEG);
    encoder.set_time_base((1, 1));
    encoder.set_flags(codec::Flags::QSCALE);
    // SAFETY: the frame is allocated.
    unsafe { (*frame.as_mut_ptr()).quality = QUANTISER * ffi::FF_QP2LAMBDA };
    let mut encoder = encoder.open()?;
    encoder.send_frame(&frame)?;
    encoder.send_eof()?;
    let mut packet = Packet::empty();
    encoder.receive_packet(&mut packet)?;
    Ok(packet.data().unwrap_or_default().to_vec())
}
