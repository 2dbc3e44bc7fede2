//! Bringing a frame to the size, depth and chroma that it is scored at.

mod taps;

use super::error::FormatError;
use super::planes::{FrameFormat, StorePlane};
pub use taps::{Axis, Filter, Taps};

/// The most by which a side may shrink: a quad's source must still fit a workgroup's span.
const MAX_REDUCTION: u32 = 32;

/// Whether chroma samples lie on the first luma column, and row, that they cover. Otherwise they lie in the middle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Siting {
    pub left: bool,
    pub top: bool,
}

/// Where all of a picture's samples lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub format: FrameFormat,
    pub siting: Siting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion {
    pub source: Grid,
    pub target: Grid,
    pub filter: Filter,
}

impl Grid {
    pub fn axes(self, component: usize) -> [Axis; 2] {
        let (right, down) = self.format.chroma.subsampling(component);
        [
            Axis {
                pixels: self.format.width,
                subsampling: right,
                cosited: self.siting.left,
            },
            Axis {
                pixels: self.format.height,
                subsampling: down,
                cosited: self.siting.top,
            },
        ]
    }
}

impl Conversion {
    pub fn check(self) -> Result<(), FormatError> {
        let source = self.source.format;
        let target = self.target.format;
        if source.chroma.components() != target.chroma.components() {
            return Err(FormatError::ChromaMismatch {
                from: source.to_string(),
                to: target.to_string(),
            });
        }
        if source.width > MAX_REDUCTION * target.width
            || source.height > MAX_REDUCTION * target.height
        {
            return Err(FormatError::ShrinksTooMuch {
                from: source.to_string(),
                to: target.to_string(),
                limit: MAX_REDUCTION,
            });
        }
        let is_empty = |plane: StorePlane| plane.width == 0 || plane.height == 0;
        if source.planes().chain(target.planes()).any(is_empty) {
            return Err(FormatError::TooSmallToScale {
                from: source.to_string(),
                to: target.to_string(),
            });
        }
        Ok(())
    }
}
