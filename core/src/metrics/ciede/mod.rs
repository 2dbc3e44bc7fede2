//! The mean CIEDE2000 colour difference, on a logarithmic scale.

mod chroma;

use super::sums::{LIMBS, SumRange, limb_sum};
use super::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, PlanBuilder, Sums, Unit,
    Values,
};
use crate::format::{Chroma, FrameFormat};
use crate::refusal::{Checked, refuse};
pub use chroma::ChromaLayout;

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "ciede",
    range: "dB",
    purpose: "Colour difference in SDR; in AOM's test conditions",
    options: &[],
    min_side: 2,
    model_inputs: &[(KEY, KEY)],
    keys: &[KeySpec::new(KEY, Direction::Higher, Unit::Decibels)],
    needs: |_| Needs::PLANES,
    plan,
};

const KEY: &str = "ciede2000";
/// The score of a mean difference of 1.
const UNIT_SCORE: f64 = 45.0;

/// A difference of 1 in the sums.
pub const DIFFERENCE_UNIT: f64 = (1u64 << 48) as f64;

pub struct Ciede {
    pub chroma: ChromaLayout,
    /// The limb sum of all pixels' differences.
    pub difference: SumRange,
    feature: Feature,
    format: FrameFormat,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let format = builder.format;
    let [_, cb, cr] = format.planes().collect::<Vec<_>>()[..] else {
        refuse!("{format} has no chroma")
    };
    Ok(Metric::Ciede(Ciede {
        chroma: ChromaLayout::new(format, [cb, cr]),
        difference: builder.sums(LIMBS),
        feature: features[0].clone(),
        format,
    }))
}

impl Finalize for Ciede {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let mean =
            limb_sum(self.difference.of(sums.pair)) / DIFFERENCE_UNIT / self.format.pixels() as f64;
        values.put(&self.feature, KEY, UNIT_SCORE - 20.0 * mean.log10());
    }

    fn caveat(&self) -> Option<&'static str> {
        (self.format.chroma == Chroma::Yuv422).then_some(
            "libvmaf misreads 4:2:2 chroma in ciede, and so does this score; convert to 4:4:4",
        )
    }
}
