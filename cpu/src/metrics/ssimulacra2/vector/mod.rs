//! All scales at once, a row at a time. Each keeps only the rows that one band of tiles needs.

mod band;
mod tiles;

use fearless_simd::Simd;
use vmafcompare_core::metrics::ssimulacra2::CHANNELS;
use vmafcompare_core::{PerSide, Side};

use super::errors::RADIUS;
use super::tile::{self, Totals};
use super::xyb::{Display, mean_of_four};
use super::{Picture, Scale};
use crate::metrics::pixels::{PixelRow, load_three, store_three};
use crate::scratch::Scratch;
use crate::simd::real::{Floats, Packed, Unrolled};
use band::Band;
use tiles::Workspace;

/// For the long formulas that turn samples into XYB.
type Lanes<S> = Unrolled<Unrolled<Floats<S>>>;

const SIDES: [Side; 2] = [Side::Reference, Side::Distorted];

/// A row of each cone's light, in whole tiles.
type LightRow<'a> = PerSide<[&'a mut [f32]; 3]>;

/// A scale that is being measured.
struct Level<'a> {
    scale: &'a Scale,
    /// The last even row and the last odd one.
    light: [LightRow<'a>; 2],
    band: Band<'a>,
    /// The first row that is not yet measured.
    top: usize,
    totals: [Totals; CHANNELS],
}

#[inline(always)]
pub(super) fn measure<S: Simd>(
    simd: S,
    pictures: &PerSide<Picture>,
    scales: &[Scale],
    scratch: &Scratch,
    sums: &mut [u64],
) {
    let mut levels: Vec<_> = scales
        .iter()
        .map(|scale| Level::new(scale, scratch))
        .collect();
    let length = scales[0].width.next_multiple_of(tile::WIDTH);
    let mut rows = pictures.map(|picture| PixelRow::new(picture.pixels, length, scratch));
    let mut workspace = Workspace::new();
    for y in 0..scales[0].height {
        for side in SIDES {
            rows[side].read(y);
            let light = &mut levels[0].light[y % 2][side];
            to_light(simd, pictures[side].display, &rows[side], light);
        }
        // Every other row of a scale completes a row of the next.
        for index in 0..levels.len() {
            let y = y >> index;
            let (level, smaller) = levels[index..].split_first_mut().unwrap();
            level.take_row(simd, y, &mut workspace);
            match smaller.first_mut() {
                Some(next) if y % 2 == 1 || y + 1 == level.scale.height => level.halve(y, next),
                _ => break,
            }
        }
    }
    for level in &levels {
        level.scale.publish(&level.totals, sums);
    }
}

#[inline(never)]
fn to_light<S: Simd>(simd: S, display: Display, row: &PixelRow, light: &mut [&mut [f32]; 3]) {
    simd.vectorize(
        #[inline(always)]
        move || {
            for x in (0..light[0].len()).step_by(Lanes::<S>::LANES) {
                let cones = display.cones::<Lanes<S>>(load_three(simd, &row.components, x));
                store_three(cones, light, x);
            }
        },
    );
}

impl<'a> Level<'a> {
    fn new(scale: &'a Scale, scratch: &'a Scratch) -> Self {
        let length = scale.width.next_multiple_of(tile::WIDTH);
        let row = |_| [(); 3].map(|()| scratch.zeroed(length));
        Self {
            scale,
            light: [(); 2].map(|()| PerSide::from_fn(row)),
            band: Band::new(scale, scratch),
            top: 0,
            totals: [Totals::ZERO; CHANNELS],
        }
    }

    /// Moves row `y` into the band, and measures the tiles that have waited for it.
    #[inline(always)]
    fn take_row<S: Simd>(&mut self, simd: S, y: usize, workspace: &mut Workspace) {
        self.band.put(simd, y, &self.light[y % 2]);
        let height = self.scale.height;
        while self.top < height && y + 1 == height.min(self.top + tile::HEIGHT + RADIUS) {
            workspace.measure_band(simd, &self.band, self.top, &mut self.totals);
            self.top += tile::HEIGHT;
        }
    }

    /// Makes the row of `next` that ends with row `y`. An odd side's last pixel counts twice.
    #[inline(always)]
    fn halve(&self, y: usize, next: &mut Self) {
        let width = self.scale.width;
        for side in SIDES {
            for (cone, means) in next.light[y / 2 % 2][side].iter_mut().enumerate() {
                let (top, top_rest) = self.light[0][side][cone][..width].as_chunks();
                let (bottom, bottom_rest) = self.light[y % 2][side][cone][..width].as_chunks();
                for (mean, (&top, &bottom)) in means.iter_mut().zip(top.iter().zip(bottom)) {
                    *mean = mean_of_four(top, bottom);
                }
                if let (&[top], &[bottom]) = (top_rest, bottom_rest) {
                    means[width / 2] = mean_of_four([top; 2], [bottom; 2]);
                }
            }
        }
    }
}
