//! SSIM's integer form. Its one kernel is in row loops, which the compiler makes vector code of.

use std::array::from_fn;
use std::ops::{Add, Mul};

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::depth::peak;
use vmafcompare_core::metrics::integer_ssim::{IntegerSsim, LOSS_BITS};
use vmafcompare_core::metrics::map::Layer;
use vmafcompare_core::metrics::sums::set_limb_sum;

use crate::frame::Plane;
use crate::metrics::Planner;
use crate::scratch::Scratch;
use crate::simd::vectorise_loops;

const RADIUS: usize = 4;
const TAPS: usize = 2 * RADIUS + 1;
/// A Gaussian of deviation 1.5, by distance from the centre. Its taps add up to 256.
const WINDOW: [u8; RADIUS + 1] = [68, 55, 28, 9, 2];
/// Shares of the peak, which steady the two ratios where their terms are small.
const MEAN_FLOOR: f64 = 0.01;
const DEVIATION_FLOOR: f64 = 0.03;
/// The doubles near this are one apart, and so are their bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// About mid-grey: the two samples, their product, and minus the sum of their squares. At 12 bits, a column's total
/// of the last just fits 32 bits with that sign.
const MOMENTS: usize = 4;

pub(super) fn plan(planner: &mut Planner, ssim: &IntegerSsim) {
    let vectors = planner.vectors;
    let range = ssim.sums.clone();
    let layer = ssim.map.layer(0).cloned();
    let format = planner.format;
    let weight: f64 = [format.width, format.height]
        .map(|side| coverages(side as usize).sum::<f64>())
        .iter()
        .product();
    planner.pair_pass("integer-ssim", move |job, scratch, sums| {
        let loss = vectorise_loops!(
            vectors,
            weighted_loss(job.luma(), scratch, layer.as_ref(), sums)
        );
        let sums = range.of_mut(sums);
        sums[0] = weight as u64;
        set_limb_sum(&mut sums[1..], loss.into());
    });
}

/// For each position along a side, the total of the taps that fall in the picture.
fn coverages(length: usize) -> impl Iterator<Item = f64> {
    (0..length).map(move |position| {
        let inside = position.saturating_sub(RADIUS)..length.min(position + RADIUS + 1);
        inside
            .map(|at| f64::from(WINDOW[at.abs_diff(position)]))
            .sum()
    })
}

/// The total of each window's weight times its shortfall from 1. Each adds less than 2^29, so all fit.
#[inline(always)]
fn weighted_loss(
    luma: PerSide<Plane>,
    scratch: &Scratch,
    layer: Option<&Layer>,
    sums: &mut [u64],
) -> u64 {
    let Plane {
        width,
        height,
        depth,
        ..
    } = luma.reference;
    let across = scratch.zeroed(width);
    for (target, coverage) in across.iter_mut().zip(coverages(width)) {
        *target = coverage;
    }
    let across = &*across;
    // Rows and columns outside the picture are zeros, which count for nothing.
    let mut rows: [[&mut [i32]; MOMENTS]; TAPS] = from_fn(|_| from_fn(|_| scratch.zeroed(width)));
    let mut columns: [&mut [f64]; MOMENTS] = from_fn(|_| scratch.zeroed(width + 2 * RADIUS));
    let mut windows: [&mut [f64]; MOMENTS] = from_fn(|_| scratch.zeroed(width));
    for y in 0..RADIUS {
        load_moments(luma, y, &mut rows[RADIUS + 1 + y]);
    }
    let mid_grey = f64::from(1 << (depth - 1));
    let peak = peak(depth);
    let losses: &mut [u64] = &mut scratch.zeroed(width)[..across.len()];
    let mut total = 0;
    for (y, down) in coverages(height).enumerate() {
        rows.rotate_left(1);
        load_moments(luma, y + RADIUS, &mut rows[TAPS - 1]);
        for (moment, (columns, windows)) in columns.iter_mut().zip(&mut windows).enumerate() {
            blur(
                from_fn(|tap| &*rows[tap][moment]),
                &mut columns[RADIUS..][..width],
            );
            blur(from_fn(|tap| &columns[tap..]), windows);
        }
        let windows = windows.each_ref().map(|row| &row[..across.len()]);
        for x in 0..across.len() {
            let weight = across[x] * down;
            let loss = window_loss(windows.map(|row| row[x]), weight, mid_grey, peak);
            let rounded = loss * weight * f64::from(1 << LOSS_BITS) + ROUNDER;
            losses[x] = rounded.to_bits() - ROUNDER.to_bits();
            total += losses[x];
        }
        if let Some(layer) = layer {
            for (x, &loss) in losses.iter().enumerate() {
                layer.add(sums, [x, y], 0, loss as i64);
            }
        }
    }
    total
}

#[inline(always)]
fn load_moments(luma: PerSide<Plane>, y: usize, moments: &mut [&mut [i32]; MOMENTS]) {
    if y >= luma.reference.height {
        for row in moments {
            row.fill(0);
        }
        return;
    }
    let [reference, distorted, products, squares] = moments;
    let mid_grey = 1 << (luma.reference.depth - 1);
    let centre = |sample| i32::from(sample) - mid_grey;
    luma.reference.convert_row(y, reference, centre);
    luma.distorted.convert_row(y, distorted, centre);
    let samples = reference.iter().zip(&**distorted);
    for ((product, squares), (reference, distorted)) in
        products.iter_mut().zip(&mut **squares).zip(samples)
    {
        *product = reference * distorted;
        *squares = -(reference * reference + distorted * distorted);
    }
}

/// Each output is the weighted sum of what the `inputs` have at its position. Doubles hold those exactly.
#[inline(always)]
fn blur<T>(inputs: [&[T]; TAPS], outputs: &mut [f64])
where
    T: Copy + From<u8> + Into<f64> + Add<Output = T> + Mul<Output = T>,
{
    let inputs = inputs.map(|input| &input[..outputs.len()]);
    for x in 0..outputs.len() {
        let mut sum = inputs[RADIUS][x] * WINDOW[0].into();
        for distance in 1..RADIUS + 1 {
            let pair = inputs[RADIUS - distance][x] + inputs[RADIUS + distance][x];
            sum = sum + pair * WINDOW[distance].into();
        }
        outputs[x] = sum.into();
    }
}

/// 1 - SSIM, which is exactly 0 for identical windows. Every term carries the square of the weight, which cancels.
#[inline(always)]
fn window_loss(moments: [f64; MOMENTS], weight: f64, mid_grey: f64, peak: f64) -> f64 {
    let [reference, distorted, product, minus_squares] = moments;
    let variances = -minus_squares * weight - (reference * reference + distorted * distorted);
    let covariance = product * weight - reference * distorted;
    let reference = reference + mid_grey * weight;
    let distorted = distorted + mid_grey * weight;
    let mean_floor = (MEAN_FLOOR * peak * weight).powi(2);
    let deviation_floor = (DEVIATION_FLOOR * peak * weight).powi(2);
    let numerator =
        (2.0 * reference * distorted + mean_floor) * (2.0 * covariance + deviation_floor);
    let denominator = (reference * reference + distorted * distorted + mean_floor)
        * (variances + deviation_floor);
    1.0 - numerator / denominator
}
