//! Finding the cells in which one picture has a logo, a ticker or the like, and the other has not.

use super::signature::GAINS;
use super::{Cells, Signature};
use crate::format::Fingerprint;

const CELLS: usize = Fingerprint::CELLS;
/// The share of the cells that must show the same in both. An overlay over a quarter of the picture touches a third.
const CLEAR_SHARE: f32 = 0.55;
/// A cell is covered if it differs by this many times as much as any of those.
const STANDING_OUT: f32 = 5.0;
/// An encoder moves a cell's mean by less than this.
pub(super) const NOISE_LEVELS: f32 = 3.0;
/// Where the clear cells are all alike, this much variance keeps the gain at 1.
const GAIN_INERTIA: f32 = 4.0;
/// Some cells of an overlay happen to be like the picture behind them. So many in a row are taken for that.
const MAX_GAP: usize = 3;
const FITS: usize = 2;

/// What two pictures may differ by without an overlay.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub levels: f32,
    /// How far they may be out of line, in cells.
    pub slack: f32,
}

/// The cells that are far from the relation that most cells have: the same level, but for a change of range.
/// Unrelated pictures have few, since all their cells are far apart.
pub fn covered_cells(
    distorted: &Signature,
    reference: &Signature,
    ignored: &Cells,
    allowance: Allowance,
) -> Cells {
    let ours = distorted.levels();
    let theirs = reference.levels();
    if ours
        .iter()
        .zip(&theirs)
        .all(|(ours, theirs)| (ours - theirs).abs() <= allowance.levels)
    {
        return Cells::NONE;
    }
    let counted = Vec::from_iter((0..CELLS).filter(|&cell| !ignored.0[cell]));
    let quantile = |values: &[f32; CELLS], share: f32| {
        let mut values = Vec::from_iter(counted.iter().map(|&cell| values[cell]));
        let rank = (share * values.len() as f32) as usize;
        if values.is_empty() {
            return 0.0;
        }
        *values.select_nth_unstable_by(rank, f32::total_cmp).1
    };
    let errors_for = |gain: f32, offset: f32| {
        std::array::from_fn(|cell| (ours[cell] - gain * theirs[cell] - offset).abs())
    };
    let differences = std::array::from_fn(|cell| ours[cell] - theirs[cell]);
    let mut errors = errors_for(1.0, quantile(&differences, 0.5));
    for _ in 0..FITS {
        let limit = quantile(&errors, CLEAR_SHARE);
        let clear = counted.iter().filter(|&&cell| errors[cell] <= limit);
        let (gain, offset) = fit_range(clear.map(|&cell| (theirs[cell], ours[cell])));
        errors = errors_for(gain, offset);
    }
    let limit = (STANDING_OUT * quantile(&errors, CLEAR_SHARE)).max(allowance.levels);
    let is_covered = |column: usize, row: usize| {
        let cell = row * Fingerprint::COLUMNS + column;
        errors[cell] > limit
            && errors[cell] > limit + allowance.slack * steepest_step(&theirs, column, row)
    };
    Cells::from_fn(is_covered).with_gaps_filled(MAX_GAP)
}

/// The gain and the offset that best take the first level of each pair to the second.
fn fit_range(pairs: impl Iterator<Item = (f32, f32)> + Clone) -> (f32, f32) {
    let count = pairs.clone().count().max(1) as f32;
    let mean = |term: &dyn Fn(f32, f32) -> f32| {
        pairs.clone().map(|(from, to)| term(from, to)).sum::<f32>() / count
    };
    let from_mean = mean(&|from, _| from);
    let to_mean = mean(&|_, to| to);
    let covariance = mean(&|from, to| (from - from_mean) * (to - to_mean));
    let variance = mean(&|from, _| (from - from_mean).powi(2));
    let gain = ((covariance + GAIN_INERTIA) / (variance + GAIN_INERTIA)).clamp(GAINS.0, GAINS.1);
    (gain, to_mean - gain * from_mean)
}

/// The most by which a cell differs from a neighbour.
fn steepest_step(levels: &[f32; CELLS], column: usize, row: usize) -> f32 {
    let at = |column: usize, row: usize| {
        levels[row.min(Fingerprint::ROWS - 1) * Fingerprint::COLUMNS
            + column.min(Fingerprint::COLUMNS - 1)]
    };
    let neighbours = [
        at(column.saturating_sub(1), row),
        at(column + 1, row),
        at(column, row.saturating_sub(1)),
        at(column, row + 1),
    ];
    neighbours
        .into_iter()
        .map(|level| (level - at(column, row)).abs())
        .fold(0.0, f32::max)
}
