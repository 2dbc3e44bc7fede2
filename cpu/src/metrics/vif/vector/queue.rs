//! Scores the pixels of a tile that are not flat, in whole vectors.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::log2::{LOG2_VECTORS, leading_bits, sum_of_logarithms};
use super::tile::{BAND_ROWS, Tile};
use crate::metrics::vif::information::{EPSILON, Moments, NOISE_VARIANCE, Totals, log2};
use crate::scratch::Scratch;
use crate::simd::in_order;

pub(super) struct Queue<'a, S> {
    simd: S,
    /// Each moment has [`Self::STRIDE`] values.
    moments: &'a mut [i32],
    /// It counts whole vectors, in which the flat pixels have moments of zero.
    length: usize,
    /// The pixels that are not flat.
    pixels: usize,
    /// What logarithms are taken of, each plus the viewer's noise: the variance, the noise, and for each gain
    /// limit the signal with the noise.
    powers: &'a mut [u32],
}

/// Adds to a queue, with its length in a register.
pub(super) struct Writer<'q, S> {
    moments: &'q mut [i32],
    length: usize,
    final_length: &'q mut usize,
    pixels: &'q mut usize,
    _simd: PhantomData<S>,
}

impl<'a, S: Simd> Queue<'a, S> {
    /// It scores this many pixels at a time.
    const GROUP: usize = LOG2_VECTORS * S::u32s::LEN;
    const CAPACITY: usize = BAND_ROWS * Tile::<S>::COLUMNS;
    const STRIDE: usize = Self::CAPACITY + Self::GROUP;

    pub fn new(simd: S, gain_limits: usize, scratch: &'a Scratch) -> Self {
        Self {
            simd,
            moments: scratch.zeroed(3 * Self::STRIDE),
            length: 0,
            pixels: 0,
            powers: scratch.zeroed((2 + gain_limits) * Self::STRIDE),
        }
    }

    #[inline(always)]
    pub fn writer(&mut self) -> Writer<'_, S> {
        Writer {
            moments: &mut self.moments[..3 * Self::STRIDE],
            length: 0,
            final_length: &mut self.length,
            pixels: &mut self.pixels,
            _simd: PhantomData,
        }
    }

    /// Scores what the last writer added.
    #[inline(never)]
    pub fn score(&mut self, totals: &mut Totals) {
        let simd = self.simd;
        simd.vectorize(
            #[inline(always)]
            || {
                totals.flat_pixels -= std::mem::take(&mut self.pixels) as u64;
                // Pixels whose moments are zero add nothing.
                for moment in self.moments.chunks_exact_mut(Self::STRIDE) {
                    moment[self.length..][..Self::GROUP].fill(0);
                }
                let length = self.length.next_multiple_of(Self::GROUP);
                self.find_powers(length, totals);
                let mut powers = self.powers.chunks_exact(Self::STRIDE);
                let variance = sum_of_logarithms(simd, &powers.next().unwrap()[..length]);
                let noise = sum_of_logarithms(simd, &powers.next().unwrap()[..length]);
                totals.denominator += variance - length as u64 * log2(NOISE_VARIANCE as u64);
                for (numerator, powers) in totals.numerators.iter_mut().zip(powers) {
                    numerator.sum += sum_of_logarithms(simd, &powers[..length]) - noise;
                }
            },
        );
    }

    /// These are the steps of [`Totals::add_pixel`].
    #[inline(always)]
    fn find_powers(&mut self, length: usize, totals: &Totals) {
        let simd = self.simd;
        let lanes = S::i32s::LEN;
        let stride = Self::STRIDE;
        let moments = &self.moments[..3 * stride];
        let (powers, signals) = self.powers.split_at_mut(2 * stride);
        let variances = &moments[..stride];
        let distorted_variances = &moments[stride..2 * stride];
        let covariances = &moments[2 * stride..];
        // A division takes long, so each is begun a vector ahead.
        let mut next_gain = gain_of(simd, variances, covariances);
        for vector in 0..length.min(Self::CAPACITY) / lanes {
            let start = vector * lanes;
            let gain = next_gain;
            next_gain = gain_of(
                simd,
                &variances[start + lanes..],
                &covariances[start + lanes..],
            );
            next_gain = [in_order(next_gain[0]), in_order(next_gain[1])];
            let variance = to_doubles(simd, &variances[start..]);
            let distorted = to_doubles(simd, &distorted_variances[start..]);
            let covariance = to_doubles(simd, &covariances[start..]);
            let mut noise = distorted;
            let mut reference = variance;
            for half in 0..2 {
                let rest = distorted[half] - gain[half] * covariance[half];
                noise[half] = rest.max(0.0).floor() + f64::from(NOISE_VARIANCE);
                reference[half] += f64::from(NOISE_VARIANCE);
            }
            leading_bits::<S>(reference).store_slice(&mut powers[start..][..lanes]);
            leading_bits::<S>(noise).store_slice(&mut powers[stride + start..][..lanes]);
            for (numerator, signals) in totals
                .numerators
                .iter()
                .zip(signals.chunks_exact_mut(stride))
            {
                let mut total = noise;
                for half in 0..2 {
                    let gain = gain[half].min(numerator.gain_limit);
                    total[half] += (gain * gain * variance[half]).floor();
                }
                leading_bits::<S>(total).store_slice(&mut signals[start..][..lanes]);
            }
        }
    }
}

impl<S: Simd> Writer<'_, S> {
    /// Adds the vector, if it has any `chosen` pixel. The others' variance must be zero.
    #[inline(always)]
    pub fn push(&mut self, moments: Moments<S::i32s>, chosen: S::mask32s) {
        let values = [
            moments.variance,
            moments.distorted_variance,
            moments.covariance,
        ];
        assert!(self.length <= Queue::<S>::CAPACITY);
        for (moment, values) in values.into_iter().enumerate() {
            let start = moment * Queue::<S>::STRIDE + self.length;
            values.store_slice(&mut self.moments[start..][..S::i32s::LEN]);
        }
        let count = chosen.to_bitmask().count_ones() as usize;
        *self.pixels += count;
        self.length += usize::from(count > 0) * S::i32s::LEN;
    }
}

impl<S> Drop for Writer<'_, S> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.final_length = self.length;
    }
}

#[inline(always)]
fn to_doubles<S: Simd>(simd: S, values: &[i32]) -> [S::f64s; 2] {
    let (first, second) = values[..S::i32s::LEN].split_at(S::f64s::LEN);
    [
        S::f64s::from_fn(
            simd,
            #[inline(always)]
            |lane| first[lane].into(),
        ),
        S::f64s::from_fn(
            simd,
            #[inline(always)]
            |lane| second[lane].into(),
        ),
    ]
}

#[inline(always)]
fn gain_of<S: Simd>(simd: S, variances: &[i32], covariances: &[i32]) -> [S::f64s; 2] {
    let variance = to_doubles(simd, variances);
    let covariance = to_doubles(simd, covariances);
    [
        covariance[0] / (variance[0] + EPSILON),
        covariance[1] / (variance[1] + EPSILON),
    ]
}
