//! Blur, by Marziliano and others (2002), as FFmpeg's `blurdetect` filter computes it: the mean width of the
//! distorted luma's edges, in pixels.
//!
//! Edges are found in Canny's way. An edge reaches as far, both ways along its gradient, as the smoothed picture keeps
//! rising or falling.

use super::sums::{SumRange, WIDE_SUM_PARTS, wide_sum};
use super::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, PlanBuilder, Sums, Unit,
    Values,
};
use crate::refusal::Checked;

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "blur",
    range: "pixels",
    purpose: "The width of edges",
    options: &[],
    min_side: SMOOTHING.len() as u32,
    model_inputs: &[],
    keys: &[KeySpec::new("blur", Direction::Lower, Unit::Score)],
    needs: |_| Needs::ALONE,
    plan,
};

/// A Gaussian of deviation 1.4. The result is rounded down, and the two outermost rows and columns stay as they are.
pub const SMOOTHING: [[u16; 5]; 5] = [
    [2, 4, 5, 4, 2],
    [4, 9, 12, 9, 4],
    [5, 12, 15, 12, 5],
    [4, 9, 12, 9, 4],
    [2, 4, 5, 4, 2],
];
pub const SMOOTHING_TOTAL: u16 = 159;
/// A ridge of the gradient above the first is an edge beside one above the second, which is an edge anywhere.
pub const WEAK_GRADIENT: u16 = 15;
pub const STRONG_GRADIENT: u16 = 30;
/// The tangents of 22.5 and of 67.5 degrees, in units of 2^-16. They part the gradient's four directions.
pub const SECTOR_TANGENTS: [i32; 2] = [27146, 158218];
/// The most steps that an edge is followed for, each way.
pub const MAX_REACH: usize = 50;
/// Widths are added up in units of 2^-24 pixels, in which each is a whole number.
pub const WIDTH_BITS: u32 = 24;

pub struct Blur {
    feature: Feature,
    /// The number of edge pixels that have a width, and the wide sum of those widths.
    pub sums: SumRange,
}

/// The width of a diagonal edge, for each number of steps.
pub fn diagonal_widths() -> [u32; 2 * MAX_REACH + 1] {
    std::array::from_fn(|steps| ((steps as f64 * 0.7) as f32 * (1 << WIDTH_BITS) as f32) as u32)
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    Ok(Metric::Blur(Blur {
        feature: features[0].clone(),
        sums: builder.sums(1 + WIDE_SUM_PARTS),
    }))
}

impl Finalize for Blur {
    fn score(&self, sums: &Sums, values: &mut Values) {
        /// A picture with less than this in all has no edges to speak of, and so no value.
        const MIN_TOTAL: f64 = 2.0;
        let sums = self.sums.of(sums.pair);
        let total = wide_sum(&sums[1..]) / f64::from(1 << WIDTH_BITS);
        let mean = if total < MIN_TOTAL {
            f64::NAN
        } else {
            total / sums[0] as f64
        };
        values.put(&self.feature, "blur", mean as f32);
    }
}
