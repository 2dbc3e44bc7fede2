//! The sum, a pixel at a time.

use vmafcompare_core::PerSide;

use super::difference::difference;
use super::lab::SampleScale;
use super::to_fixed_point;
use crate::metrics::pixels::Pixels;
use crate::simd::real::Scalar;

pub(super) fn total_difference(pictures: &PerSide<Pixels>) -> u128 {
    let luma = pictures.reference.luma;
    let scale = SampleScale::new(luma.depth);
    let mut total = 0;
    for y in 0..luma.height {
        for x in 0..luma.width {
            let colours = pictures
                .as_ref()
                .map(|pixels| scale.to_lab(pixels.at(x, y).map(Scalar)));
            total += u128::from(to_fixed_point(difference(colours).0));
        }
    }
    total
}
