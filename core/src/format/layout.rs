//! Where a picture's samples lie in a producer's memory.

use std::fmt;
use std::ops::Range;

use smallvec::SmallVec;

use super::error::FormatError;
use super::orientation::Orientation;
use super::planes::{Chroma, FrameFormat};

/// Something for each plane of a frame, without an allocation for every frame.
pub type PerPlane<T> = SmallVec<[T; 3]>;

/// From one luma sample to the next, where 4:2:2 has all its components in one plane.
const PACKED_422_STEP: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// A byte a sample at 8 bits, else a little-endian word with this many unused low bits.
    Plain { low_padding: u32 },
    /// Three 10-bit samples in each 32-bit word.
    Triples,
}

/// Pixel `x` of a component is sample `first + x * step` in a row of its plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Component {
    pub plane: usize,
    pub first: u32,
    pub step: u32,
}

/// The element that a plane's tiling is built from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texel {
    pub channels: u32,
    pub channel_bytes: u32,
}

impl Texel {
    pub fn bytes(self) -> u32 {
        self.channels * self.channel_bytes
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelFormat {
    pub depth: u32,
    /// [`Chroma::None`] also stands for chroma that is present but not wanted.
    pub chroma: Chroma,
    pub packing: Packing,
    /// Y, Cb and Cr, or else G, B and R.
    pub components: [Component; 3],
}

impl PixelFormat {
    pub fn wanted(&self) -> &[Component] {
        &self.components[..self.chroma.components()]
    }

    /// The planes to read are always the first ones.
    pub fn plane_count(&self) -> usize {
        self.wanted()
            .iter()
            .map(|component| component.plane + 1)
            .max()
            .unwrap_or(0)
    }

    /// The wanted components in `plane`, each with its index.
    fn components_in(&self, plane: usize) -> impl Iterator<Item = (usize, Component)> {
        self.wanted()
            .iter()
            .copied()
            .enumerate()
            .filter(move |(_, component)| component.plane == plane)
    }

    /// The subsampling of `plane`'s rows and texels, and what a texel is.
    pub fn grid(&self, plane: usize) -> ((u32, u32), Texel) {
        let (index, component) = self
            .components_in(plane)
            .next()
            .expect("the plane is wanted");
        let mut subsampling = self.chroma.subsampling(index);
        let mut texel = Texel {
            channels: component.step,
            channel_bytes: self.depth.div_ceil(8),
        };
        if self.packing == Packing::Triples {
            (texel.channels, texel.channel_bytes) = (1, 4);
        } else if index == 0 && component.step == PACKED_422_STEP {
            // Two pixels make a texel. AMD's tiling depends on its size.
            (subsampling.0, texel.channels) = (1, 2 * PACKED_422_STEP);
        }
        (subsampling, texel)
    }

    /// Its pixels straddle words, so it has no texels.
    pub fn is_v210(&self) -> bool {
        self.packing == Packing::Triples && self.components[0].step == PACKED_422_STEP
    }

    fn bytes_for(&self, samples: u32) -> u32 {
        match self.packing {
            Packing::Plain { .. } => samples * self.depth.div_ceil(8),
            Packing::Triples => samples.div_ceil(3) * 4,
        }
    }
}

/// The visible part of a frame, in luma pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crop {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Crop {
    /// All of a picture of this width and height.
    pub fn whole([width, height]: [u32; 2]) -> Self {
        Self {
            x: 0,
            y: 0,
            width,
            height,
        }
    }

    /// Its width and height.
    pub fn size(self) -> [u32; 2] {
        [self.width, self.height]
    }

    fn check(self, [frame_width, frame_height]: [u32; 2]) -> Result<(), FormatError> {
        let Self {
            x,
            y,
            width,
            height,
        } = self;
        if width == 0 || height == 0 {
            return Err(FormatError::EmptyCrop { width, height });
        }
        if x.saturating_add(width) > frame_width || y.saturating_add(height) > frame_height {
            return Err(FormatError::CropOutside {
                x,
                y,
                width,
                height,
                frame_width,
                frame_height,
            });
        }
        Ok(())
    }
}

impl fmt::Display for Crop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}x{}+{}+{}", self.width, self.height, self.x, self.y)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameLayout {
    pub format: PixelFormat,
    /// The size before cropping.
    pub width: u32,
    pub height: u32,
    pub crop: Crop,
    /// What ingest does to the crop.
    pub orientation: Orientation,
    /// Bytes from one row to the next in each plane; negative for a picture stored bottom up.
    pub strides: [i32; 3],
}

/// The rows of a plane that ingest reads.
#[derive(Clone, Debug)]
pub struct PlaneWindow {
    pub rows: Range<u32>,
    pub stride: i32,
    row_bytes: u32,
}

impl PlaneWindow {
    /// The bytes to read, in memory of `size` bytes where the plane's row 0 starts at `offset`.
    pub fn bytes(&self, offset: u64, size: u64) -> Result<Range<u64>, FormatError> {
        let first_row = i128::from(offset) + i128::from(self.rows.start) * i128::from(self.stride);
        let start = first_row - i128::from(self.first_row());
        let end = start + i128::from(self.length());
        if start < 0 || end > size.into() {
            return Err(FormatError::PlaneOutside { start, end, size });
        }
        Ok(start as u64..end as u64)
    }

    /// The [bytes](Self::bytes) to read from `memory`, in which the plane's row 0 starts at `offset`.
    pub fn slice<'a>(&self, memory: &'a [u8], offset: u64) -> Result<&'a [u8], FormatError> {
        let bytes = self.bytes(offset, memory.len() as u64)?;
        Ok(&memory[bytes.start as usize..bytes.end as usize])
    }

    /// How many bytes of each row are read.
    pub fn row_bytes(&self) -> u32 {
        self.row_bytes
    }

    /// The length of [`Self::bytes`].
    pub fn length(&self) -> u64 {
        self.row_distance() + u64::from(self.row_bytes)
    }

    /// Where in [`Self::bytes`] the top row starts.
    pub fn first_row(&self) -> u64 {
        if self.stride < 0 {
            self.row_distance()
        } else {
            0
        }
    }

    fn row_distance(&self) -> u64 {
        self.rows.len().saturating_sub(1) as u64 * u64::from(self.stride.unsigned_abs())
    }
}

impl FrameLayout {
    /// The format that the picture has in the store.
    pub fn frame_format(&self) -> FrameFormat {
        let [width, height] = self.orientation.size(self.crop.size());
        FrameFormat {
            width,
            height,
            depth: self.format.depth,
            chroma: if self.repeats_chroma() {
                Chroma::Yuv444
            } else {
                self.format.chroma
            },
        }
    }

    /// No metric reads 4:2:2 that lies on its side, so each of its chroma samples is stored in two rows.
    pub fn repeats_chroma(&self) -> bool {
        self.format.chroma == Chroma::Yuv422 && self.orientation.transposes()
    }

    /// Narrows the crop to a part of the picture as it is shown.
    pub fn narrowed(mut self, part: Crop) -> Result<Self, FormatError> {
        part.check(self.frame_format().size())?;
        let corners = [
            [part.x, part.y],
            [part.x + part.width - 1, part.y + part.height - 1],
        ];
        let [one, other] =
            corners.map(|corner| self.orientation.stored_position(corner, self.crop.size()));
        let [width, height] = self.orientation.size(part.size());
        self.crop = Crop {
            x: self.crop.x + one[0].min(other[0]),
            y: self.crop.y + one[1].min(other[1]),
            width,
            height,
        };
        Ok(self)
    }

    /// How many columns and rows of a component ingest reads. An odd picture's last chroma is unused, unless
    /// turning may bring it to the front.
    pub fn source_size(&self, component: usize) -> [u32; 2] {
        let (right, down) = self.format.chroma.subsampling(component);
        let Crop { width, height, .. } = self.crop;
        if self.orientation == Orientation::Upright {
            [width >> right, height >> down]
        } else {
            [width.div_ceil(1 << right), height.div_ceil(1 << down)]
        }
    }

    /// A window for each plane to read. Fails if the crop or a stride does not fit the frame.
    pub fn windows(&self) -> Result<PerPlane<PlaneWindow>, FormatError> {
        FrameFormat::check_size(self.width, self.height)?;
        self.crop.check([self.width, self.height])?;
        (0..self.format.plane_count())
            .map(|plane| self.window(plane))
            .collect()
    }

    fn window(&self, plane: usize) -> Result<PlaneWindow, FormatError> {
        let samples = self.format.components_in(plane).map(|(index, component)| {
            let [columns, _] = self.source_size(index);
            self.first_sample(index) + columns.saturating_sub(1) * component.step + 1
        });
        let row_bytes = self.format.bytes_for(samples.max().unwrap_or(0));
        let stride = self.strides[plane];
        if stride.unsigned_abs() < row_bytes {
            return Err(FormatError::ShortStride {
                plane,
                row_bytes,
                stride,
            });
        }
        if self.format.packing == Packing::Triples && stride % 4 != 0 {
            return Err(FormatError::UnalignedStride { stride });
        }
        let ((_, down), _) = self.format.grid(plane);
        let top = self.crop.y >> down;
        let heights = self.format.components_in(plane);
        let height = heights.map(|(index, _)| self.source_size(index)[1]).max();
        Ok(PlaneWindow {
            rows: top..top + height.unwrap_or(0),
            stride,
            row_bytes,
        })
    }

    /// The first visible sample of a component, in its row. An odd crop keeps the chroma it overlaps first.
    pub fn first_sample(&self, component: usize) -> u32 {
        let Component { first, step, .. } = self.format.components[component];
        first + (self.crop.x >> self.format.chroma.subsampling(component).0) * step
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::NamedFormat::{Uyvy, Vuya, Y210, Y410, Y412, Yuy2};

    /// These are the blocks of Mesa's formats, by which AMD's GPUs tile.
    #[test]
    fn a_texel_of_a_packed_format_is_its_block() {
        for (named, pixels, bytes) in [
            (Yuy2, 2, 4),
            (Uyvy, 2, 4),
            (Y210, 2, 8),
            (Vuya, 1, 4),
            (Y410, 1, 4),
            (Y412, 1, 8),
        ] {
            let whole = PixelFormat::from(named);
            for format in [
                whole,
                PixelFormat {
                    chroma: Chroma::None,
                    ..whole
                },
            ] {
                let ((right, _), texel) = format.grid(0);
                assert_eq!((1 << right, texel.bytes()), (pixels, bytes), "{named}");
            }
        }
    }
}
