//! The means of squares of samples, in loops that the compiler makes vector code of.
//!
//! Every product is a multiple of the weight's last bit, and a square's total is below 2^53 of those. So the plain
//! kernel's sums are exact, and any order gives them.

use std::iter::Sum;
use std::ops::AddAssign;

use super::super::filters::{box_weight, shrunk};
use crate::frame::{Plane, Sample};
use crate::metrics::border::reflect;
use crate::scratch::Scratch;
use vmafcompare_core::metrics::depth::step;

pub(super) struct Averager<'a> {
    factor: usize,
    weight: f32,
    columns: Columns<'a>,
    means: &'a mut [f32],
}

/// The sums down each column of a row of squares, from the left of the first square.
enum Columns<'a> {
    /// A weight that is a power of two rounds nothing, so it can come last. A square has at most 2^12 samples.
    Samples(&'a mut [i32]),
    Products(&'a mut [f64]),
}

impl<'a> Averager<'a> {
    pub fn new(plane: Plane, factor: usize, scratch: &'a Scratch) -> Self {
        let length = plane.width + factor;
        Self {
            factor,
            weight: box_weight(factor) / step(plane.depth) as f32,
            columns: if factor.is_power_of_two() {
                Columns::Samples(scratch.zeroed(length))
            } else {
                Columns::Products(scratch.zeroed(length))
            },
            means: scratch.zeroed(shrunk(plane.width, factor)),
        }
    }

    #[inline(always)]
    pub fn row(&mut self, plane: Plane, y: usize) -> &[f32] {
        let Self { factor, weight, .. } = *self;
        match &mut self.columns {
            Columns::Samples(columns) => {
                sum_down(plane, y, factor, columns, i32::from);
                let mean = |sum| sum as f32 * weight;
                // The compiler makes vector code for a factor that it knows. These are 540p's to 2160p's.
                match factor {
                    2 => sum_across(columns, 2, self.means, mean),
                    4 => sum_across(columns, 4, self.means, mean),
                    8 => sum_across(columns, 8, self.means, mean),
                    _ => sum_across(columns, factor, self.means, mean),
                }
            }
            Columns::Products(columns) => {
                sum_down(plane, y, factor, columns, |sample| {
                    f64::from(f32::from(sample) * weight)
                });
                sum_across(columns, factor, self.means, |sum| sum as f32);
            }
        }
        self.means
    }
}

#[inline(always)]
fn sum_down<T: Copy + Default + AddAssign>(
    plane: Plane,
    y: usize,
    factor: usize,
    columns: &mut [T],
    term: impl Fn(u16) -> T + Copy,
) {
    let border = factor / 2;
    let index = |position: usize, length| reflect(position as isize - border as isize, length);
    let inside = &mut columns[border..];
    plane.convert_row(index(y * factor, plane.height), inside, term);
    for row in y * factor + 1..(y + 1) * factor {
        let row = index(row, plane.height);
        if plane.is_deep() {
            add_row(plane.row::<u16>(row), inside, term);
        } else {
            add_row(plane.row::<u8>(row), inside, term);
        }
    }
    for x in (0..border).chain(border + plane.width..columns.len()) {
        columns[x] = columns[border + index(x, plane.width)];
    }
}

#[inline(always)]
fn add_row<T: AddAssign>(row: &[impl Sample], columns: &mut [T], term: impl Fn(u16) -> T) {
    for (sum, &sample) in columns.iter_mut().zip(row) {
        *sum += term(sample.into());
    }
}

#[inline(always)]
fn sum_across<T: Copy + Sum>(
    columns: &[T],
    factor: usize,
    means: &mut [f32],
    mean: impl Fn(T) -> f32,
) {
    for (target, square) in means.iter_mut().zip(columns.chunks_exact(factor)) {
        *target = mean(square.iter().copied().sum());
    }
}
