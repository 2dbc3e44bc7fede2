//! Vectors of [sums that round only once](super::super::exact).

use fearless_simd::prelude::*;

use super::super::exact::{Grid, Split};
use crate::simd::split_whole;

/// The vectors that a stored sum takes.
pub(super) const PARTS: usize = 2;

/// A symmetric filter's weights by distance from its centre, and the arithmetic of its sums.
///
/// Products and remainders count in steps of the grid, where one instruction rounds them. The parts of a sum that
/// are on the grid count in ones, so that multiply-adds make them: some CPUs run those beside additions. None of
/// this changes a bit, as a step is a power of two.
#[derive(Clone, Copy)]
pub(super) struct Weights<S: Simd, const COUNT: usize> {
    in_steps: [S::f32s; COUNT],
    step: S::f32s,
}

/// One input times one weight.
#[derive(Clone, Copy)]
pub(super) struct Product<S: Simd>(Split<S::f32s>);

impl<S: Simd, const COUNT: usize> Weights<S, COUNT> {
    #[inline(always)]
    pub fn new(simd: S, weights: [f32; COUNT], grid: Grid) -> Self {
        let step = S::f32s::splat(simd, grid.0);
        let mut in_steps = [step; COUNT];
        for (target, weight) in in_steps.iter_mut().zip(weights) {
            *target = S::f32s::splat(simd, weight / grid.0);
        }
        Self { in_steps, step }
    }

    #[inline(always)]
    pub fn weigh(&self, input: S::f32s, distance: usize) -> Product<S> {
        let product = input * self.in_steps[distance];
        let (on_grid, remainder) = split_whole(input.token(), product);
        Product(Split { on_grid, remainder })
    }

    #[inline(always)]
    pub fn start(&self, Product(term): Product<S>) -> Split<S::f32s> {
        Split {
            on_grid: term.on_grid * self.step,
            remainder: term.remainder,
        }
    }

    #[inline(always)]
    pub fn add(&self, sum: Split<S::f32s>, Product(term): Product<S>) -> Split<S::f32s> {
        Split {
            on_grid: term.on_grid.mul_add_precise(self.step, sum.on_grid),
            remainder: sum.remainder + term.remainder,
        }
    }

    #[inline(always)]
    pub fn round(&self, sum: Split<S::f32s>) -> S::f32s {
        sum.remainder.mul_add_precise(self.step, sum.on_grid)
    }
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, stored: &[f32]) -> Split<S::f32s> {
    let (on_grid, remainder) = stored.split_at(S::f32s::LEN);
    Split {
        on_grid: S::f32s::from_slice(simd, on_grid),
        remainder: S::f32s::from_slice(simd, remainder),
    }
}

#[inline(always)]
pub(super) fn store<S: Simd>(sum: Split<S::f32s>, stored: &mut [f32]) {
    let (on_grid, remainder) = stored.split_at_mut(S::f32s::LEN);
    sum.on_grid.store_slice(on_grid);
    sum.remainder.store_slice(remainder);
}
