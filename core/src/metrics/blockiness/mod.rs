//! Blockiness, by Muijs and Kirenko (2005), as FFmpeg's `blockdetect` filter computes it for a first frame.
//!
//! Each step between two columns of the distorted luma is divided by the six steps around it, and added up down the
//! picture. The value is how much larger these totals are on a grid than off it, for the period and the direction
//! where that is most. All sums are floats, added in order.

use std::ops::{Range, RangeInclusive};

use super::sums::SumRange;
use super::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, PlanBuilder, Sums, Unit,
    Values,
};
use crate::refusal::Checked;

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "blockiness",
    range: "about 1 and up",
    purpose: "Visible block edges",
    options: &[],
    min_side: 2 * NEIGHBOURS as u32 + 2,
    model_inputs: &[],
    keys: &[KeySpec::new("blockiness", Direction::Lower, Unit::Ratio)],
    needs: |_| Needs::ALONE,
    plan,
};

/// The sizes of block that are tried.
pub const PERIODS: RangeInclusive<usize> = 3..=24;
/// A step is compared with this many on either side.
pub const NEIGHBOURS: usize = 3;

pub struct Blockiness {
    feature: Feature,
    /// For the steps between columns, and then for those between rows: a sum for each period, which holds two floats.
    /// The low one is the total on the grid, where each place takes the largest of itself and its two neighbours.
    /// The high one is the total off it.
    pub sums: [SumRange; 2],
    size: [usize; 2],
}

/// The places, along a side of this length, whose step to the next sample has all its neighbours.
pub fn measured(length: usize) -> Range<usize> {
    NEIGHBOURS..length - NEIGHBOURS - 1
}

pub fn is_on_grid(place: usize, period: usize) -> bool {
    place % period == period - 1
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    Ok(Metric::Blockiness(Blockiness {
        feature: features[0].clone(),
        sums: [(); 2].map(|()| builder.sums(PERIODS.count())),
        size: builder.format.size().map(|length| length as usize),
    }))
}

impl Finalize for Blockiness {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let mut largest = 0.0f32;
        for (range, length) in self.sums.iter().zip(self.size) {
            let places = measured(length);
            for (period, &totals) in PERIODS.zip(range.of(sums.pair)) {
                let [on_grid, off_grid]: [f32; 2] = bytemuck::cast(totals);
                let count_on = places.end / period - places.start / period;
                let count_off = places.len() - count_on;
                // Where there is no step or no place, the ratio is NaN, which `max` passes over.
                largest = largest.max((on_grid / count_on as f32) / (off_grid / count_off as f32));
            }
        }
        values.put(&self.feature, "blockiness", largest);
    }
}
