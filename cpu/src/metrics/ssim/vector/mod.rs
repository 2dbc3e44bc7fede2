//! All levels at once, a row at a time.
//!
//! A vector's lanes lie far apart, in [stripes](stripes), so that a filter takes the next vector for the next
//! column, just as it does for the next row. It can then weigh each input once for both of a symmetric pair of taps.

mod average;
mod blur;
mod halving;
mod split;
mod stripes;
mod windows;

use fearless_simd::prelude::*;
use vmafcompare_core::{PerSide, Side};

use super::Pyramid;
use super::filters::shrunk;
use crate::frame::Plane;
use crate::scratch::Scratch;
use average::Averager;
use halving::Halver;
use stripes::{Band, LOAD_COLUMNS};
use windows::{Tiles, Windows};

struct Level<'a, S: Simd> {
    band: Band<'a, S>,
    windows: Windows<'a>,
    /// What makes this level's rows of the larger one's.
    halver: Option<Halver<'a>>,
}

#[inline(always)]
pub(super) fn measure<S: Simd>(
    simd: S,
    pyramid: &Pyramid,
    luma: PerSide<Plane>,
    scratch: &Scratch,
    sums: &mut [u64],
) {
    let factor = pyramid.factor;
    let mut size = [luma.reference.width, luma.reference.height].map(|side| shrunk(side, factor));
    // Each stripe of a level halves to the same stripe of the next.
    let halvings = 1 << (pyramid.levels.len() - 1);
    let multiple = if factor == 1 {
        LOAD_COLUMNS.max(halvings)
    } else {
        halvings
    };
    let mut stripe = size[0].div_ceil(S::f32s::LEN).next_multiple_of(multiple);
    let mut levels = Vec::new();
    for level in &pyramid.levels {
        let band = Band::new(simd, scratch, size, stripe);
        levels.push(Level {
            windows: Windows::new(&band, level.needed, scratch),
            halver: (!levels.is_empty()).then(|| Halver::new(&band, scratch)),
            band,
        });
        size = size.map(|side| shrunk(side, 2));
        stripe /= 2;
    }

    let mut tiles = Tiles::new::<S>(scratch);
    let words = scratch.zeroed(2 * levels[0].band.columns());
    let mut averager = (factor > 1).then(|| Averager::new(luma.reference, factor, scratch));
    for y in 0..levels[0].band.height {
        let band = &mut levels[0].band;
        if let Some(averager) = &mut averager {
            for side in Side::BOTH {
                band.load_floats(side, averager.row(luma[side], y));
            }
        } else {
            band.load_samples(luma, words);
        }
        finish_row(&mut levels, &mut tiles);
    }
    for (level, planned) in levels.iter().zip(&pyramid.levels) {
        planned.set(sums, level.windows.totals(&level.band));
    }
}

/// Takes in the row that has just been written to the first of `levels`, and any that this completes in the others.
fn finish_row<S: Simd>(levels: &mut [Level<S>], tiles: &mut Tiles) {
    let [level, smaller @ ..] = levels else {
        return;
    };
    level.band.finish_row();
    if level.band.is_due() {
        level.windows.add_band(&level.band, tiles);
    }
    while let [
        Level {
            band,
            halver: Some(halver),
            ..
        },
        ..,
    ] = smaller
        && halver.make_row(&level.band, band)
    {
        finish_row(smaller, tiles);
    }
}
