//! Resampling, a sample at a time.

use super::{PlaneTaps, depth_gain, taps_of};
use crate::frame::{Plane, PlaneMut};
use crate::scratch::Scratch;

pub(super) fn resample(taps: &PlaneTaps, source: Plane, target: &mut PlaneMut, scratch: &Scratch) {
    let gain = depth_gain(source.depth, target.depth);
    let peak = u16::MAX >> (u16::BITS - target.depth);
    let samples = scratch.zeroed::<f32>(source.width);
    let filtered = scratch.zeroed::<f32>(source.width);
    for y in 0..target.height {
        let (first_row, weights) = taps_of(&taps.rows, y);
        filtered.fill(0.0);
        for (row, weight) in (first_row..).zip(weights) {
            source.convert_row(row, samples, f32::from);
            for (sum, sample) in filtered.iter_mut().zip(&*samples) {
                *sum += weight * sample;
            }
        }
        for x in 0..target.width {
            let (first_column, weights) = taps_of(&taps.columns, x);
            let terms = weights.iter().zip(&filtered[first_column..]);
            let sum: f32 = terms.map(|(weight, value)| weight * value).sum();
            let sample = ((sum * gain + 0.5) as u16).min(peak);
            if target.depth > u8::BITS {
                target.row(y)[x] = sample;
            } else {
                target.row(y)[x] = sample as u8;
            }
        }
    }
}
