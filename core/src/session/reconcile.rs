//! The size, depth and chroma at which two unlike pictures are compared.

use super::Settings;
use crate::backend::{Delivery, Sitings};
use crate::event::Warning;
use crate::format::{Conversion, DisplayInfo, FrameFormat, Grid, Siting};
use crate::{Error, PerSide, ScoringSize, Side, SizeMismatch};

/// What H.264 and H.265 assume.
const USUAL_SITING: Siting = Siting {
    left: true,
    top: false,
};
/// Encoders round sides to even numbers, which may change a ratio by this many pixels.
const ROUNDING_PIXELS: f64 = 2.0;

/// All about a track's frames that decides how they are scored, and what the setup event says of them.
#[derive(Debug, PartialEq)]
pub struct StreamFormat {
    pub frame: FrameFormat,
    pub display: DisplayInfo,
    pub delivery: Delivery,
}

pub struct Reconciled {
    pub format: FrameFormat,
    pub sitings: Sitings,
    pub warning: Option<Warning>,
}

impl StreamFormat {
    fn size(&self) -> (u32, u32) {
        (self.frame.width, self.frame.height)
    }

    /// The picture's width over its height, as it is shown.
    fn aspect(&self) -> f64 {
        f64::from(self.frame.width) * self.display.pixel_aspect / f64::from(self.frame.height)
    }

    /// By what share rounding its sides may have changed the aspect ratio.
    fn rounding(&self) -> f64 {
        ROUNDING_PIXELS / f64::from(self.frame.width.min(self.frame.height))
    }

    fn describe(&self) -> String {
        let (width, height) = self.size();
        format!("{width}x{height} ({:.3}:1)", self.aspect())
    }
}

/// `track` is the number of the distorted track.
pub fn reconcile(
    track: usize,
    streams: PerSide<&StreamFormat>,
    settings: &Settings,
) -> Result<Reconciled, Error> {
    let PerSide {
        reference,
        distorted,
    } = streams;
    let sizes = || SizeMismatch {
        track,
        reference: reference.describe(),
        distorted: distorted.describe(),
    };
    let same_aspect = (reference.aspect() / distorted.aspect()).ln().abs()
        <= reference.rounding().max(distorted.rounding());
    let leader = if settings.size == ScoringSize::Distorted {
        Side::Distorted
    } else {
        Side::Reference
    };
    let mut warning = None;
    let (width, height) = match settings.size {
        ScoringSize::Fixed(width, height) => (width, height),
        _ if reference.size() == distorted.size() => {
            warning = (!same_aspect).then(|| Warning::AspectsDiffer(sizes()));
            reference.size()
        }
        ScoringSize::Same => return Err(Error::SizesDiffer(sizes())),
        _ if same_aspect => streams[leader].size(),
        _ => {
            let (width, height) = streams[leader].size();
            return Err(Error::AspectsDiffer {
                sizes: sizes(),
                stretched: ScoringSize::Fixed(width, height),
            });
        }
    };
    let format = FrameFormat {
        width,
        height,
        depth: reference.frame.depth.max(distorted.frame.depth),
        chroma: streams[leader].frame.chroma,
    };
    // A side that does not state its siting most likely has the other's.
    let sources = PerSide::from_fn(|side| {
        let stated = streams[side].display.siting;
        stated
            .or(streams[side.other()].display.siting)
            .unwrap_or(USUAL_SITING)
    });
    let sitings = Sitings {
        sources,
        scored: sources[leader],
    };
    for side in Side::BOTH {
        if streams[side].frame != format {
            let conversion = Conversion {
                source: Grid {
                    format: streams[side].frame,
                    siting: sources[side],
                },
                target: Grid {
                    format,
                    siting: sitings.scored,
                },
                filter: settings.scaler,
            };
            conversion.check()?;
        }
    }
    Ok(Reconciled {
        format,
        sitings,
        warning,
    })
}
