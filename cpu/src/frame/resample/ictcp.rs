//! The conversion for HDR models.

use vmafcompare_core::format::Taps;
use vmafcompare_core::format::ictcp::{LevelChange, Recipe, Resize};

use super::taps_of;
use crate::frame::{Frame, FrameBuffer};
use crate::scratch::Scratch;
use crate::simd::{Vectors, vectorise_loops};

/// Adding it to a smaller float leaves the nearest whole number in the low bits.
const ROUNDER: f32 = (1 << 23) as f32;

/// Floats, which may be whole samples.
struct Floats<'a> {
    width: usize,
    values: &'a mut [f32],
}

impl<'a> Floats<'a> {
    fn new(scratch: &'a Scratch, width: usize, height: usize) -> Self {
        Self {
            width,
            values: scratch.zeroed(width * height),
        }
    }

    #[inline(always)]
    fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.width..][..self.width]
    }
}

pub(super) fn convert(
    vectors: Option<Vectors>,
    recipe: &Recipe,
    source: &Frame,
    target: &mut FrameBuffer,
    scratch: &Scratch,
) {
    let mut planes = [0, 1, 2].map(|component| {
        let (plane, resize) = (source.plane(component), &recipe.to_floats[component]);
        let floats = Floats::new(scratch, plane.width, plane.height);
        vectorise_loops!(vectors, {
            for (y, row) in floats.values.chunks_mut(plane.width).enumerate() {
                plane.convert_row(y, row, f32::from);
            }
        });
        let to_floats = |floats: &mut Floats| {
            vectorise_loops!(vectors, apply_levels(resize.levels, floats.values))
        };
        resized(
            vectors,
            resize,
            floats,
            resize.peak.is_none(),
            to_floats,
            scratch,
        )
    });
    if recipe.is_mixed {
        vectorise_loops!(vectors, mix(recipe, &mut planes));
    }
    for (component, (floats, resize)) in planes.into_iter().zip(&recipe.to_samples).enumerate() {
        let to_samples = |floats: &mut Floats| {
            vectorise_loops!(vectors, {
                apply_levels(resize.levels, floats.values);
                for value in &mut *floats.values {
                    *value = value.round_ties_even().clamp(0.0, u16::MAX.into());
                }
            });
        };
        let samples = resized(
            vectors,
            resize,
            floats,
            resize.peak.is_some(),
            to_samples,
            scratch,
        );
        let mut plane = target.plane(component);
        for y in 0..plane.height {
            for (sample, value) in plane.row::<u16>(y).iter_mut().zip(samples.row(y)) {
                *sample = (value + ROUNDER).to_bits() as u16;
            }
        }
    }
}

#[inline(always)]
fn apply_levels(levels: LevelChange, values: &mut [f32]) {
    for value in values {
        *value = value.mul_add(levels.scale, levels.offset);
    }
}

/// `retype` turns samples into floats or back, before the plane is scaled or after.
fn resized<'a>(
    vectors: Option<Vectors>,
    resize: &Resize,
    mut plane: Floats<'a>,
    retypes_first: bool,
    retype: impl Fn(&mut Floats),
    scratch: &'a Scratch,
) -> Floats<'a> {
    if retypes_first {
        retype(&mut plane);
    }
    let [width, height] = resize.size().map(|side| side as usize);
    for is_across in [resize.is_across_first, !resize.is_across_first] {
        let rows = plane.values.len() / plane.width;
        let (taps, from, to) = if is_across {
            (&resize.columns, plane.width, width)
        } else {
            (&resize.rows, rows, height)
        };
        if taps.count == 1 && from == to {
            continue;
        }
        let mut next = if is_across {
            Floats::new(scratch, width, rows)
        } else {
            Floats::new(scratch, plane.width, height)
        };
        match (is_across, resize.peak) {
            (true, None) => {
                vectorise_loops!(vectors, across(InFloats, taps, &plane, &mut next, scratch))
            }
            (true, Some(peak)) => {
                vectorise_loops!(
                    vectors,
                    across(Whole(peak), taps, &plane, &mut next, scratch)
                )
            }
            (false, None) => {
                vectorise_loops!(vectors, down(InFloats, taps, &plane, &mut next, scratch))
            }
            (false, Some(peak)) => {
                vectorise_loops!(vectors, down(Whole(peak), taps, &plane, &mut next, scratch))
            }
        }
        plane = next;
    }
    if !retypes_first {
        retype(&mut plane);
    }
    plane
}

/// How a filter adds. Even and odd taps have a sum each.
trait Arithmetic: Copy {
    type Sum: bytemuck::Pod + Default;

    fn add(sum: Self::Sum, weight: f32, value: f32) -> Self::Sum;
    fn result(self, sums: [Self::Sum; 2]) -> f32;
}

#[derive(Clone, Copy)]
struct InFloats;

/// For samples up to this.
#[derive(Clone, Copy)]
struct Whole(u32);

impl Arithmetic for InFloats {
    type Sum = f32;

    #[inline(always)]
    fn add(sum: f32, weight: f32, value: f32) -> f32 {
        weight.mul_add(value, sum)
    }

    #[inline(always)]
    fn result(self, [even, odd]: [f32; 2]) -> f32 {
        even + odd
    }
}

/// Doubles hold its sums exactly.
impl Arithmetic for Whole {
    type Sum = f64;

    #[inline(always)]
    fn add(sum: f64, weight: f32, value: f32) -> f64 {
        sum + f64::from(weight) * f64::from(value)
    }

    #[inline(always)]
    fn result(self, [even, odd]: [f64; 2]) -> f32 {
        let nearest = ((even + odd) / f64::from(1 << Resize::WEIGHT_BITS) + 0.5).floor();
        (nearest as f32).max(0.0).min(self.0 as f32)
    }
}

/// Each column has weights of its own, so a vector holds a column of several rows.
#[inline(always)]
fn across<A: Arithmetic>(
    arithmetic: A,
    taps: &Taps,
    source: &Floats,
    target: &mut Floats,
    scratch: &Scratch,
) {
    const ROWS: usize = 8;
    let columns = scratch.zeroed::<[f32; ROWS]>(source.width);
    let results = scratch.zeroed::<[f32; ROWS]>(target.width);
    let bands = source.values.chunks(ROWS * source.width);
    for (from, to) in bands.zip(target.values.chunks_mut(ROWS * target.width)) {
        for (lane, row) in (0..ROWS).zip(from.chunks(source.width)) {
            for (column, &value) in columns.iter_mut().zip(row) {
                column[lane] = value;
            }
        }
        for (x, result) in results.iter_mut().enumerate() {
            let (first, weights) = taps_of(taps, x);
            let [mut next, mut other] = [[A::Sum::default(); ROWS]; 2];
            for (&weight, column) in weights.iter().zip(&columns[first..]) {
                for lane in 0..ROWS {
                    next[lane] = A::add(next[lane], weight, column[lane]);
                }
                (next, other) = (other, next);
            }
            for lane in 0..ROWS {
                result[lane] = arithmetic.result([next[lane], other[lane]]);
            }
        }
        for (lane, row) in (0..ROWS).zip(to.chunks_mut(target.width)) {
            for (value, result) in row.iter_mut().zip(&*results) {
                *value = result[lane];
            }
        }
    }
}

#[inline(always)]
fn down<A: Arithmetic>(
    arithmetic: A,
    taps: &Taps,
    source: &Floats,
    target: &mut Floats,
    scratch: &Scratch,
) {
    let mut sums = [(); 2].map(|()| scratch.zeroed::<A::Sum>(target.width));
    for (y, row) in target.values.chunks_mut(target.width).enumerate() {
        let (first, weights) = taps_of(taps, y);
        for (tap, &weight) in weights.iter().enumerate() {
            for (sum, &value) in sums[tap % 2].iter_mut().zip(source.row(first + tap)) {
                *sum = A::add(*sum, weight, value);
            }
        }
        let [evens, odds] = &mut sums;
        for ((value, even), odd) in row.iter_mut().zip(&mut **evens).zip(&mut **odds) {
            *value = arithmetic.result([std::mem::take(even), std::mem::take(odd)]);
        }
    }
}

#[inline(always)]
fn mix(recipe: &Recipe, planes: &mut [Floats; 3]) {
    /// So many pixels take each step together, and stay in the nearest cache.
    const RUN: usize = 512;
    const STEPS: f32 = Recipe::SIGNAL_STEPS as f32;
    let [first, second, third] = planes.each_mut().map(|plane| plane.values.chunks_mut(RUN));
    let mut places = [0; RUN];
    for ((first, second), third) in first.zip(second).zip(third) {
        let mut runs = [first, second, third];
        multiply(&recipe.mixing.to_signal, &mut runs);
        for run in &mut runs {
            for (place, signal) in places.iter_mut().zip(&**run) {
                *place = nearest_whole((signal * STEPS + STEPS / 2.0).clamp(0.0, 2.0 * STEPS));
            }
            look_up(&recipe.light, &places, run);
        }
        multiply(&recipe.mixing.to_bt2020, &mut runs);
        multiply(&recipe.mixing.to_cones, &mut runs);
        for run in &mut runs {
            for (place, &light) in places.iter_mut().zip(&**run) {
                *place = half_bits(light);
            }
            look_up(&recipe.signal, &places, run);
        }
        multiply(&recipe.mixing.to_ictcp, &mut runs);
    }
}

#[inline(always)]
fn multiply(rows: &[[f32; 3]; 3], [first, second, third]: &mut [&mut [f32]; 3]) {
    for ((first, second), third) in first.iter_mut().zip(&mut **second).zip(&mut **third) {
        let old = [*first, *second, *third];
        for (value, row) in [first, second, third].into_iter().zip(rows) {
            *value = row[0] * old[0] + row[1] * old[1] + row[2] * old[2];
        }
    }
}

#[inline(always)]
fn look_up(table: &[f32], places: &[u32], values: &mut [f32]) {
    for (value, &place) in values.iter_mut().zip(places) {
        *value = table[place as usize];
    }
}

#[inline(always)]
fn nearest_whole(value: f32) -> u32 {
    (value + ROUNDER).to_bits() - ROUNDER.to_bits()
}

/// The bits of the nearest 16-bit float that is finite and not negative.
#[inline(always)]
fn half_bits(value: f32) -> u32 {
    const LEAST_NORMAL: f32 = 1.0 / (1 << 14) as f32;
    let held = value.clamp(0.0, 65504.0);
    let bits = held.to_bits().wrapping_sub(112 << 23);
    if held < LEAST_NORMAL {
        nearest_whole(held * (1 << 24) as f32)
    } else {
        (bits + 0xfff + (bits >> 13 & 1)) >> 13
    }
}
