//! Motion in floating point. Its one kernel is in row loops, which the compiler makes vector code of.

use std::array::from_fn;

use vmafcompare_core::metrics::motion::{Filter, FloatMotion, halved_positions};

use crate::frame::Plane;
use crate::metrics::Planner;
use crate::metrics::float_rows::{FloatRows, SeparableFilter, centring};
use crate::scratch::Scratch;
use crate::simd::{Vectors, vectorise_loops};

const RADIUS: usize = 2;
const TAPS: usize = 2 * RADIUS + 1;
/// The rows that are added up side by side, since each addition along a row waits for the one before.
const BAND_ROWS: usize = 6;

pub(in crate::metrics) fn plan(planner: &mut Planner, motion: &FloatMotion) {
    let vectors = planner.vectors;
    for difference in &motion.differences {
        let measurement = difference.measurement;
        let size = difference.size.map(|side| side as usize);
        let range = difference.total.clone();
        let sides = [difference.plane.width, difference.plane.height];
        let positions = measurement
            .halved
            .then(|| sides.map(|side| Vec::from_iter(halved_positions(side))));
        let name = if measurement.halved {
            "float-motion-halved"
        } else {
            "float-motion"
        };
        planner.reference_pass(name, move |job, scratch, sums| {
            let mut frames = [job.earlier[0], job.frame].map(|frame| {
                let plane = frame.plane(measurement.component);
                Blurred::new(vectors, plane, measurement.filter, scratch)
            });
            let total = vectorise_loops!(
                vectors,
                total_difference(&mut frames, positions.as_ref(), size, scratch)
            );
            range.of_mut(sums)[0] = total.to_bits().into();
        });
    }
}

/// Adds the absolute differences as libvmaf does: in floats, along each row and then down the rows. When halving,
/// `positions` has where in the plane each column lies, and each row.
#[inline(always)]
fn total_difference(
    frames: &mut [Blurred; 2],
    positions: Option<&[Vec<f32>; 2]>,
    [width, height]: [usize; 2],
    scratch: &Scratch,
) -> f32 {
    let halved: [&mut [f32]; 2] = from_fn(|_| scratch.zeroed(width));
    let mut band: [&mut [f32]; BAND_ROWS] = from_fn(|_| scratch.zeroed(width));
    let [earlier, current] = frames;
    let mut total = 0.0;
    for top in (0..height).step_by(BAND_ROWS) {
        for (y, differences) in (top..height).zip(&mut band) {
            if let Some([columns, rows]) = positions {
                earlier.interpolate(columns, rows[y], halved[0]);
                current.interpolate(columns, rows[y], halved[1]);
                subtract(halved[0], halved[1], differences);
            } else {
                subtract(earlier.row(y), current.row(y), differences);
            }
        }
        for row_total in row_totals(&band).iter().take(height - top) {
            total += row_total;
        }
    }
    total
}

#[inline(always)]
fn subtract(earlier: &[f32], current: &[f32], differences: &mut [f32]) {
    for (difference, (earlier, current)) in differences.iter_mut().zip(earlier.iter().zip(current))
    {
        *difference = (earlier - current).abs();
    }
}

fn row_totals(band: &[&mut [f32]; BAND_ROWS]) -> [f32; BAND_ROWS] {
    let width = band[0].len();
    let rows = band.each_ref().map(|row| &row[..width]);
    let mut totals = [0.0; BAND_ROWS];
    for x in 0..width {
        for (total, row) in totals.iter_mut().zip(rows) {
            *total += row[x];
        }
    }
    totals
}

/// A blurred plane, whose rows are asked for from the top down.
struct Blurred<'a> {
    plane: Plane<'a>,
    filter: SeparableFilter<'a>,
    rows: FloatRows<'a>,
    loaded_rows: usize,
}

impl<'a> Blurred<'a> {
    fn new(
        vectors: Option<Vectors>,
        plane: Plane<'a>,
        filter: Filter,
        scratch: &'a Scratch,
    ) -> Self {
        let Filter {
            outer,
            inner,
            centre,
        } = filter;
        let weights = [outer, inner, centre, inner, outer];
        Self {
            plane,
            filter: SeparableFilter::new(vectors, scratch, &weights, plane.width),
            rows: FloatRows::ring(scratch, [plane.width, plane.height], TAPS),
            loaded_rows: 0,
        }
    }

    #[inline(always)]
    fn row(&mut self, y: usize) -> &[f32] {
        while self.loaded_rows < self.plane.height.min(y + RADIUS + 1) {
            let row = self.rows.row_mut(self.loaded_rows);
            self.plane
                .convert_row(self.loaded_rows, row, centring(self.plane.depth));
            self.loaded_rows += 1;
        }
        self.filter.row(&self.rows, y)
    }

    /// Samples one row bilinearly. Halved positions lie before the last column and row, so each has a next.
    #[inline(always)]
    fn interpolate(&mut self, columns: &[f32], y: f32, target: &mut [f32]) {
        let top = y as usize;
        let below = y - top as f32;
        target.fill(0.0);
        for (y, weight) in [(top, 1.0 - below), (top + 1, below)] {
            let row = self.row(y);
            for (sum, &x) in target.iter_mut().zip(columns) {
                let left = x as u16;
                let right = x - f32::from(left);
                *sum += weight * (1.0 - right) * row[usize::from(left)];
                *sum += weight * right * row[usize::from(left) + 1];
            }
        }
    }
}
