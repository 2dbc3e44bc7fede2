//! Sums of floats that round only once.
//!
//! libvmaf's filters round each product to a float, add those in a double, and round the total. Nothing less will
//! do, because a variance is the difference of two such totals, and their last bit moves a bright window's score by
//! 1e-4. Doubles would halve a vector's lanes, so each term is split into a part on a fixed grid and a remainder.
//! The former add up without error, and the latter are so small that their errors do not reach the total.

use std::iter::Sum;

/// The spacing of a grid: a power of two. What is filtered must lie within 2^20 steps of zero.
#[derive(Clone, Copy)]
pub(super) struct Grid(pub f32);

impl Grid {
    /// Samples lie between 0 and 256, and overshoot by less than half of that when they are halved.
    pub const SAMPLES: Self = Self(1.0 / (1 << 11) as f32);
    pub const PRODUCTS: Self = Self(1.0 / (1 << 2) as f32);

    #[inline(always)]
    pub fn split(self, term: f32) -> Split<f32> {
        // The floats near this offset are one step apart.
        let offset = self.0 * (3 << 22) as f32;
        let on_grid = (term + offset) - offset;
        Split {
            on_grid,
            remainder: term - on_grid,
        }
    }
}

/// A term or a sum of terms, or a vector of either.
#[derive(Clone, Copy, Default)]
pub(super) struct Split<T> {
    pub on_grid: T,
    pub remainder: T,
}

impl Split<f32> {
    #[inline(always)]
    pub fn round(self) -> f32 {
        self.on_grid + self.remainder
    }
}

impl Sum for Split<f32> {
    #[inline(always)]
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), |sum, term| Self {
            on_grid: sum.on_grid + term.on_grid,
            remainder: sum.remainder + term.remainder,
        })
    }
}
