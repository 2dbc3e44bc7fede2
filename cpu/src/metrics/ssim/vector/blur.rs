//! The Gaussian, with [sums that round only once](super::super::exact).
//!
//! A window's remainders are added as the plain kernel adds them. Its parts on the grid would take as many registers
//! again, and as long. But their total is a whole number of steps, so it follows from any estimate that is right to
//! half a step, and ordinary multiply-adds give one. With inputs below 2^20 steps, each rounding is off by less than
//! a 16th of a step times the share of the weights that it has seen, and those shares add up to 8.

use std::hint::black_box;

use fearless_simd::prelude::*;

use super::super::exact::Grid;
use super::super::filters::{GAUSSIAN, WINDOW_OVERLAP, WINDOW_RADIUS};
use crate::simd::split_whole;

/// The vectors that a blur keeps from one run to the next.
pub(super) const STATE_VECTORS: usize = 2 * WINDOW_OVERLAP;

/// The sums of the windows that have some of their inputs and wait for the rest. The oldest comes first.
type Pending<S> = [<S as Simd>::f32s; WINDOW_OVERLAP];

pub(super) struct Blur<S: Simd> {
    simd: S,
    /// By distance from the centre. They make products that count in steps of the grid.
    weights: [S::f32s; WINDOW_RADIUS + 1],
    step: S::f32s,
    /// Some CPUs run multiply-adds beside additions, so some additions multiply by this, unknown to the compiler.
    one: S::f32s,
}

impl<S: Simd> Blur<S> {
    #[inline(always)]
    pub fn new(simd: S, grid: Grid) -> Self {
        let step = S::f32s::splat(simd, grid.0);
        let mut weights = [step; WINDOW_RADIUS + 1];
        for (target, weight) in weights.iter_mut().zip(GAUSSIAN) {
            *target = S::f32s::splat(simd, weight / grid.0);
        }
        Self {
            simd,
            weights,
            step,
            one: S::f32s::splat(simd, black_box(1.0)),
        }
    }

    /// Takes in `inputs` after those that `state` has seen, and writes the mean of the window that each completes.
    #[inline(always)]
    pub fn run(
        &self,
        state: &mut [f32],
        inputs: impl Iterator<Item = S::f32s> + Clone,
        outputs: &mut [f32],
    ) {
        let lanes = S::f32s::LEN;
        let (remainders, estimates) = state.split_at_mut(WINDOW_OVERLAP * lanes);
        let mut pending = self.load(remainders);
        for (input, output) in inputs.clone().zip(outputs.chunks_exact_mut(lanes)) {
            self.add_remainders(&mut pending, input).store_slice(output);
        }
        Self::store(pending, remainders);

        let mut pending = self.load(estimates);
        for (input, output) in inputs.zip(outputs.chunks_exact_mut(lanes)) {
            let remainder = S::f32s::from_slice(self.simd, output);
            let on_grid = (self.add_estimates(&mut pending, input) - remainder).round_ties_even();
            ((on_grid + remainder) * self.step).store_slice(output);
        }
        Self::store(pending, estimates);
    }

    #[inline(always)]
    fn add_remainders(&self, pending: &mut Pending<S>, input: S::f32s) -> S::f32s {
        let old = *pending;
        let (_, outermost) = split_whole(self.simd, input * self.weights[WINDOW_RADIUS]);
        pending[WINDOW_OVERLAP - 1] = outermost;
        for distance in (0..WINDOW_RADIUS).rev() {
            let (_, remainder) = split_whole(self.simd, input * self.weights[distance]);
            pending[WINDOW_RADIUS - distance - 1] = old[WINDOW_RADIUS - distance] + remainder;
            pending[WINDOW_RADIUS + distance - 1] =
                remainder.mul_add_precise(self.one, old[WINDOW_RADIUS + distance]);
        }
        old[0] + outermost
    }

    #[inline(always)]
    fn add_estimates(&self, pending: &mut Pending<S>, input: S::f32s) -> S::f32s {
        let old = *pending;
        let outermost = input * self.weights[WINDOW_RADIUS];
        pending[WINDOW_OVERLAP - 1] = outermost;
        for window in 1..WINDOW_OVERLAP {
            pending[window - 1] =
                input.mul_add(self.weights[window.abs_diff(WINDOW_RADIUS)], old[window]);
        }
        old[0] + outermost
    }

    #[inline(always)]
    fn load(&self, stored: &[f32]) -> Pending<S> {
        let mut pending = [self.step; WINDOW_OVERLAP];
        for (sum, stored) in pending.iter_mut().zip(stored.chunks_exact(S::f32s::LEN)) {
            *sum = S::f32s::from_slice(self.simd, stored);
        }
        pending
    }

    #[inline(always)]
    fn store(pending: Pending<S>, stored: &mut [f32]) {
        for (sum, stored) in pending.iter().zip(stored.chunks_exact_mut(S::f32s::LEN)) {
            sum.store_slice(stored);
        }
    }
}
