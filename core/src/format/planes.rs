//! The size and depth of the pictures in the store, and the one layout that metrics read.

use std::fmt;
use std::ops::RangeInclusive;

use super::error::FormatError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chroma {
    None,
    Yuv420,
    Yuv422,
    Yuv444,
}

impl Chroma {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::None => "luma",
            Self::Yuv420 => "4:2:0",
            Self::Yuv422 => "4:2:2",
            Self::Yuv444 => "4:4:4",
        }
    }

    pub fn components(self) -> usize {
        if self == Self::None { 1 } else { 3 }
    }

    /// How far right a luma position shifts, in x and y, to become one in `component`.
    pub fn subsampling(self, component: usize) -> (u32, u32) {
        match self {
            Self::Yuv420 if component > 0 => (1, 1),
            Self::Yuv422 if component > 0 => (1, 0),
            _ => (0, 0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameFormat {
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub chroma: Chroma,
}

/// One component in a store frame: a byte a sample at 8 bits, else two. Rows end in zeros.
#[derive(Clone, Copy)]
pub struct StorePlane {
    pub offset: u32,
    pub width: u32,
    pub height: u32,
    pub stride: u32,
}

impl StorePlane {
    pub fn bytes(self) -> u32 {
        self.stride * self.height
    }
}

impl FrameFormat {
    /// Keeps every offset in a frame within 32 bits, and libvmaf's own row sums from wrapping.
    pub const MAX_SIDE: u32 = 16384;
    pub const DEPTHS: RangeInclusive<u32> = 8..=16;
    const ROW_ALIGNMENT: u32 = 64;

    pub fn check_size(width: u32, height: u32) -> Result<(), FormatError> {
        let limit = Self::MAX_SIDE;
        if width.max(height) > limit {
            return Err(FormatError::TooLarge {
                width,
                height,
                limit,
            });
        }
        Ok(())
    }

    /// Its width and height.
    pub fn size(self) -> [u32; 2] {
        [self.width, self.height]
    }

    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Chroma sizes round down, as in libvmaf: an odd picture's last chroma column or row is unused.
    #[doc(hidden)]
    pub fn planes(self) -> impl Iterator<Item = StorePlane> {
        let mut offset = 0;
        (0..self.chroma.components()).map(move |component| {
            let (right, down) = self.chroma.subsampling(component);
            let width = self.width >> right;
            let height = self.height >> down;
            let stride = (width * self.depth.div_ceil(8)).next_multiple_of(Self::ROW_ALIGNMENT);
            let plane = StorePlane {
                offset,
                width,
                height,
                stride,
            };
            offset += plane.bytes();
            plane
        })
    }

    #[doc(hidden)]
    pub fn luma(self) -> StorePlane {
        self.planes().next().expect("every format has luma")
    }

    /// What one frame takes in the store.
    #[doc(hidden)]
    pub fn bytes(self) -> u64 {
        self.planes().map(|plane| u64::from(plane.bytes())).sum()
    }
}

impl fmt::Display for FrameFormat {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let chroma = self.chroma.name();
        write!(
            out,
            "{}x{} {}-bit {chroma}",
            self.width, self.height, self.depth
        )
    }
}
