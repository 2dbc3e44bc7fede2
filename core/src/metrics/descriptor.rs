//! What is known of a metric before any format is.

use super::{Feature, KeySpec, Metric, OptionSpec, PlanBuilder};
use crate::refusal::Checked;

/// Describes what libvmaf calls a feature extractor.
pub(super) struct Descriptor {
    pub name: &'static str,
    /// For people: the values of its first key, and what it is good for.
    pub range: &'static str,
    pub purpose: &'static str,
    pub options: &'static [OptionSpec],
    /// The smallest width and height at which libvmaf's result is defined.
    pub min_side: u32,
    /// Values that a model may use: its name for each, and the key before any option suffix.
    pub model_inputs: &'static [(&'static str, &'static str)],
    /// Every key that the metric yields belongs to one of these families.
    pub keys: &'static [KeySpec],
    pub needs: fn(&Feature) -> Needs,
    /// Checks the options against the format and lays out the sums. It gets all the option sets that were asked
    /// for at once, so that they share their work.
    pub plan: fn(&mut PlanBuilder, &[Feature]) -> Checked<Metric>,
}

/// What a feature reads besides the luma of a distorted frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// It compares two streams. One that reads only the reference, as motion does, can read a lone stream instead.
    pub reference: bool,
    pub chroma: bool,
    /// The frames' [`Colour`](crate::format::Colour).
    pub colour: bool,
    /// That colour must be SDR.
    pub sdr: bool,
    /// It has not been told the frame rate yet.
    pub frame_rate: bool,
    /// The most pairs before its own whose frames a pair's scores depend on.
    pub earlier_pairs: u8,
    /// The most reference frames before a pair's own that its motion depends on.
    pub past: u8,
    /// The most frames after a pair's own that its scores depend on.
    pub future: u8,
}

impl Needs {
    /// The luma of one pair.
    pub(super) const LUMA: Self = Self {
        reference: true,
        chroma: false,
        colour: false,
        sdr: false,
        frame_rate: false,
        earlier_pairs: 0,
        past: 0,
        future: 0,
    };
    /// The luma of one distorted frame.
    pub(super) const ALONE: Self = Self {
        reference: false,
        ..Self::LUMA
    };
    /// All the planes of one pair.
    pub(super) const PLANES: Self = Self {
        chroma: true,
        ..Self::LUMA
    };
    /// The light of one pair.
    pub(super) const LIGHT: Self = Self {
        colour: true,
        ..Self::PLANES
    };

    pub fn union(self, other: Self) -> Self {
        Self {
            reference: self.reference || other.reference,
            chroma: self.chroma || other.chroma,
            colour: self.colour || other.colour,
            frame_rate: self.frame_rate || other.frame_rate,
            sdr: self.sdr || other.sdr,
            earlier_pairs: self.earlier_pairs.max(other.earlier_pairs),
            past: self.past.max(other.past),
            future: self.future.max(other.future),
        }
    }
}
