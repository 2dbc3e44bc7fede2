//! The mean of each scale's largest values.

use super::{Analysis, SCALES};
use crate::metrics::PlanBuilder;
use crate::metrics::sums::{SumRange, WIDE_SUM_PARTS, set_limb_sum, wide_sum};

const SUMS_PER_SCALE: usize = 2 * WIDE_SUM_PARTS;
/// A pixel's banding is zero or a float from 1/2 up to 2^14, so it is a whole number of these parts of one.
pub const FIXED_POINT_ONE: f64 = (1 << 24) as f64;

/// One scale's two sums, in fixed point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PooledValues {
    pub excess: u128,
    pub smallest: u128,
}

#[derive(Clone)]
pub struct Pool {
    /// How many of each scale's largest values count.
    pub pooled_counts: [u32; SCALES],
    /// Each scale has two wide sums, with 24 fractional bits: by how much the pooled values exceed the smallest of
    /// them, and that smallest value.
    pub sums: SumRange,
}

impl Pool {
    pub(super) fn new(builder: &mut PlanBuilder, analysis: &Analysis) -> Self {
        let pooled_count = |scale| {
            let [width, height] = analysis.scale_size(scale);
            ((analysis.pooled_share * f64::from(width * height)) as u32).max(1)
        };
        Self {
            pooled_counts: std::array::from_fn(pooled_count),
            sums: builder.sums(SCALES * SUMS_PER_SCALE),
        }
    }

    pub fn set(&self, sums: &mut [u64], scale: usize, pooled: PooledValues) {
        let sums = &mut self.sums.of_mut(sums)[scale * SUMS_PER_SCALE..][..SUMS_PER_SCALE];
        let (excess, smallest) = sums.split_at_mut(WIDE_SUM_PARTS);
        set_limb_sum(excess, pooled.excess);
        set_limb_sum(smallest, pooled.smallest);
    }

    /// The means run from the finest scale to the coarsest.
    pub(super) fn means(&self, sums: &[u64]) -> impl Iterator<Item = f64> {
        self.sums
            .of(sums)
            .chunks(SUMS_PER_SCALE)
            .zip(self.pooled_counts)
            .map(|(sums, count)| {
                let (excess, smallest) = sums.split_at(WIDE_SUM_PARTS);
                (wide_sum(excess) + wide_sum(smallest) * f64::from(count))
                    / FIXED_POINT_ONE
                    / f64::from(count)
            })
    }
}
