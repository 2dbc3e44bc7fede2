//! VIF by 16-bit multiply-adds, in tiles that stay in the first cache.
//!
//! A [`Window`] holds a band of rows. Each tile of the band is filtered down its [`columns`] and then along its
//! [`rows`], which also gives the next scale. The pixels that are not flat go on to a [`Queue`], which scores them.

mod columns;
mod filter;
mod log2;
mod queue;
mod rows;
mod tile;
mod window;

use fearless_simd::prelude::*;
use vmafcompare_core::metrics::vif::SCALES;
use vmafcompare_core::{PerSide, Side};

use super::information::Totals;
use crate::frame::Plane;
use crate::scratch::Scratch;
use columns::ColumnFilter;
use filter::radius;
use queue::Queue;
use tile::{BAND_ROWS, Tile};
use window::Window;

/// What all scales work in.
struct Workspace<'a, S: Simd> {
    simd: S,
    scratch: &'a Scratch,
    columns: ColumnFilter<S>,
    tile: Tile<'a, S>,
    queue: Queue<'a, S>,
}

pub(super) fn measure<S: Simd>(
    simd: S,
    luma: PerSide<Plane>,
    scratch: &Scratch,
    [first, second, third, fourth]: &mut [Totals; SCALES],
) {
    let mut workspace = Workspace {
        simd,
        scratch,
        columns: ColumnFilter::new(simd),
        tile: Tile::new(simd, scratch),
        queue: Queue::new(simd, first.numerators.len(), scratch),
    };
    let planes = workspace.measure_scale::<0>(luma, first);
    let planes = workspace.measure_scale::<1>(planes, second);
    let planes = workspace.measure_scale::<2>(planes, third);
    workspace.measure_scale::<3>(planes, fourth);
}

impl<'a, S: Simd> Workspace<'a, S> {
    /// Returns the next scale's planes.
    fn measure_scale<const SCALE: usize>(
        &mut self,
        planes: PerSide<Plane>,
        totals: &mut Totals,
    ) -> PerSide<Plane<'a>> {
        let Plane { width, height, .. } = planes.reference;
        let tiled_width = width.next_multiple_of(Tile::<S>::COLUMNS);
        let window_width = tiled_width + Tile::<S>::OVERLAP;
        let mut window = Window::new(planes, radius(SCALE), window_width, self.scratch);
        let next_height = if SCALE + 1 < SCALES { height / 2 } else { 0 };
        let next_stride = tiled_width / 2;
        let mut next = PerSide::from_fn(|_| self.scratch.zeroed(next_stride * next_height));
        // The pixels that the queue takes are subtracted.
        totals.flat_pixels = (width * height) as u64;
        for top in (0..height).step_by(BAND_ROWS) {
            window.move_to(self.simd, top);
            let rows = BAND_ROWS.min(height - top);
            for left in (0..width).step_by(Tile::<S>::COLUMNS) {
                self.columns.fill::<SCALE>(&window, left, &mut self.tile);
                totals.flat_variance +=
                    rows::measure::<S, SCALE>(&self.tile, width - left, rows, &mut self.queue);
                self.queue.score(totals);
                if SCALE + 1 < SCALES {
                    for side in Side::BOTH {
                        let band = &mut next[side][top / 2 * next_stride..];
                        rows::decimate::<S, SCALE>(&self.tile, side, band, next_stride, left / 2);
                    }
                }
            }
        }
        next.map(|samples| Plane::of_words(samples, width / 2, next_height, next_stride))
    }
}
