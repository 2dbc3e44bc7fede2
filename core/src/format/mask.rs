//! The rectangles of a picture that are painted over before it is scored.

use super::{Crop, FrameFormat};

/// It is held by value, since it is part of every [`Conversion`](super::Conversion).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask {
    rectangles: [Crop; Self::MAX_RECTANGLES],
    count: usize,
}

impl Mask {
    pub const MAX_RECTANGLES: usize = 16;
    pub const NONE: Self = Self {
        rectangles: [Crop {
            x: 0,
            y: 0,
            width: 0,
            height: 0,
        }; Self::MAX_RECTANGLES],
        count: 0,
    };

    pub fn rectangles(&self) -> &[Crop] {
        &self.rectangles[..self.count]
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The same parts of a picture of another size, with every sample that they touch.
    pub fn scaled(&self, from: [u32; 2], to: [u32; 2]) -> Self {
        let scale = |rectangle: &Crop| {
            let along = |axis: usize, start: u32, length: u32| {
                let first = start * to[axis] / from[axis];
                (
                    first,
                    ((start + length) * to[axis]).div_ceil(from[axis]) - first,
                )
            };
            let (x, width) = along(0, rectangle.x, rectangle.width);
            let (y, height) = along(1, rectangle.y, rectangle.height);
            Crop {
                x,
                y,
                width,
                height,
            }
        };
        self.rectangles().iter().map(scale).collect()
    }

    /// The samples that it touches in one plane of a picture of this format.
    pub fn in_plane(&self, format: FrameFormat, component: usize) -> Self {
        let (right, down) = format.chroma.subsampling(component);
        let narrow = |rectangle: &Crop| {
            let along = |shift: u32, start: u32, length: u32, side: u32| {
                let first = start >> shift;
                (
                    first,
                    (start + length)
                        .div_ceil(1 << shift)
                        .min(side >> shift)
                        .saturating_sub(first),
                )
            };
            let (x, width) = along(right, rectangle.x, rectangle.width, format.width);
            let (y, height) = along(down, rectangle.y, rectangle.height, format.height);
            Crop {
                x,
                y,
                width,
                height,
            }
        };
        self.rectangles().iter().map(narrow).collect()
    }

    /// What every plane is painted with: the middle of its range.
    pub fn grey(depth: u32) -> u16 {
        1 << (depth - 1)
    }
}

impl Default for Mask {
    fn default() -> Self {
        Self::NONE
    }
}

/// Empty rectangles are left out, and so are those that there is no room for.
impl FromIterator<Crop> for Mask {
    fn from_iter<I: IntoIterator<Item = Crop>>(rectangles: I) -> Self {
        let mut mask = Self::NONE;
        let rectangles = rectangles
            .into_iter()
            .filter(|of| of.width > 0 && of.height > 0);
        for (place, rectangle) in mask.rectangles.iter_mut().zip(rectangles) {
            *place = rectangle;
            mask.count += 1;
        }
        mask
    }
}
