//! Planar frames without padding, as y4m and raw files hold them.

use std::io;

use anyhow::{Result, bail, ensure};
use gst_video::{VideoFormat, VideoFrameFlags, VideoInfo, VideoMeta};

const MAX_SIDE: u32 = 16384;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Chroma {
    Mono,
    Yuv420,
    Yuv422,
    Yuv444,
    /// The alpha plane is passed over.
    Yuva444,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Planar {
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub chroma: Chroma,
    /// The frame rate, as a numerator and a denominator.
    pub rate: Option<(i32, i32)>,
    pub pixel_aspect: Option<(i32, i32)>,
    /// Further fields of the caps.
    pub tags: Vec<(&'static str, &'static str)>,
}

impl Chroma {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "mono" => Self::Mono,
            "420" => Self::Yuv420,
            "422" => Self::Yuv422,
            "444" => Self::Yuv444,
            "444alpha" => Self::Yuva444,
            _ => return None,
        })
    }
}

impl Planar {
    pub fn new(width: u32, height: u32, depth: u32, chroma: Chroma) -> Result<Self> {
        let fits = |side| (1..=MAX_SIDE).contains(&side);
        ensure!(
            fits(width) && fits(height),
            "its size is {width}x{height}, but each side must be 1 to {MAX_SIDE}"
        );
        ensure!(
            [8, 10, 12, 16].contains(&depth),
            "it has {depth} bits a sample, and not 8, 10, 12 or 16"
        );
        Ok(Self {
            width,
            height,
            depth,
            chroma,
            rate: None,
            pixel_aspect: None,
            tags: Vec::new(),
        })
    }

    fn row_bytes(&self, width: u32) -> usize {
        (width * self.depth.div_ceil(8)) as usize
    }

    fn luma_bytes(&self) -> usize {
        self.row_bytes(self.width) * self.height as usize
    }

    /// The bytes in a chroma row and in a whole chroma plane. Odd sizes round up, as FFmpeg writes them.
    fn chroma_bytes(&self) -> (usize, usize) {
        let (width, height) = match self.chroma {
            Chroma::Mono => (0, 0),
            Chroma::Yuv420 => (self.width.div_ceil(2), self.height.div_ceil(2)),
            Chroma::Yuv422 => (self.width.div_ceil(2), self.height),
            Chroma::Yuv444 | Chroma::Yuva444 => (self.width, self.height),
        };
        (
            self.row_bytes(width),
            self.row_bytes(width) * height as usize,
        )
    }

    /// The size of a frame's samples in the file.
    pub fn frame_bytes(&self) -> u64 {
        let further_planes = if self.chroma == Chroma::Yuva444 { 3 } else { 2 };
        (self.luma_bytes() + further_planes * self.chroma_bytes().1) as u64
    }

    /// When frame `index` starts.
    pub fn time_of(&self, index: u64) -> Option<gst::ClockTime> {
        let (frames, seconds) = self.rate?;
        let nanoseconds =
            u128::from(index) * u128::from(gst::ClockTime::SECOND.nseconds()) * seconds as u128;
        gst::ClockTime::try_from(u64::try_from(nanoseconds / frames as u128).ok()?).ok()
    }

    fn format(&self) -> Option<VideoFormat> {
        use VideoFormat::*;
        let by_depth = match self.chroma {
            Chroma::Mono => [Some(Gray8), None, None, None],
            Chroma::Yuv420 => [Some(I420), Some(I42010le), Some(I42012le), Some(P016Le)],
            Chroma::Yuv422 => [Some(Y42b), Some(I42210le), Some(I42212le), None],
            Chroma::Yuv444 | Chroma::Yuva444 => [Y444, Y44410le, Y44412le, Y44416le].map(Some),
        };
        by_depth[(self.depth as usize - 8).min(6) / 2]
    }

    pub fn has_chroma(&self) -> bool {
        self.chroma != Chroma::Mono && self.format().is_some()
    }

    /// Leaving out chroma that no metric reads saves a third of the reading, or more.
    pub fn packer(&self, with_chroma: bool) -> Result<Packer> {
        let format = match self.format() {
            Some(format) => format,
            None if !with_chroma => {
                return Self {
                    chroma: Chroma::Yuv444,
                    ..self.clone()
                }
                .packer(false);
            }
            None if self.chroma == Chroma::Mono => {
                bail!("it has no chroma, which one of the metrics needs")
            }
            None => bail!(
                "only the luma of 16-bit 4:2:2 can be scored, and one of the metrics needs chroma"
            ),
        };
        let fraction = |(above, below)| gst::Fraction::new(above, below);
        let mut caps = gst::Caps::builder("video/x-raw")
            .field("format", format.to_str())
            .field("width", self.width as i32)
            .field("height", self.height as i32)
            .field("framerate", fraction(self.rate.unwrap_or((0, 1))))
            .field_if_some("pixel-aspect-ratio", self.pixel_aspect.map(fraction));
        for &(name, value) in &self.tags {
            caps = caps.field(name, value);
        }
        let caps = caps.build();
        let luma = self.luma_bytes();
        let (chroma_row, chroma) = self.chroma_bytes();
        let chroma_stride = if format == VideoFormat::P016Le {
            2 * chroma_row
        } else {
            chroma_row
        };
        Ok(Packer {
            info: VideoInfo::from_caps(&caps)?,
            caps,
            offsets: [0, luma, luma + chroma],
            strides: [self.row_bytes(self.width), chroma_stride, chroma_stride]
                .map(|stride| stride as i32),
            read_bytes: if with_chroma { luma + 2 * chroma } else { luma },
        })
    }
}

/// Turns a file's frames into buffers.
pub struct Packer {
    pub caps: gst::Caps,
    pub info: VideoInfo,
    offsets: [usize; 3],
    strides: [i32; 3],
    /// How much of the start of each frame is wanted.
    pub read_bytes: usize,
}

impl Packer {
    /// `read` fills its slice from the start of the frame. The buffer has the caps' usual size.
    pub fn fill(
        &self,
        buffer: &mut gst::BufferRef,
        read: impl FnOnce(&mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let Self {
            info,
            offsets,
            strides,
            ..
        } = self;
        let mut map = buffer.map_writable().map_err(io::Error::other)?;
        let frame = &mut map[..self.read_bytes];
        read(frame)?;
        // GStreamer's only 16-bit 4:2:0 format has both chroma components in one plane.
        if info.format() == VideoFormat::P016Le {
            interleave(&mut frame[offsets[1]..]);
        }
        drop(map);
        let planes = info.n_planes() as usize;
        let flags = VideoFrameFlags::empty();
        VideoMeta::add_full(
            buffer,
            flags,
            info.format(),
            info.width(),
            info.height(),
            &offsets[..planes],
            &strides[..planes],
        )
        .map_err(io::Error::other)?;
        Ok(())
    }
}

/// Turns two planes of 16-bit samples into one plane of pairs.
fn interleave(chroma: &mut [u8]) {
    let planes = chroma.to_vec();
    let (blue, red) = planes.split_at(planes.len() / 2);
    for (pair, (blue, red)) in chroma
        .chunks_exact_mut(4)
        .zip(blue.chunks_exact(2).zip(red.chunks_exact(2)))
    {
        pair.copy_from_slice(&[blue[0], blue[1], red[0], red[1]]);
    }
}
