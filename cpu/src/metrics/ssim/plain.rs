//! One whole level after another.

use std::array::from_fn;

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::depth::step;
use vmafcompare_core::metrics::ssim::{MAP_ONE, Needed, TERMS};

use super::Pyramid;
use super::exact::{Grid, Split};
use super::filters::{
    GAUSSIAN, LOW_PASS, LOW_PASS_RADIUS, WINDOW_OVERLAP, WINDOW_RADIUS, WINDOW_TAPS, box_weight,
    shrunk,
};
use super::terms::{MOMENTS, Moment, summed, window_terms};
use crate::frame::Plane;
use crate::metrics::border::reflect;
use crate::scratch::Scratch;
use crate::simd::real::Scalar;

/// A picture at one size, on an 8-bit scale.
#[derive(Clone, Copy)]
struct Level<'a> {
    width: usize,
    height: usize,
    samples: &'a [f32],
}

impl<'a> Level<'a> {
    fn from_fn(
        scratch: &'a Scratch,
        width: usize,
        height: usize,
        sample: impl Fn(isize, isize) -> f32,
    ) -> Self {
        let samples = scratch.zeroed(width * height);
        for (y, row) in (0..).zip(samples.chunks_mut(width)) {
            for (x, target) in (0..).zip(row) {
                *target = sample(x, y);
            }
        }
        Self {
            width,
            height,
            samples,
        }
    }

    fn row(self, y: usize) -> &'a [f32] {
        &self.samples[y * self.width..][..self.width]
    }
}

pub(super) fn measure(
    pyramid: &Pyramid,
    luma: PerSide<Plane>,
    scratch: &Scratch,
    sums: &mut [u64],
) {
    let mut pair = luma.map(|plane| average(plane, pyramid.factor, scratch));
    for (scale, level) in pyramid.levels.iter().enumerate() {
        if scale > 0 {
            pair = pair.map(|picture| halve(picture, scratch));
        }
        let totals = term_totals(pair, level.needed, scratch, |at, ssim| {
            if let Some(layer) = pyramid.map.layer(scale) {
                layer.add(sums, at, 0, ((1.0 - ssim) * MAP_ONE).round() as i64);
            }
        });
        level.set(sums, totals);
    }
}

/// The means of squares of `factor` samples a side.
fn average<'a>(plane: Plane, factor: usize, scratch: &'a Scratch) -> Level<'a> {
    let weight = box_weight(factor) / step(plane.depth) as f32;
    let width = shrunk(plane.width, factor);
    let height = shrunk(plane.height, factor);
    let side = factor as isize;
    let square = |position| (position * side - side / 2..).take(factor);
    Level::from_fn(scratch, width, height, |x, y| {
        let mut total = 0.0;
        for row in square(y) {
            for column in square(x) {
                let sample = plane.at(reflect(column, plane.width), reflect(row, plane.height));
                total += f64::from(f32::from(sample) * weight);
            }
        }
        total as f32
    })
}

/// Every other sample of every other row, after a low-pass filter.
fn halve<'a>(level: Level, scratch: &'a Scratch) -> Level<'a> {
    const RADIUS: isize = LOW_PASS_RADIUS as isize;
    let offsets = || -RADIUS..RADIUS + 1;
    let width = shrunk(level.width, 2);
    let height = shrunk(level.height, 2);
    Level::from_fn(scratch, width, height, |x, y| {
        let weigh_row = |down: isize| -> Split<f32> {
            let row = level.row(reflect(2 * y + down, level.height));
            let weights = LOW_PASS[down.unsigned_abs()];
            let weigh = |across: isize| {
                let sample = row[reflect(2 * x + across, level.width)];
                Grid::SAMPLES.split(sample * weights[across.unsigned_abs()])
            };
            offsets().map(weigh).sum()
        };
        offsets().map(weigh_row).sum::<Split<f32>>().round()
    })
}

/// Each term's total over all the windows that fit. `note` gets each window's position and SSIM.
fn term_totals(
    pair: PerSide<Level>,
    needed: Needed,
    scratch: &Scratch,
    mut note: impl FnMut([usize; 2], f64),
) -> [f64; TERMS] {
    let Level { width, height, .. } = pair.reference;
    let columns = width - WINDOW_OVERLAP;
    let values = scratch.zeroed(width);
    // Only the last rows are kept of what has been blurred across.
    let mut across: [[_; WINDOW_TAPS]; MOMENTS] = from_fn(|_| from_fn(|_| scratch.zeroed(columns)));
    let mut means: [_; MOMENTS] = from_fn(|_| scratch.zeroed(columns));
    // Each column is added up on its own, which is an order that vectors of any width can keep.
    let totals: &mut [[f64; TERMS]] = scratch.zeroed(columns);
    for y in 0..height {
        let rows = pair.map(|level| level.row(y));
        for (moment, across) in Moment::ALL.into_iter().zip(&mut across) {
            for (x, value) in values.iter_mut().enumerate() {
                *value = moment.of(rows.map(|row| row[x]));
            }
            across.rotate_left(1);
            blur(
                from_fn(|tap| &values[tap..]),
                moment.grid(),
                across[WINDOW_OVERLAP],
            );
        }
        if y >= WINDOW_OVERLAP {
            for ((moment, across), means) in Moment::ALL.into_iter().zip(&across).zip(&mut means) {
                blur(from_fn(|tap| &*across[tap]), moment.grid(), means);
            }
            for (x, totals) in totals.iter_mut().enumerate() {
                let terms = window_terms(means.each_ref().map(|row| Scalar(row[x])));
                note([x, y - WINDOW_OVERLAP], terms[0].0);
                for term in (0..TERMS).filter(|&term| summed(needed)[term]) {
                    totals[term] += terms[term].0;
                }
            }
        }
    }
    from_fn(|term| totals.iter().map(|column| column[term]).sum())
}

/// Each output is the Gaussian's weighted sum of what the `inputs` have at its position.
fn blur(inputs: [&[f32]; WINDOW_TAPS], grid: Grid, outputs: &mut [f32]) {
    let inputs = inputs.map(|input| &input[..outputs.len()]);
    for (x, output) in outputs.iter_mut().enumerate() {
        let weigh = |tap: usize| grid.split(inputs[tap][x] * GAUSSIAN[tap.abs_diff(WINDOW_RADIUS)]);
        *output = (0..WINDOW_TAPS).map(weigh).sum::<Split<f32>>().round();
    }
}
