//! Each block's variance, as a multiple of the plane's covariance.

use super::factors::Factors;
use super::{BLOCK_SIDE, ORDER};
use crate::metrics::float_rows::{FloatRows, add_scaled};
use crate::scratch::Scratch;

/// The blocks that are solved for side by side.
const GROUP: usize = 32;
/// One number for each block of a group.
type Lanes = [f32; GROUP];

/// The whole blocks alone count, row after row.
#[inline(always)]
pub(super) fn variances<'a>(
    detail: &FloatRows,
    factors: &Factors,
    scratch: &'a Scratch,
) -> &'a [f32] {
    let across = detail.width / BLOCK_SIDE;
    let count = across * (detail.height / BLOCK_SIDE);
    let groups = scratch.zeroed::<[Lanes; ORDER]>(count.div_ceil(GROUP));
    for y in 0..detail.height - detail.height % BLOCK_SIDE {
        let pieces = detail.row(y).as_chunks::<BLOCK_SIDE>().0;
        for (block, piece) in (y / BLOCK_SIDE * across..).zip(pieces) {
            let samples = &mut groups[block / GROUP][y % BLOCK_SIDE * BLOCK_SIDE..];
            for (lanes, &sample) in samples.iter_mut().zip(piece) {
                lanes[block % GROUP] = sample;
            }
        }
    }
    let variances = scratch.zeroed::<Lanes>(groups.len());
    for (variances, samples) in variances.iter_mut().zip(&*groups) {
        *variances = group_variances(samples, factors);
    }
    &variances.as_flattened()[..count]
}

/// For a block y and the covariance K, it is y' K⁻¹ y over the number of samples.
#[inline(always)]
fn group_variances(samples: &[Lanes; ORDER], factors: &Factors) -> Lanes {
    let mut solution = [[0.0; GROUP]; ORDER];
    for row in (0..ORDER).rev() {
        let mut rest = [0.0; GROUP];
        for (&factor, samples) in factors.rotation[row].iter().zip(samples) {
            add_scaled(&mut rest, factor, samples);
        }
        let triangle = &factors.triangle[row];
        for column in row + 1..ORDER {
            add_scaled(&mut rest, -triangle[column], &solution[column]);
        }
        for (solved, rest) in solution[row].iter_mut().zip(&rest) {
            *solved = rest / triangle[row];
        }
    }
    let mut variances = [0.0; GROUP];
    for (solution, samples) in solution.iter().zip(samples) {
        for (variance, (solved, sample)) in variances.iter_mut().zip(solution.iter().zip(samples)) {
            *variance += solved * sample / ORDER as f32;
        }
    }
    variances
}
