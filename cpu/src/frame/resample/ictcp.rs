//! The conversion for HDR models.

use std::array::from_fn;
use std::ops::Range;

use vmafcompare_core::format::Taps;
use vmafcompare_core::format::ictcp::{LevelChange, Recipe, Resize};

use super::taps_of;
use crate::frame::{Frame, FrameBuffer, Plane};
use crate::scratch::Scratch;
use crate::simd::{Vectors, vectorise_loops};

/// Adding it to a smaller float leaves the nearest whole number in the low bits.
const ROUNDER: f32 = (1 << 23) as f32;

/// So many of the target's rows take every step together, which keeps their floats in the cache.
const BAND: usize = 32;

/// Some rows of a plane, in floats that may be whole samples.
struct Floats<'a> {
    width: usize,
    rows: Range<usize>,
    values: &'a mut [f32],
}

impl<'a> Floats<'a> {
    fn new(scratch: &'a Scratch, width: usize, rows: Range<usize>) -> Self {
        Self {
            width,
            values: scratch.zeroed(width * rows.len()),
            rows,
        }
    }

    #[inline(always)]
    fn row(&self, y: usize) -> &[f32] {
        &self.values[(y - self.rows.start) * self.width..][..self.width]
    }
}

pub(super) fn convert(
    vectors: Option<Vectors>,
    recipe: &Recipe,
    source: &Frame,
    target: &mut FrameBuffer,
) {
    let heights = recipe
        .to_samples
        .each_ref()
        .map(|resize| resize.size()[1] as usize);
    let bands = heights[0].div_ceil(BAND);
    // The thread's own is freed only after the whole task, and this one after each band.
    let mut scratch = Scratch::default();
    for band in 0..bands {
        let rows = heights.map(|height| band * height / bands..(band + 1) * height / bands);
        let mut between: [_; 3] =
            from_fn(|component| rows_read(&recipe.to_samples[component].rows, &rows[component]));
        if recipe.is_mixed {
            let [luma, chroma, _] = &between;
            let both = luma.start.min(chroma.start)..luma.end.max(chroma.end);
            between.fill(both);
        }
        let mut planes = from_fn(|component| {
            let resize = &recipe.to_floats[component];
            to_floats(
                vectors,
                resize,
                source.plane(component),
                &between[component],
                &scratch,
            )
        });
        if recipe.is_mixed {
            vectorise_loops!(vectors, mix(recipe, &mut planes));
        }
        for (component, floats) in planes.into_iter().enumerate() {
            let resize = &recipe.to_samples[component];
            let samples = to_samples(vectors, resize, floats, &rows[component], &scratch);
            let mut plane = target.plane(component);
            for y in samples.rows.clone() {
                for (sample, value) in plane.row::<u16>(y).iter_mut().zip(samples.row(y)) {
                    *sample = (value + ROUNDER).to_bits() as u16;
                }
            }
        }
        scratch.reset();
    }
}

/// The source's rows that these of the target are made from.
fn rows_read(taps: &Taps, rows: &Range<usize>) -> Range<usize> {
    let firsts = rows.clone().map(|y| taps_of(taps, y).0);
    firsts.clone().min().unwrap_or(0)..firsts.max().map_or(0, |first| first + taps.count)
}

fn to_floats<'a>(
    vectors: Option<Vectors>,
    resize: &Resize,
    plane: Plane,
    rows: &Range<usize>,
    scratch: &'a Scratch,
) -> Floats<'a> {
    let read = rows_read(&resize.rows, rows);
    let floats = Floats::new(scratch, plane.width, read.clone());
    vectorise_loops!(vectors, {
        for (y, row) in read.zip(floats.values.chunks_mut(plane.width)) {
            plane.convert_row(y, row, f32::from);
        }
    });
    let retype =
        |floats: &mut Floats| vectorise_loops!(vectors, apply_levels(resize.levels, floats.values));
    resized(
        vectors,
        resize,
        floats,
        rows,
        resize.peak.is_none(),
        retype,
        scratch,
    )
}

fn to_samples<'a>(
    vectors: Option<Vectors>,
    resize: &Resize,
    floats: Floats<'a>,
    rows: &Range<usize>,
    scratch: &'a Scratch,
) -> Floats<'a> {
    let retype = |floats: &mut Floats| {
        vectorise_loops!(vectors, {
            apply_levels(resize.levels, floats.values);
            for value in &mut *floats.values {
                *value = value.round_ties_even().clamp(0.0, u16::MAX.into());
            }
        });
    };
    resized(
        vectors,
        resize,
        floats,
        rows,
        resize.peak.is_some(),
        retype,
        scratch,
    )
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
    rows: &Range<usize>,
    retypes_first: bool,
    retype: impl Fn(&mut Floats),
    scratch: &'a Scratch,
) -> Floats<'a> {
    if retypes_first {
        retype(&mut plane);
    }
    let width = resize.size()[0] as usize;
    for is_across in [resize.is_across_first, !resize.is_across_first] {
        let (taps, mut next);
        if is_across {
            taps = &resize.columns;
            if taps.count == 1 && plane.width == width {
                continue;
            }
            next = Floats::new(scratch, width, plane.rows.clone());
        } else {
            taps = &resize.rows;
            let read = rows_read(taps, rows);
            if taps.count == 1 && read.len() == rows.len() {
                let skipped = (read.start - plane.rows.start) * plane.width;
                plane = Floats {
                    values: &mut plane.values[skipped..][..rows.len() * plane.width],
                    rows: rows.clone(),
                    width: plane.width,
                };
                continue;
            }
            next = Floats::new(scratch, plane.width, rows.clone());
        }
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
    for (y, row) in (target.rows.start..).zip(target.values.chunks_mut(target.width)) {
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
