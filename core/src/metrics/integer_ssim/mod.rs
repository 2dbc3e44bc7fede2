//! SSIM of full-size luma from integer moments, with a window that is cut off at the picture's edges.

use super::sums::{SumRange, WIDE_SUM_PARTS, wide_sum};
use super::{
    DamageMap, Descriptor, Direction, Feature, Finalize, KeySpec, MapSums, MappedScale, Metric,
    Needs, PlanBuilder, Sums, Unit, Values,
};
use crate::refusal::{Checked, require};

const KEY: &str = "ssim";

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: KEY,
    range: "up to 1",
    purpose: "Structural similarity of luma, in Xiph's integer form",
    options: &[],
    min_side: 1,
    model_inputs: &[(KEY, KEY)],
    keys: &[KeySpec::new(KEY, Direction::Higher, Unit::Ratio)],
    needs: |_| Needs::LUMA,
    plan,
};

/// Beyond this, libvmaf's weighted squares overflow 32 bits.
const MAX_DEPTH: u32 = 12;
/// The fractional bits of a window's weighted loss.
pub const LOSS_BITS: u32 = 12;

pub struct IntegerSsim {
    feature: Feature,
    /// The windows' weights, and the wide sum of each weight times its window's shortfall from 1.
    pub sums: SumRange,
    /// A cell has its part of that wide sum.
    pub map: MapSums,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let depth = builder.format.depth;
    require!(
        depth <= MAX_DEPTH,
        "it takes at most {MAX_DEPTH} bits, not {depth}; float_ssim takes any depth"
    );
    let windows = MappedScale::new(builder.format.size(), 1);
    Ok(Metric::IntegerSsim(IntegerSsim {
        map: MapSums::new(builder, &features[0], [windows]),
        feature: features[0].clone(),
        sums: builder.sums(1 + WIDE_SUM_PARTS),
    }))
}

impl Finalize for IntegerSsim {
    fn map(&self, sums: &[u64]) -> Option<DamageMap> {
        let whole = f64::from(1 << LOSS_BITS) * self.sums.of(sums)[0] as f64;
        self.map
            .draw(sums, |_, _| |cell: &[u64]| cell[0] as f64 / whole)
    }

    fn score(&self, sums: &Sums, values: &mut Values) {
        let sums = self.sums.of(sums.pair);
        values.put(
            &self.feature,
            KEY,
            1.0 - wide_sum(&sums[1..]) / f64::from(1 << LOSS_BITS) / sums[0] as f64,
        );
    }
}
