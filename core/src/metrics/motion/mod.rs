//! Motion: how much the blurred reference changes from frame to frame.

mod float;

mod integer;

pub(super) use float::DESCRIPTOR as FLOAT;
pub use float::{Filter, FloatMotion, MeanDifference, Measurement, halved_positions};
pub(super) use integer::DESCRIPTOR as INTEGER;
pub use integer::{Difference, Motion};

use super::{Feature, Needs, OptionSpec};

const FORCE_ZERO: OptionSpec = OptionSpec::flag("motion_force_zero", false).suffixed("force_0");
const BLEND_FACTOR: OptionSpec =
    OptionSpec::number("motion_blend_factor", 1.0, 0.0, 1.0).suffixed("mbf");
const BLEND_OFFSET: OptionSpec =
    OptionSpec::number("motion_blend_offset", 40.0, 0.0, 1000.0).suffixed("mbo");
const FPS_WEIGHT: OptionSpec =
    OptionSpec::number("motion_fps_weight", 1.0, 0.0, 5.0).suffixed("mfw");
const MAX_VALUE: OptionSpec =
    OptionSpec::number("motion_max_val", 10000.0, 0.0, 10000.0).suffixed("mmxv");

/// What motion needs when it compares frames that lie `frames_back` apart; see [`FrameWindow`](super::FrameWindow).
fn needs(frames_back: u8) -> Needs {
    Needs {
        past: 2 * frames_back,
        future: frames_back,
        ..Needs::ALONE
    }
}

fn capped(feature: &Feature, motion: f64) -> f64 {
    motion.min(feature.number(&MAX_VALUE))
}

/// The changes around a reference frame, from which the scores are made.
struct Changes<'a> {
    feature: &'a Feature,
    /// The distance between the two frames compared. The first frames have nothing that far back.
    frames_back: u64,
    /// The weighted mean difference at a reference frame, unless the stream ended before it.
    measured: &'a dyn Fn(u64) -> Option<f64>,
}

impl Changes<'_> {
    fn at(&self, index: u64) -> Option<f64> {
        let still = index < self.frames_back || self.feature.flag(&FORCE_ZERO);
        (self.measured)(index).map(|change| if still { 0.0 } else { change })
    }

    /// The smaller of the changes into and out of the frame, so that a cut is not motion.
    fn motion2(&self, index: u64) -> f64 {
        if index < self.frames_back {
            return 0.0;
        }
        let before =
            Some(index + 1 - self.frames_back).filter(|&before| before >= self.frames_back);
        match (
            before.and_then(|before| self.at(before)),
            self.at(index + 1),
        ) {
            (_, None) => self.at(index).unwrap_or(0.0),
            (None, Some(after)) => after,
            (Some(before), Some(after)) => before.min(after),
        }
    }

    /// `motion2` compressed above the blend offset. The first frames borrow the first real change.
    fn blended(&self, index: u64) -> f64 {
        let motion = if index < self.frames_back {
            self.at(self.frames_back).unwrap_or(0.0)
        } else {
            self.motion2(index)
        };
        let factor = self.feature.number(&BLEND_FACTOR);
        capped(
            self.feature,
            motion * factor + (1.0 - factor) * motion.min(self.feature.number(&BLEND_OFFSET)),
        )
    }
}
