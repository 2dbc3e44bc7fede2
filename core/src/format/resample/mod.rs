//! Bringing a frame to the framing, size, depth, chroma and colour that it is scored at.

mod taps;

use super::encoding::Recolouring;
use super::error::FormatError;
use super::ictcp::HdrSource;
use super::layout::Crop;
use super::mask::Mask;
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
    /// The part of the source that is used.
    pub window: Crop,
    pub recolouring: Option<Recolouring>,
    /// With this it goes by an [`ictcp::Recipe`](super::ictcp::Recipe), and not by [`Self::planes`].
    pub hdr: Option<HdrSource>,
    pub target: Grid,
    pub filter: Filter,
    /// What is painted over in the target.
    pub mask: Mask,
}

/// One plane of the target: a constant, to which each term is added in turn. The result is rounded down.
///
/// Scaling and a change of colour are both linear, so this does both with one rounding.
pub struct PlaneMix {
    pub constant: f32,
    pub terms: Vec<Term>,
    /// The samples that are [grey](Mask::grey) instead.
    pub mask: Mask,
}

/// A plane of the source that is filtered down its columns, then along its rows, and then weighed.
pub struct Term {
    pub component: usize,
    pub columns: Taps,
    pub rows: Taps,
    pub weight: f32,
}

impl Grid {
    pub(super) fn axes(self, component: usize) -> [Axis; 2] {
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
    /// Whether metrics can read the source as it is. Chroma that none of them wants is no hindrance.
    pub fn is_needless(self) -> bool {
        let mut source = self.source.format;
        if self.target.format.chroma.components() == 1 {
            source.chroma = self.target.format.chroma;
        }
        source == self.target.format
            && self.window.size() == source.size()
            && self.recolouring.is_none()
            && self.hdr.is_none()
            && self.mask.is_empty()
    }

    /// The window, as a picture of its own.
    pub(super) fn used(self) -> Grid {
        let format = FrameFormat {
            width: self.window.width,
            height: self.window.height,
            ..self.source.format
        };
        Grid {
            format,
            ..self.source
        }
    }

    /// How each plane of the target is made. The conversion must have been [checked](Self::check).
    pub fn planes(self) -> Vec<PlaneMix> {
        let depths = [self.source.format.depth, self.target.format.depth];
        let planes = self.used().format.planes();
        let components = planes.filter(|of| of.width > 0 && of.height > 0).count();
        let mix = self.recolouring.map(|of| of.mix(depths, components));
        let plane = |component: usize| {
            let (weights, constant) = mix.map_or_else(
                || {
                    let mut weights = [0.0; 3];
                    weights[component] = f64::from(1 << depths[1]) / f64::from(1 << depths[0]);
                    (weights, 0.0)
                },
                |mix| mix[component],
            );
            let sources = (0..components).filter(|&source| weights[source] != 0.0);
            PlaneMix {
                constant: (constant + 0.5) as f32,
                terms: sources
                    .map(|source| self.term(source, component, weights[source] as f32))
                    .collect(),
                mask: self.mask.in_plane(self.target.format, component),
            }
        };
        (0..self.target.format.chroma.components())
            .map(plane)
            .collect()
    }

    fn term(self, source: usize, target: usize, weight: f32) -> Term {
        let from = self.used().axes(source);
        let to = self.target.axes(target);
        let starts = [self.window.x, self.window.y];
        let [columns, rows] = [0, 1].map(|axis| {
            Taps::new(self.filter, from[axis], to[axis])
                .moved(starts[axis] >> from[axis].subsampling)
        });
        Term {
            component: source,
            columns,
            rows,
            weight,
        }
    }

    pub fn check(self) -> Result<(), FormatError> {
        let source = self.used().format;
        let target = self.target.format;
        if source.chroma.components() < target.chroma.components() {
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
        let read = source.planes().take(target.chroma.components());
        if read.chain(target.planes()).any(is_empty) {
            return Err(FormatError::TooSmallToScale {
                from: source.to_string(),
                to: target.to_string(),
            });
        }
        Ok(())
    }
}
