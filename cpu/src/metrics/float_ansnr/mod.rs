//! The energies of ANSNR's signal, which is the blurred reference, and of its noise.

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::float_ansnr::Ansnr;
use vmafcompare_core::metrics::sums::FloatTotals;

use super::float_rows::{FloatRows, add_row_totals, centring};
use crate::frame::Plane;
use crate::metrics::Planner;
use crate::scratch::Scratch;
use crate::simd::vectorise_loops;

/// Each blur's weights are divided by their sum.
const REFERENCE_BLUR: [[u16; 3]; 3] = [[1, 2, 1], [2, 4, 2], [1, 2, 1]];
const DISTORTED_BLUR: [[u16; 5]; 5] = [
    [2, 7, 12, 7, 2],
    [7, 31, 52, 31, 7],
    [12, 52, 127, 52, 12],
    [7, 31, 52, 31, 7],
    [2, 7, 12, 7, 2],
];

pub(super) fn plan(planner: &mut Planner, ansnr: &Ansnr) {
    let vectors = planner.vectors;
    let totals = FloatTotals(ansnr.energies.0.clone());
    planner.pair_pass("float-ansnr", move |job, scratch, sums| {
        let energies = vectorise_loops!(vectors, energies(job.luma(), scratch));
        totals.set(sums, energies);
    });
}

#[inline(always)]
fn energies(planes: PerSide<Plane>, scratch: &Scratch) -> [f32; 2] {
    let mut reference = Blur::new(planes.reference, REFERENCE_BLUR, scratch);
    let mut distorted = Blur::new(planes.distorted, DISTORTED_BLUR, scratch);
    let signal = scratch.zeroed(planes.reference.width);
    let noise = scratch.zeroed(planes.reference.width);
    let mut totals = [0.0; 2];
    for y in 0..planes.reference.height {
        reference.row(y, signal);
        distorted.row(y, noise);
        for (signal, noise) in signal.iter_mut().zip(&mut *noise) {
            let error = *signal - *noise;
            *signal *= *signal;
            *noise = error * error;
        }
        add_row_totals(&mut totals, [signal, noise]);
    }
    totals
}

/// Blurs a plane's rows, which are asked for from the top down.
struct Blur<'a, const SIDE: usize> {
    plane: Plane<'a>,
    weights: [[f32; SIDE]; SIDE],
    /// The latest rows, each with its borders.
    rows: FloatRows<'a>,
    loaded_rows: usize,
}

impl<'a, const SIDE: usize> Blur<'a, SIDE> {
    const RADIUS: usize = SIDE / 2;

    fn new(plane: Plane<'a>, weights: [[u16; SIDE]; SIDE], scratch: &'a Scratch) -> Self {
        let total: u16 = weights.as_flattened().iter().sum();
        let padded = [plane.width + 2 * Self::RADIUS, plane.height];
        Self {
            plane,
            weights: weights.map(|row| row.map(|weight| f32::from(weight) / f32::from(total))),
            rows: FloatRows::ring(scratch, padded, SIDE),
            loaded_rows: 0,
        }
    }

    #[inline(always)]
    fn row(&mut self, y: usize, target: &mut [f32]) {
        while self.loaded_rows < self.plane.height.min(y + Self::RADIUS + 1) {
            self.load_row();
        }
        target.fill(0.0);
        for (tap, weights) in self.weights.into_iter().enumerate() {
            let row = self.rows.row(Self::reflect(y + tap, self.plane.height));
            for (total, window) in target.iter_mut().zip(row.windows(SIDE)) {
                let terms = weights.iter().zip(window);
                *total += terms.map(|(weight, sample)| weight * sample).sum::<f32>();
            }
        }
    }

    #[inline(always)]
    fn load_row(&mut self) {
        let plane = self.plane;
        let row = self.rows.row_mut(self.loaded_rows);
        let inside = &mut row[Self::RADIUS..];
        plane.convert_row(self.loaded_rows, inside, centring(plane.depth));
        for x in (0..Self::RADIUS).chain(Self::RADIUS + plane.width..row.len()) {
            row[x] = row[Self::RADIUS + Self::reflect(x, plane.width)];
        }
        self.loaded_rows += 1;
    }

    /// `padded` counts from the start of the border. libvmaf repeats the last sample, but not the first.
    #[inline(always)]
    fn reflect(padded: usize, length: usize) -> usize {
        let index = padded.abs_diff(Self::RADIUS);
        index.min(2 * length - 1 - index)
    }
}
