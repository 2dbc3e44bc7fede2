//! Spatial and temporal information, of ITU-T P.910, as FFmpeg's `siti` filter computes them.
//!
//! SI is the standard deviation of the Sobel gradient's magnitude, and TI that of the change since the last frame.
//! Both read the distorted luma, brought to full range.

use super::sums::{LIMBS, SumRange, limb_total};
use super::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, PlanBuilder, Sums, Unit,
    Values,
};
use crate::refusal::Checked;

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "siti",
    range: "0 and up",
    purpose: "How hard a scene is to encode",
    options: &[],
    min_side: 3,
    model_inputs: &[],
    keys: &[
        KeySpec::new("si", Direction::Neither, Unit::Levels),
        KeySpec::new("ti", Direction::Neither, Unit::Levels),
    ],
    needs: |_| Needs {
        earlier_pairs: 1,
        ..Needs::ALONE
    },
    plan,
};

/// A magnitude is rounded to the steps that a sample of this depth would have, so that its sums are integers.
pub const MAGNITUDE_DEPTH: u32 = 18;
/// A limb sum of some values, and one of their squares.
pub const MOMENT_SUMS: usize = 2 * LIMBS;

pub struct Siti {
    feature: Feature,
    /// The moments of the magnitudes, without the picture's border, and then those of the changes. Each change has
    /// the peak added, which keeps it positive and leaves the deviation as it is.
    pub sums: SumRange,
    inner_pixels: u64,
    pixels: u64,
    depth: u32,
}

/// Stretches a sample of limited range to full range, rounding down.
#[inline(always)]
pub fn to_full_range(sample: u32, depth: u32) -> u32 {
    let [black, white] = [16, 235].map(|level| level << (depth - u8::BITS));
    ((1 << depth) - 1) * (sample.clamp(black, white) - black) / (white - black)
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let format = builder.format;
    builder.keep_pairs(1);
    Ok(Metric::Siti(Siti {
        feature: features[0].clone(),
        sums: builder.sums(2 * MOMENT_SUMS),
        inner_pixels: u64::from(format.width - 2) * u64::from(format.height - 2),
        pixels: format.pixels(),
        depth: format.depth,
    }))
}

fn deviation(moments: &[u64], count: u64) -> f64 {
    let (values, squares) = moments.split_at(LIMBS);
    let spread =
        (u128::from(count) * limb_total(squares)).saturating_sub(limb_total(values).pow(2));
    (spread as f64).sqrt() / count as f64
}

impl Finalize for Siti {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let (magnitudes, changes) = self.sums.of(sums.pair).split_at(MOMENT_SUMS);
        let steps = f64::from(1u32 << (MAGNITUDE_DEPTH - self.depth));
        values.put(
            &self.feature,
            "si",
            deviation(magnitudes, self.inner_pixels) / steps,
        );
        values.put(&self.feature, "ti", deviation(changes, self.pixels));
    }
}
