//! How busy the reference is, in space and in time. Each column of cells has a total of both.

use super::whole;
use crate::frame::{Plane, Sample};
use crate::metrics::PairJob;

pub(super) struct Activity<'a> {
    pub luma: Plane<'a>,
    pub job: &'a PairJob<'a>,
    pub order: usize,
    /// Zeros follow the picture's width.
    pub work: [&'a mut [i32]; 3],
}

#[inline(always)]
fn add_scaled<T: Sample>(totals: &mut [i32], factor: i32, row: &[T]) {
    for (total, &sample) in totals.iter_mut().zip(row) {
        *total += factor * whole(sample);
    }
}

impl Activity<'_> {
    /// Adds a row's change since the last frame, or the change of that. Frames before the first are zeros.
    #[inline(always)]
    fn add_change<T: Sample>(&mut self, y: usize) {
        add_scaled(self.work[0], 1, self.luma.row::<T>(y));
        let factors = &[-(self.order as i32), 1][..self.order];
        for (&factor, pair) in factors.iter().zip(self.job.earlier) {
            add_scaled(self.work[0], factor, pair.reference.luma().row::<T>(y));
        }
    }

    #[inline(always)]
    pub fn add_fine<T: Sample>(&mut self, y: usize, spatial: &mut [u32], temporal: &mut [u32]) {
        self.work[0].fill(0);
        self.add_change::<T>(y);
        for (total, change) in temporal.iter_mut().zip(&*self.work[0]) {
            *total += change.unsigned_abs();
        }
        if y == 0 || y + 1 == self.luma.height {
            return;
        }
        // The filter is 16 times the pixel, less a blur of 1, 2, 1 each way.
        let (above, middle, below) = (
            self.luma.row::<T>(y - 1),
            self.luma.row::<T>(y),
            self.luma.row::<T>(y + 1),
        );
        let columns = &mut self.work[0][..middle.len()];
        for (((column, &above), &middle), &below) in
            columns.iter_mut().zip(above).zip(middle).zip(below)
        {
            *column = whole(above) + 2 * whole(middle) + whole(below);
        }
        let blurs = columns.iter().zip(&columns[1..]).zip(&columns[2..]);
        for ((total, &own), ((left, centre), right)) in
            spatial[1..].iter_mut().zip(&middle[1..]).zip(blurs)
        {
            *total += (16 * whole(own) - left - 2 * centre - right).unsigned_abs();
        }
    }

    /// For a row of squares of four pixels. The filter has 6×6 taps, which are symmetric.
    #[inline(always)]
    pub fn add_coarse<T: Sample>(&mut self, y: usize, spatial: &mut [u32], temporal: &mut [u32]) {
        let Plane { width, height, .. } = self.luma;
        self.work[0].fill(0);
        for y in y..height.min(y + 2) {
            self.add_change::<T>(y);
        }
        for (total, [left, right]) in temporal.iter_mut().zip(self.work[0].as_chunks().0) {
            *total += (left + right).unsigned_abs();
        }
        if y == 0 || y + 2 >= height {
            return;
        }
        // Each pair of rows that are equally far from the middle.
        for (distance, rows) in self.work.iter_mut().enumerate() {
            rows.fill(0);
            add_scaled(rows, 1, self.luma.row::<T>(y - distance));
            if y + 1 + distance < height {
                add_scaled(rows, 1, self.luma.row::<T>(y + 1 + distance));
            }
        }
        let [near, between, far] = &self.work;
        for (cell, total) in spatial[..(width - 1) / 2].iter_mut().enumerate().skip(1) {
            let start = 2 * cell - 2;
            *total += (weighed(&near[start..], [12, -3, -1])
                + weighed(&between[start..], [-3, -2, -1])
                + weighed(&far[start..], [-1, -1, 0]))
            .unsigned_abs();
        }
    }
}

/// Six columns, by weights from their middle outwards.
#[inline(always)]
fn weighed(columns: &[i32], weights: [i32; 3]) -> i32 {
    let columns = &columns[..6];
    weights[0] * (columns[2] + columns[3])
        + weights[1] * (columns[1] + columns[4])
        + weights[2] * (columns[0] + columns[5])
}
