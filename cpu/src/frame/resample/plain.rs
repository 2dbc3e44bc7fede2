//! Resampling, a sample at a time.

use vmafcompare_core::format::PlaneMix;

use super::taps_of;
use crate::frame::{Frame, PlaneMut};
use crate::scratch::Scratch;

pub(super) fn resample(mix: &PlaneMix, source: &Frame, target: &mut PlaneMut, scratch: &Scratch) {
    let peak = u16::MAX >> (u16::BITS - target.depth);
    let samples = scratch.zeroed::<f32>(source.format.width as usize);
    let filtered = scratch.zeroed::<f32>(samples.len());
    let totals = scratch.zeroed::<f32>(target.width);
    for y in 0..target.height {
        totals.fill(mix.constant);
        for term in &mix.terms {
            let plane = source.plane(term.component);
            let (first_row, weights) = taps_of(&term.rows, y);
            filtered.fill(0.0);
            for (row, weight) in (first_row..).zip(weights) {
                plane.convert_row(row, samples, f32::from);
                for (sum, sample) in filtered.iter_mut().zip(&samples[..plane.width]) {
                    *sum += weight * sample;
                }
            }
            for (x, total) in totals.iter_mut().enumerate() {
                let (first_column, weights) = taps_of(&term.columns, x);
                let products = weights.iter().zip(&filtered[first_column..]);
                let sum: f32 = products.map(|(weight, value)| weight * value).sum();
                *total += sum * term.weight;
            }
        }
        for (x, &total) in totals.iter().enumerate() {
            let sample = (total as u16).min(peak);
            if target.depth > u8::BITS {
                target.row(y)[x] = sample;
            } else {
                target.row(y)[x] = sample as u8;
            }
        }
    }
}
