//! Halving a plane, and scaling the half up again.

use vmafcompare_core::metrics::cvvdp::{Band, HALVING};

use crate::metrics::border::reflect;
use crate::metrics::padded_plane::PaddedPlane;
use crate::scratch::Scratch;
use crate::simd::{Vectors, vectorise_loops};

#[inline(always)]
fn weighed(weights: [f32; 5], values: [f32; 5]) -> f32 {
    let outer = weights[0] * values[0] + weights[4] * values[4];
    outer + (weights[1] * values[1] + weights[3] * values[3]) + weights[2] * values[2]
}

/// `band` is that of `plane`.
pub(super) fn halved<'a>(
    vectors: Option<Vectors>,
    plane: &PaddedPlane,
    band: &Band,
    size: [u32; 2],
    scratch: &'a Scratch,
) -> PaddedPlane<'a> {
    let mut half = PaddedPlane::new(scratch, size);
    let (width, last) = (plane.width, half.width - 1);
    // It starts two columns in.
    let columns = scratch.zeroed::<f32>(width + 5);
    for y in 0..half.height {
        let rows = [-2, -1, 0, 1, 2]
            .map(|offset| &plane.row(reflect(2 * y as isize + offset, plane.height))[..width]);
        let target = half.row_mut(y);
        vectorise_loops!(vectors, {
            for (x, column) in columns[2..][..width].iter_mut().enumerate() {
                *column = weighed(
                    HALVING,
                    [rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x]],
                );
            }
            (columns[0], columns[1]) = (columns[3], columns[2]);
            let pairs = columns.as_chunks::<2>().0;
            let around = pairs.iter().zip(&pairs[1..]).zip(&pairs[2..]);
            for (value, ((before, own), after)) in target[..last].iter_mut().zip(around) {
                *value = weighed(HALVING, [before[0], before[1], own[0], own[1], after[0]]);
            }
        });
        target[last] = weighed(
            band.last_column_weights(),
            std::array::from_fn(|tap| columns[2 * last + tap]),
        );
    }
    half
}

/// Row `y` of a plane of twice the size. `columns` is working memory, two longer than the half's rows.
#[inline(always)]
pub(super) fn expand_row(half: &PaddedPlane, y: usize, columns: &mut [f32], target: &mut [f32]) {
    let width = half.width;
    let above = &half.row((y / 2).saturating_sub(1))[..width];
    let own = &half.row(y / 2)[..width];
    let below = &half.row((y / 2 + 1).min(half.height - 1))[..width];
    for (x, column) in columns[1..][..width].iter_mut().enumerate() {
        *column = expanded(above[x], own[x], below[x])[y % 2];
    }
    (columns[0], columns[width + 1]) = (columns[1], columns[width]);
    let around = columns[..width]
        .iter()
        .zip(&columns[1..])
        .zip(&columns[2..]);
    for (pair, ((&before, &own), &after)) in target.as_chunks_mut().0.iter_mut().zip(around) {
        *pair = expanded(before, own, after);
    }
}

/// The samples that lie on `own`, and halfway to the next.
#[inline(always)]
fn expanded(before: f32, own: f32, after: f32) -> [f32; 2] {
    [0.1 * (before + after) + 0.8 * own, 0.5 * (own + after)]
}
