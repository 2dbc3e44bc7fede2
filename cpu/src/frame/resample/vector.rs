//! Resampling, a band of rows at a time.
//!
//! A band has a row for each lane. It is transposed between the two filters, so that both weigh whole vectors.

use fearless_simd::prelude::*;
use vmafcompare_core::format::{PlaneMix, Taps};

use super::taps_of;
use crate::frame::{Frame, Plane, PlaneMut, Sample};
use crate::scratch::Scratch;
use crate::simd::transpose_floats;

/// The filter down the columns sums this many vectors at once, since each addition waits for the last.
const CHAINS: usize = 4;

#[inline(always)]
pub(super) fn resample<S: Simd>(
    simd: S,
    mix: &PlaneMix,
    source: &Frame,
    target: &mut PlaneMut,
    scratch: &Scratch,
) {
    let lanes = S::f32s::LEN;
    let peak = f32::from(u16::MAX >> (u16::BITS - target.depth));
    let mut sources: Vec<_> = (mix.terms.iter())
        .map(|term| {
            SourceRows::new(
                source.plane(term.component),
                &term.rows,
                CHAINS * lanes,
                scratch,
            )
        })
        .collect();
    let source_stride = sources.iter().map(|rows| rows.stride).fold(0, usize::max);
    let target_stride = target.width.next_multiple_of(lanes);
    // With a vector more, the rows of a band do not evict each other from the cache.
    let band_stride = source_stride.max(target_stride) + lanes;
    let band = scratch.zeroed::<f32>(lanes * band_stride);
    let columns = scratch.zeroed::<f32>(source_stride * lanes);
    let totals = scratch.zeroed::<f32>(target_stride * lanes);
    for top in (0..target.height).step_by(lanes) {
        let band_rows = top..target.height.min(top + lanes);
        for (number, (term, rows)) in mix.terms.iter().zip(&mut sources).enumerate() {
            for (y, filtered) in band_rows.clone().zip(band.chunks_exact_mut(band_stride)) {
                rows.filter(simd, y, filtered);
            }
            for left in (0..rows.plane.width).step_by(lanes) {
                let transposed = (&mut columns[left * lanes..], lanes);
                transpose_floats(simd, (&band[left..], band_stride), transposed);
            }
            for (x, column) in (0..target.width).zip(totals.chunks_exact_mut(lanes)) {
                let (first, weights) = taps_of(&term.columns, x);
                let inputs = columns[first * lanes..].chunks_exact(lanes);
                let mut sum = S::f32s::splat(simd, 0.0);
                for (input, &weight) in inputs.zip(weights) {
                    sum += S::f32s::from_slice(simd, input) * weight;
                }
                let earlier = if number == 0 {
                    S::f32s::splat(simd, mix.constant)
                } else {
                    S::f32s::from_slice(simd, column)
                };
                (earlier + sum * term.weight).store_slice(column);
            }
        }
        for (left, square) in (0..)
            .step_by(lanes)
            .zip(totals.chunks_exact_mut(lanes * lanes))
        {
            for column in square.chunks_exact_mut(lanes) {
                let samples: S::i32s = S::f32s::from_slice(simd, column)
                    .max(0.0)
                    .min(peak)
                    .to_int();
                samples.bitcast::<S::f32s>().store_slice(column);
            }
            transpose_floats(simd, (square, lanes), (&mut band[left..], band_stride));
        }
        for (y, samples) in band_rows.zip(band.chunks_exact(band_stride)) {
            if target.depth > u8::BITS {
                narrow::<u16>(samples, target.row(y));
            } else {
                narrow::<u8>(samples, target.row(y));
            }
        }
    }
}

/// `samples` are the bits of integers.
#[inline(always)]
fn narrow<T: Sample>(samples: &[f32], row: &mut [T]) {
    for (target, sample) in row.iter_mut().zip(samples) {
        *target = T::narrow(sample.to_bits() as u16);
    }
}

/// A ring of the source's rows as floats, so that each is converted once.
struct SourceRows<'a> {
    plane: Plane<'a>,
    taps: &'a Taps,
    stride: usize,
    samples: &'a mut [f32],
    /// The end of the rows that it holds.
    bottom: usize,
    /// Where each tap's row starts.
    starts: &'a mut [usize],
}

impl<'a> SourceRows<'a> {
    fn new(plane: Plane<'a>, taps: &'a Taps, alignment: usize, scratch: &'a Scratch) -> Self {
        let stride = plane.width.next_multiple_of(alignment);
        Self {
            plane,
            taps,
            stride,
            samples: scratch.zeroed(taps.count * stride),
            bottom: 0,
            starts: scratch.zeroed(taps.count),
        }
    }

    /// Filters down the columns for row `y` of the target. The rows must come in order.
    #[inline(always)]
    fn filter<S: Simd>(&mut self, simd: S, y: usize, filtered: &mut [f32]) {
        let lanes = S::f32s::LEN;
        let (first, weights) = taps_of(self.taps, y);
        for (row, start) in (first..).zip(self.starts.iter_mut()) {
            *start = row % weights.len() * self.stride;
            if row >= self.bottom {
                self.plane
                    .convert_row(row, &mut self.samples[*start..], f32::from);
            }
        }
        self.bottom = first + weights.len();
        let groups = filtered[..self.stride].chunks_exact_mut(CHAINS * lanes);
        for (left, targets) in (0..).step_by(CHAINS * lanes).zip(groups) {
            let mut sums = [S::f32s::splat(simd, 0.0); CHAINS];
            for (start, &weight) in self.starts.iter().zip(weights) {
                let inputs = self.samples[start + left..][..CHAINS * lanes].chunks_exact(lanes);
                for (sum, input) in sums.iter_mut().zip(inputs) {
                    *sum += S::f32s::from_slice(simd, input) * weight;
                }
            }
            for (sum, target) in sums.iter().zip(targets.chunks_exact_mut(lanes)) {
                sum.store_slice(target);
            }
        }
    }
}
