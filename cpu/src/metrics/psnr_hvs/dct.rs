//! Xiph.Org's 8-point integer DCT. Its roundings are part of the metric.

use std::ops::{Add, Sub};

use super::SIDE;

pub(super) const FACTOR_BITS: u32 = 15;

/// The three shears that make up a rotation.
type Rotation = [i16; 3];
const QUARTER_PI: Rotation = [-13573, 23170, -13573];
const THREE_EIGHTHS_PI: Rotation = [-21895, 30274, -21895];
const SCALED_QUARTER_PI: Rotation = [19195, 23170, -29956];
const SIXTEENTH_PI: Rotation = [3227, -6393, 3227];
const THREE_SIXTEENTHS_PI: Rotation = [9940, -18205, 9940];

/// The transform, on numbers or on vectors of them.
pub(super) trait Dct: Copy {
    type Value: Copy + Add<Output = Self::Value> + Sub<Output = Self::Value>;

    /// Rounds towards zero.
    fn halve(self, value: Self::Value) -> Self::Value;

    /// Multiplies by a positive fraction of [`FACTOR_BITS`], and rounds halves up.
    fn scale(self, value: Self::Value, factor: i16) -> Self::Value;

    /// The product is rounded before it takes the factor's sign.
    #[inline(always)]
    fn shear(self, target: Self::Value, source: Self::Value, factor: i16) -> Self::Value {
        let product = self.scale(source, factor.abs());
        if factor < 0 {
            target - product
        } else {
            target + product
        }
    }

    #[inline(always)]
    fn rotate(self, x: Self::Value, y: Self::Value, shears: Rotation) -> [Self::Value; 2] {
        let x = self.shear(x, y, shears[0]);
        let y = self.shear(y, x, shears[1]);
        [self.shear(x, y, shears[2]), y]
    }

    #[inline(always)]
    fn transform(self, x: [Self::Value; SIDE]) -> [Self::Value; SIDE] {
        let outer_difference = x[0] - x[7];
        let second_sum = x[1] + x[6];
        let third_difference = x[2] - x[5];
        let inner_sum = x[3] + x[4];
        let half_outer = self.halve(outer_difference);
        let half_second = self.halve(second_sum);
        let half_inner = self.halve(inner_sum);

        let ends = x[0] - half_outer + half_inner;
        let middles = half_second - x[2] + self.halve(third_difference);
        let [y0, y4] = self.rotate(ends, middles - second_sum, QUARTER_PI);
        let [y6, y2] = self.rotate(ends - inner_sum, middles, THREE_EIGHTHS_PI);

        let [third, second] = self.rotate(third_difference, x[6] - half_second, SCALED_QUARTER_PI);
        let high = self.halve(second) - half_inner + x[4];
        let low = half_outer - third;
        let [y7, y1] = self.rotate(high, outer_difference - low, SIXTEENTH_PI);
        let [y5, y3] = self.rotate(second - high, low, THREE_SIXTEENTHS_PI);
        [y0, y1, y2, y3, y4, y5, y6, y7]
    }
}
