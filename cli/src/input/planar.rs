//! Planar frames without padding, as y4m and raw files hold them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use vmafcompare::{Crop, DisplayInfo, Frame, FrameTimes, PixelFormat};
use vmafcompare_core::backend::Lease;

use crate::picture::{Buffer, Memory, Picture, PooledFrame};

pub const DEPTHS: [u32; 4] = [8, 10, 12, 16];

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
    pub display: DisplayInfo,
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
    /// `depth` is one of [`DEPTHS`].
    pub fn new(width: u32, height: u32, depth: u32, chroma: Chroma) -> Result<Self> {
        let fits = |side| (1..=Frame::MAX_SIDE).contains(&side);
        ensure!(
            fits(width) && fits(height),
            "its size is {width}x{height}, but each side must be 1 to {}",
            Frame::MAX_SIDE
        );
        Ok(Self {
            width,
            height,
            depth,
            chroma,
            rate: None,
            display: DisplayInfo::default(),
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

    /// How much of the start of each frame to read. Leaving out chroma that no metric reads saves a third, or more.
    pub fn wanted_bytes(&self, with_chroma: bool) -> usize {
        self.luma_bytes()
            + if with_chroma {
                2 * self.chroma_bytes().1
            } else {
                0
            }
    }

    /// When frame `index` starts, in nanoseconds.
    pub fn time_of(&self, index: u64) -> Option<u64> {
        let (frames, seconds) = self.rate?;
        let nanoseconds = u128::from(index) * 1_000_000_000 * seconds as u128 / frames as u128;
        nanoseconds.try_into().ok()
    }

    pub fn times_of(&self, index: u64) -> FrameTimes {
        let start = self.time_of(index);
        let mut times = FrameTimes::default();
        times.pts = start;
        times.running_time = start;
        times.stream_time = start;
        times.duration = start
            .zip(self.time_of(index + 1))
            .map(|(start, end)| end - start);
        times.period = self.time_of(1);
        times
    }

    fn format(&self) -> PixelFormat {
        let chroma = match self.chroma {
            Chroma::Mono => vmafcompare::Chroma::None,
            Chroma::Yuv420 => vmafcompare::Chroma::Yuv420,
            Chroma::Yuv422 => vmafcompare::Chroma::Yuv422,
            Chroma::Yuv444 | Chroma::Yuva444 => vmafcompare::Chroma::Yuv444,
        };
        PixelFormat::planar(chroma, self.depth).expect("the depth has been checked")
    }

    /// `buffer` holds the [wanted bytes](Self::wanted_bytes) of a frame.
    pub fn picture(&self, buffer: Lease<Buffer>) -> Picture {
        let luma = self.luma_bytes();
        let (chroma_row, chroma) = self.chroma_bytes();
        let planes = [
            (0, self.row_bytes(self.width) as i32),
            (luma, chroma_row as i32),
            (luma + chroma, chroma_row as i32),
        ];
        let size = [self.width, self.height];
        Picture {
            format: self.format(),
            size,
            crop: Crop::whole(size),
            display: self.display,
            memory: Memory::Host(Arc::new(PooledFrame { buffer, planes })),
        }
    }
}
