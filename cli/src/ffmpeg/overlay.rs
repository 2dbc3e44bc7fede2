//! Writing a video, or a sequence of pictures, of colours that lie over grey frames.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ffmpeg_next::codec::{self, encoder};
use ffmpeg_next::format::{self, Pixel};
use ffmpeg_next::{Dictionary, Packet, ffi, media};
use vmafcompare::Crop;

use super::convert::{allocate, convert};
use super::shown::{JPEG, RGB_BYTES, coding, to_rgb};
use super::{messages, rate_of};
use crate::picture::Picture;

/// For the encoders that would otherwise aim at 200 kbit/s.
const QUANTISER: i32 = 3;
/// The picture is dimmed, so that the colours stand out.
const BACKDROP_GAIN: f32 = 0.6;

pub struct OverlayFile {
    output: format::context::Output,
    encoder: encoder::video::Encoder,
    /// Each frame is a file.
    has_pictures: bool,
    /// The most frames that it takes.
    room: u64,
    frames: u64,
}

impl OverlayFile {
    /// The format goes by the extension. `period` is in nanoseconds.
    pub fn create(path: &Path, size: [u32; 2], period: Option<u64>) -> Result<Self> {
        messages::listen();
        // A name such as `http://host` must stay a file's name.
        let url = format!("file:{}", path.to_str().context("its name is not UTF-8")?);
        let mut output =
            format::output(&url).context("FFmpeg cannot write it; try .mp4, .mkv or %05d.png")?;
        let codec = encoder::find(output.format().codec(&url, media::Type::Video));
        let codec = codec.context("FFmpeg has no video encoder for it")?;
        let formats = Vec::from_iter(codec.video()?.formats().into_iter().flatten());
        let usual = [Pixel::YUVJ420P, Pixel::YUV420P, Pixel::RGB24];
        let has_pictures = output.format().name() == "image2";
        let mut suitable = usual.into_iter().skip(usize::from(!has_pictures));
        let pixel = suitable
            .find(|of| formats.contains(of))
            .or(formats.first().copied());

        let mut encoder = codec::Context::new_with_codec(codec).encoder().video()?;
        let [width, height] =
            size.map(|side| side.next_multiple_of(if has_pictures { 1 } else { 2 }));
        encoder.set_width(width);
        encoder.set_height(height);
        encoder.set_format(pixel.unwrap_or(Pixel::YUV420P));
        let rate = rate_of(period);
        encoder.set_time_base(rate.invert());
        encoder.set_frame_rate(Some(rate));
        let mut flags = codec::Flags::empty();
        flags.set(
            codec::Flags::GLOBAL_HEADER,
            output
                .format()
                .flags()
                .contains(format::Flags::GLOBAL_HEADER),
        );
        flags.set(codec::Flags::QSCALE, !codec.name().starts_with("lib"));
        encoder.set_flags(flags);
        let encoder = encoder.open()?;
        let mut stream = output.add_stream(codec)?;
        stream.set_parameters(&encoder);
        stream.set_time_base(rate.invert());

        let name = std::ffi::CString::new(&*url)?;
        // SAFETY: the name outlives the call.
        let is_single = has_pictures && unsafe { ffi::av_filename_number_test(name.as_ptr()) } == 0;
        let mut options = Dictionary::new();
        options.set(if is_single { "update" } else { "frame_pts" }, "1");
        output.write_header_with(options)?;
        // Opening has made a file of the pattern's own name.
        if has_pictures && !is_single {
            let _ = std::fs::remove_file(path);
        }
        Ok(Self {
            output,
            encoder,
            has_pictures,
            room: if is_single { 1 } else { u64::MAX },
            frames: 0,
        })
    }

    /// `colour` gives red, green, blue and opacity at a position, whose parts run from 0 to 1. A picture's file is
    /// called by `number`.
    pub fn write(
        &mut self,
        number: u64,
        backdrop: Option<(&Picture, Option<Crop>)>,
        colour: impl Fn([f32; 2]) -> [u8; 4],
    ) -> Result<()> {
        ensure!(
            self.frames < self.room,
            "it holds one picture; put %05d in its name for more"
        );
        let size = [self.encoder.width(), self.encoder.height()];
        let grey = backdrop
            .map(|(picture, part)| convert(&to_rgb(picture, part)?, Pixel::GRAY8, size, JPEG));
        let grey = grey.transpose()?;
        let mut drawn = allocate(Pixel::RGB24, size)?;
        let stride = drawn.stride(0);
        for (y, row) in drawn.data_mut(0).chunks_mut(stride).enumerate() {
            let under = grey
                .as_ref()
                .map(|grey| &grey.data(0)[y * grey.stride(0)..]);
            for (x, pixel) in row.chunks_mut(RGB_BYTES).take(size[0] as usize).enumerate() {
                let [over @ .., opacity] =
                    colour([x as f32 / size[0] as f32, y as f32 / size[1] as f32]);
                let under = under.map_or(0.0, |row| f32::from(row[x]) * BACKDROP_GAIN);
                for (target, over) in pixel.iter_mut().zip(over) {
                    *target =
                        (under + (f32::from(over) - under) * f32::from(opacity) / 255.0) as u8;
                }
            }
        }
        let coding = if self.has_pictures {
            JPEG
        } else {
            coding(None, size[1], false)
        };
        let mut frame = convert(&drawn, self.encoder.format(), size, coding)?;
        frame.set_pts(Some(if self.has_pictures {
            number
        } else {
            self.frames
        } as i64));
        // SAFETY: the frame is allocated.
        unsafe { (*frame.as_mut_ptr()).quality = QUANTISER * ffi::FF_QP2LAMBDA };
        self.frames += 1;
        self.encoder.send_frame(&frame)?;
        self.write_packets()
    }

    fn write_packets(&mut self) -> Result<()> {
        let time_base = self
            .output
            .stream(0)
            .context("it has no stream")?
            .time_base();
        let mut packet = Packet::empty();
        while self.encoder.receive_packet(&mut packet).is_ok() {
            packet.set_duration(1);
            packet.rescale_ts(self.encoder.time_base(), time_base);
            packet.write_interleaved(&mut self.output)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.encoder.send_eof()?;
        self.write_packets()?;
        Ok(self.output.write_trailer()?)
    }
}
