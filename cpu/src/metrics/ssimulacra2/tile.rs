//! The tiles that a scale is measured in. They fix the pivots and the order of the sums, and so the result's bits.

use super::Scale;
use super::errors::{RADIUS, SUMS};

pub(super) const WIDTH: usize = 64;
pub(super) const HEIGHT: usize = 16;
/// With what the blur reads around a tile.
pub(super) const PADDED_WIDTH: usize = WIDTH + 2 * RADIUS;
pub(super) const PADDED_HEIGHT: usize = HEIGHT + 2 * RADIUS;

/// It is smaller at a scale's right and bottom edges.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub left: usize,
    pub top: usize,
    pub width: usize,
    pub height: usize,
}

impl Tile {
    /// The tiles that begin at row `top`, from left to right.
    pub fn band(scale: &Scale, top: usize) -> impl Iterator<Item = Self> + use<> {
        let width = scale.width;
        let height = HEIGHT.min(scale.height - top);
        (0..width).step_by(WIDTH).map(move |left| Self {
            left,
            top,
            width: WIDTH.min(width - left),
            height,
        })
    }

    /// Where the pivot lies, counted from the corner of the padded tile.
    pub fn middle(self) -> [usize; 2] {
        [RADIUS + self.width / 2, RADIUS + self.height / 2]
    }
}

/// Each of a channel's sums, for each column of a tile.
pub(super) type ColumnSums<T> = [[T; WIDTH]; SUMS];

/// A channel's sums over the tiles so far.
#[derive(Clone, Copy)]
pub(super) struct Totals(ColumnSums<f64>);

impl Totals {
    pub const ZERO: Self = Self([[0.0; WIDTH]; SUMS]);

    #[inline(always)]
    pub fn add(&mut self, tile: Tile, sums: &ColumnSums<f32>) {
        for (totals, sums) in self.0.iter_mut().zip(sums) {
            for (total, &sum) in totals.iter_mut().zip(&sums[..tile.width]) {
                *total += f64::from(sum);
            }
        }
    }

    pub fn of_all_columns(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|columns| columns.iter().sum())
    }
}
