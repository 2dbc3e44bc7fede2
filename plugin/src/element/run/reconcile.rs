//! The size, depth and chroma at which two unlike pictures are compared.

use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};

use vmafcompare::{Delivery, DisplayInfo};
use vmafcompare_core::format::{Conversion, Filter, FrameFormat, Grid, Siting};

/// What H.264 and H.265 assume.
const USUAL_SITING: Siting = Siting {
    left: true,
    top: false,
};
/// Encoders round sides to even numbers, which may change a ratio by this many pixels.
const ROUNDING_PIXELS: f64 = 2.0;

/// The `size` setting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScoringSize {
    Reference,
    Distorted,
    Same,
    Fixed(u32, u32),
}

/// All about a frame that decides how it is scored, and what the setup message says of it.
#[derive(Debug, PartialEq)]
pub struct Format {
    pub shape: FrameFormat,
    pub display: DisplayInfo,
    pub delivery: Delivery,
}

pub struct Reconciled {
    pub shape: FrameFormat,
    /// The reference's, the distorted stream's, and the one that is scored.
    pub sitings: [Siting; 3],
    pub doubt: Option<String>,
}

impl FromStr for ScoringSize {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.trim() {
            "reference" => Self::Reference,
            "distorted" => Self::Distorted,
            "same" => Self::Same,
            other => {
                let side = |text: &str| {
                    text.trim()
                        .parse()
                        .ok()
                        .filter(|side| (1..=FrameFormat::MAX_SIDE).contains(side))
                };
                let sides = other
                    .split_once(['x', 'X', '×'])
                    .and_then(|(width, height)| side(width).zip(side(height)));
                let largest = FrameFormat::MAX_SIDE;
                let (width, height) = sides.with_context(|| {
                    format!(
                        "size is reference, distorted, same or WIDTHxHEIGHT with sides up to {largest}, not {text:?}"
                    )
                })?;
                Self::Fixed(width, height)
            }
        })
    }
}

impl Format {
    fn size(&self) -> (u32, u32) {
        (self.shape.width, self.shape.height)
    }

    /// As it is shown.
    fn aspect(&self) -> f64 {
        f64::from(self.shape.width) * self.display.pixel_aspect / f64::from(self.shape.height)
    }

    fn describe(&self) -> String {
        format!(
            "{}x{} ({:.3}:1)",
            self.shape.width,
            self.shape.height,
            self.aspect()
        )
    }
}

pub fn reconcile(formats: [&Format; 2], size: ScoringSize, filter: Filter) -> Result<Reconciled> {
    let [reference, distorted] = formats;
    let both = || {
        format!(
            "ref_sink has {} pictures and dist_sink {}",
            reference.describe(),
            distorted.describe()
        )
    };
    let rounding =
        |format: &Format| ROUNDING_PIXELS / f64::from(format.shape.width.min(format.shape.height));
    let same_aspect = (reference.aspect() / distorted.aspect()).ln().abs()
        <= rounding(reference).max(rounding(distorted));
    let (leader, mut doubt) = (usize::from(size == ScoringSize::Distorted), None);
    let (width, height) = match size {
        ScoringSize::Fixed(width, height) => (width, height),
        _ if reference.size() == distorted.size() => {
            doubt = (!same_aspect).then(|| format!("{}; they are compared pixel by pixel", both()));
            reference.size()
        }
        ScoringSize::Same => bail!("{}, and size=same forbids scaling", both()),
        ScoringSize::Reference | ScoringSize::Distorted => {
            let (width, height) = formats[leader].size();
            ensure!(
                same_aspect,
                "{}; crop or pad one, or set size={width}x{height} to stretch it",
                both()
            );
            (width, height)
        }
    };
    let depth = reference.shape.depth.max(distorted.shape.depth);
    let shape = FrameFormat {
        width,
        height,
        depth,
        chroma: formats[leader].shape.chroma,
    };
    // A side that does not state its siting most likely has the other's.
    let stated = formats.map(|format| format.display.siting);
    let sitings =
        [0, 1, leader].map(|side| stated[side].or(stated[1 - side]).unwrap_or(USUAL_SITING));
    for (format, siting) in formats
        .into_iter()
        .zip(sitings)
        .filter(|(format, _)| format.shape != shape)
    {
        let (source, target) = (
            Grid {
                format: format.shape,
                siting,
            },
            Grid {
                format: shape,
                siting: sitings[2],
            },
        );
        Conversion {
            source,
            target,
            filter,
        }
        .check()?;
    }
    Ok(Reconciled {
        shape,
        sitings,
        doubt,
    })
}
