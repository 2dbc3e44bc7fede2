//! A set of a fingerprint's cells.

use std::ops::BitOr;

use crate::format::{Crop, Fingerprint, Mask};

const COLUMNS: usize = Fingerprint::COLUMNS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cells(pub(super) [bool; Fingerprint::CELLS]);

impl Cells {
    pub const NONE: Self = Self([false; Fingerprint::CELLS]);

    /// `contains` gets each cell's column and row.
    pub fn from_fn(contains: impl Fn(usize, usize) -> bool) -> Self {
        Self(std::array::from_fn(|cell| {
            contains(cell % COLUMNS, cell / COLUMNS)
        }))
    }

    /// The cells that a mask touches, in a picture of this size.
    pub fn under(mask: &Mask, size: [u32; 2]) -> Self {
        let mask = mask.scaled(size, [COLUMNS as u32, Fingerprint::ROWS as u32]);
        Self::from_fn(|column, row| {
            let touches = |of: &Crop| {
                (of.x..of.x + of.width).contains(&(column as u32))
                    && (of.y..of.y + of.height).contains(&(row as u32))
            };
            mask.rectangles().iter().any(touches)
        })
    }

    pub fn contains(&self, column: usize, row: usize) -> bool {
        self.0[row * COLUMNS + column]
    }

    /// Adds the cells of each row that lie in a gap of at most `longest`.
    pub(super) fn with_gaps_filled(mut self, longest: usize) -> Self {
        for row in self.0.chunks_exact_mut(COLUMNS) {
            let mut last = None;
            for column in 0..COLUMNS {
                if row[column]
                    && let Some(last) = last.replace(column)
                    && column - last <= longest + 1
                {
                    row[last..column].fill(true);
                }
            }
        }
        self
    }

    /// Adds the cells that touch one of its own with a side.
    pub(super) fn grown(&self) -> Self {
        Self::from_fn(|column, row| {
            let columns = column.saturating_sub(1)..COLUMNS.min(column + 2);
            let rows = row.saturating_sub(1)..Fingerprint::ROWS.min(row + 2);
            columns.into_iter().any(|other| self.contains(other, row))
                || rows.into_iter().any(|other| self.contains(column, other))
        })
    }

    pub fn count(&self) -> usize {
        self.0.iter().filter(|&&is_in| is_in).count()
    }
}

impl Default for Cells {
    fn default() -> Self {
        Self::NONE
    }
}

impl BitOr for Cells {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|cell| self.0[cell] | other.0[cell]))
    }
}
