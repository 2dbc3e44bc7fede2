//! Writing pictures as y4m, which every encoder reads.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use ffmpeg_next::Rational;
use ffmpeg_next::format::Pixel;

use super::convert::{convert, nearest_format};
use super::shown::{coding_of, copy_of};
use super::{formats, rate_of};
use crate::picture::Picture;

pub struct Y4mWriter<W> {
    output: W,
    header: Option<String>,
}

impl<W: Write> Y4mWriter<W> {
    pub fn new(output: W) -> Self {
        Self {
            output,
            header: None,
        }
    }

    /// YUV keeps its samples, and RGB becomes 4:4:4. `period` is in nanoseconds.
    pub fn write(&mut self, picture: &Picture, period: Option<u64>) -> Result<()> {
        let mut frame = copy_of(picture)?;
        let mut coding = coding_of(picture);
        let mut format = nearest_format(frame.format())?;
        if !["yuv", "gray"]
            .iter()
            .any(|family| formats::name(format).starts_with(family))
        {
            let is_deep = !matches!(format, Pixel::RGB24 | Pixel::GBRP);
            format = if is_deep {
                Pixel::YUV444P10LE
            } else {
                Pixel::YUV444P
            };
            coding.is_full_range = false;
        }
        if format != frame.format() {
            frame = convert(&frame, format, picture.size, coding)?;
        }
        let name = formats::name(format).trim_end_matches("le");
        let is_deep = name.ends_with(|last: char| last.is_ascii_digit());
        let space = name
            .trim_start_matches("yuv")
            .trim_end_matches('p')
            .replace("gray", "mono");
        let crop = picture.crop;
        let aspect =
            Rational::from(picture.display.pixel_aspect).reduce_with_limit(u16::MAX.into());
        let aspect = aspect.unwrap_or_else(|near| near);
        let range = if coding.is_full_range {
            " XCOLORRANGE=FULL"
        } else {
            ""
        };
        let header = format!(
            "W{} H{} Ip A{}:{} C{space}{range}",
            crop.width, crop.height, aspect.0, aspect.1
        );
        if self.header.is_none() {
            let Rational(frames, seconds) = rate_of(period);
            writeln!(self.output, "YUV4MPEG2 F{frames}:{seconds} {header}")?;
        }
        ensure!(
            *self.header.get_or_insert(header.clone()) == header,
            "its size or format changes"
        );

        writeln!(self.output, "FRAME")?;
        let descriptor = format.descriptor().context("its frames have no format")?;
        let sample_bytes = 1 + usize::from(is_deep);
        for plane in 0..frame.planes() {
            let steps = [descriptor.log2_chroma_w(), descriptor.log2_chroma_h()];
            let [across, down] = steps.map(|shift| if plane == 0 { 1 } else { 1 << shift });
            let rows = frame.data(plane).chunks(frame.stride(plane));
            for row in rows
                .skip((crop.y / down) as usize)
                .take(crop.height.div_ceil(down) as usize)
            {
                let row = &row[(crop.x / across) as usize * sample_bytes..];
                self.output
                    .write_all(&row[..crop.width.div_ceil(across) as usize * sample_bytes])?;
            }
        }
        Ok(self.output.flush()?)
    }
}
