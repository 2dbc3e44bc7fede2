//! A picture as a JPEG file for the report.

use anyhow::{Context, Result};
use ffmpeg_next::codec::{self, encoder};
use ffmpeg_next::format::Pixel;
use ffmpeg_next::{Packet, color, ffi, frame};
use vmafcompare::Crop;

use super::convert::convert;
use super::shown::{JPEG, to_rgb};
use crate::picture::Picture;

const MAX_WIDTH: f64 = 1920.0;
/// This is fine enough that people see the encode's damage, and not the JPEG's.
const QUANTISER: i32 = 2;

/// `part` is a rectangle of the picture as it is shown.
pub fn to_jpeg(picture: &Picture, part: Option<Crop>) -> Result<Vec<u8>> {
    let shown = to_rgb(picture, part)?;
    let display = picture.display;
    let pixel = display.orientation.size([display.pixel_aspect, 1.0]);
    let [width, height] = [
        f64::from(shown.width()) * pixel[0],
        f64::from(shown.height()) * pixel[1],
    ];
    let scale = (MAX_WIDTH / width).min(1.0);
    let size = [width, height].map(|side| ((side * scale).round() as u32).max(1));
    encode(convert(&shown, Pixel::YUVJ444P, size, JPEG)?)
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
