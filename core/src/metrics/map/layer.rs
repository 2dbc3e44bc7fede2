//! The sums of one scale, cell by cell.

use std::ops::Range;
use std::slice::Chunks;

use super::MappedScale;
use crate::metrics::PlanBuilder;
use crate::metrics::sums::SumRange;

#[derive(Clone)]
pub struct Layer {
    /// Row by row, and [`Self::terms`] for each cell. Some are signed.
    pub sums: SumRange,
    pub columns: u32,
    /// A cell's side is 2 to this power of the scale's positions.
    pub shift: u32,
    pub terms: usize,
    size: [u32; 2],
    margin: u32,
}

impl Layer {
    pub(in crate::metrics) fn new(
        builder: &mut PlanBuilder,
        scale: &MappedScale,
        shift: u32,
    ) -> Self {
        let cells = |side: u32| (side - 2 * scale.margin).div_ceil(1 << shift);
        let [columns, rows] = scale.size.map(cells);
        Self {
            sums: builder.sums(columns as usize * rows as usize * scale.terms),
            columns,
            shift,
            terms: scale.terms,
            size: scale.size,
            margin: scale.margin,
        }
    }

    /// Adds `value` to one of the sums of the cell that holds a position.
    #[inline]
    pub fn add(&self, sums: &mut [u64], [x, y]: [usize; 2], term: usize, value: i64) {
        let cell = (y >> self.shift) * self.columns as usize + (x >> self.shift);
        let sum = &mut self.sums.of_mut(sums)[cell * self.terms + term];
        *sum = sum.wrapping_add_signed(value);
    }

    pub(crate) fn cells<'a>(&self, sums: &'a [u64]) -> Chunks<'a, u64> {
        self.sums.of(sums).chunks(self.terms)
    }

    /// One term, over all cells.
    pub(in crate::metrics) fn total(&self, sums: &[u64], term: usize) -> f64 {
        self.cells(sums).map(|cell| cell[term] as i64 as f64).sum()
    }

    /// The pixels that each column or row of cells covers, of the picture's `length`.
    pub(super) fn spans(&self, axis: usize, length: u32) -> Vec<Range<f64>> {
        let pitch = f64::from(length) / f64::from(self.size[axis]);
        let end = self.size[axis] - self.margin;
        let side = 1 << self.shift;
        let span = |start: u32| f64::from(start) * pitch..f64::from(end.min(start + side)) * pitch;
        (self.margin..end)
            .step_by(side as usize)
            .map(span)
            .collect()
    }
}
