//! Decimation, a kept sample at a time.

use super::decimation::{Decimation, Source};
use crate::metrics::float_rows::{FloatRows, centring};

/// Prescales, blurs down and then across, and decimates, computing only what the kept samples need.
pub(super) fn decimate(decimation: &Decimation, source: Source, target: &mut FloatRows) {
    let centre = centring(source.plane.depth);
    let signal = |x, y| {
        let subtracted = source
            .subtracted
            .map_or(0.0, |plane| centre(plane.at(x, y)));
        centre(source.plane.at(x, y)) - subtracted
    };
    for y in 0..target.height {
        for (x, total) in target.row_mut(y).iter_mut().enumerate() {
            for (column, column_weight) in decimation.covered(x) {
                let mut column_total = 0.0;
                for (row, row_weight) in decimation.covered(y) {
                    column_total += row_weight * decimation.prescaler.sample(column, row, signal);
                }
                *total += column_weight * column_total;
            }
        }
    }
}
