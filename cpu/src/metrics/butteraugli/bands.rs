//! Parts both pictures into four bands, and notes how they differ in each.

use vmafcompare_core::metrics::butteraugli::{
    HIGH_SIGMA, LOW_SIGMA, MASK_SIGMA, MIDDLE_SIGMA, blur_weights,
};
use vmafcompare_core::{PerSide, Side};

use super::{Planes, opsin, planes};
use crate::metrics::padded_plane::{Blur, Border, PaddedPlane};
use crate::scratch::Scratch;
use crate::simd::real::Real;
use crate::simd::{Lanes, Vectors, with_lanes};

const SPARSE_LINE_GAIN: f64 = 0.611612573796;
const DENSE_LINE_GAIN: f64 = 0.39905817637;

pub(super) struct Comparison<'a> {
    /// The differences of X and of Y in the middle, the high and the highest band.
    pub differences: [Planes<'a, 2>; 3],
    /// The squared error of the lowest band, and of all others so far.
    pub errors: Planes<'a, 2>,
    /// How much the reference's detail hides.
    pub mask: PaddedPlane<'a>,
}

/// The reference's value, and the distorted picture's.
type Sides<R> = [R; 2];

/// A row of some planes of both sides, as they are and blurred.
struct Rows<'a, const N: usize> {
    own: PerSide<[&'a [f32]; N]>,
    blurred: &'a PerSide<[&'a mut [f32]; N]>,
}

impl<const N: usize> Rows<'_, N> {
    #[inline(always)]
    fn columns<L: Lanes>(&self) -> impl Iterator<Item = usize> + use<L, N> {
        (0..self.own.reference[0].len()).step_by(L::COUNT)
    }

    #[inline(always)]
    fn own<L: Lanes>(&self, lanes: L, channel: usize, x: usize) -> Sides<L::Floats> {
        [
            lanes.load(self.own.reference[channel], x),
            lanes.load(self.own.distorted[channel], x),
        ]
    }

    #[inline(always)]
    fn blurred<L: Lanes>(&self, lanes: L, channel: usize, x: usize) -> Sides<L::Floats> {
        [
            lanes.load(self.blurred.reference[channel], x),
            lanes.load(self.blurred.distorted[channel], x),
        ]
    }
}

/// Hands `take` each row of the first `N` planes, with its number.
fn blur_rows<const N: usize>(
    vectors: Option<Vectors>,
    sources: PerSide<&[PaddedPlane]>,
    sigma: f64,
    scratch: &Scratch,
    mut take: impl FnMut(usize, &Rows<N>),
) {
    let first = &sources.reference[0];
    let weights = blur_weights(sigma);
    let mut blur = Blur::new(vectors, scratch, &weights, Border::Omit, first.width);
    let mut blurred = PerSide::from_fn(|_| [(); N].map(|()| scratch.zeroed(first.stride)));
    for y in 0..first.height {
        for side in Side::BOTH {
            for (source, target) in sources[side].iter().zip(&mut blurred[side]) {
                blur.row(source, y, target);
            }
        }
        let own = sources.map(|planes| std::array::from_fn(|channel| planes[channel].row(y)));
        take(
            y,
            &Rows {
                own,
                blurred: &blurred,
            },
        );
    }
}

fn slices<'a, const N: usize>(
    planes: &'a PerSide<Planes<'a, N>>,
) -> PerSide<&'a [PaddedPlane<'a>]> {
    planes.as_ref().map(|planes| &planes[..])
}

fn rows_of<'a, const N: usize>(planes: &'a mut Planes<N>, y: usize) -> [&'a mut [f32]; N] {
    planes.each_mut().map(|plane| plane.row_mut(y))
}

/// Each step writes over planes that the one before has read.
pub(super) fn compare<'a>(
    vectors: Option<Vectors>,
    absorbed: PerSide<Planes<'a, 3>>,
    size: [u32; 2],
    scratch: &'a Scratch,
) -> Comparison<'a> {
    let mut xyb = PerSide::from_fn(|_| planes(scratch, size));
    for side in Side::BOTH {
        opsin::to_xyb(vectors, &absorbed[side], &mut xyb[side], scratch);
    }
    let mut errors: Planes<2> = planes(scratch, size);

    let mut detail = absorbed;
    blur_rows(vectors, slices(&xyb), LOW_SIGMA, scratch, |y, rows| {
        let detail = [
            rows_of(&mut detail.reference, y),
            rows_of(&mut detail.distorted, y),
        ];
        let errors = errors[0].row_mut(y);
        with_lanes!(vectors, lanes => low(lanes, rows, detail, errors));
    });

    let [reference_x, reference_y, middle_x] = xyb.reference;
    let [distorted_x, distorted_y, middle_y] = xyb.distorted;
    let mut fine = PerSide {
        reference: [reference_x, reference_y],
        distorted: [distorted_x, distorted_y],
    };
    let mut middles = [middle_x, middle_y];
    blur_rows(
        vectors,
        slices(&detail),
        MIDDLE_SIGMA,
        scratch,
        |y, rows| {
            let fine = [
                rows_of(&mut fine.reference, y),
                rows_of(&mut fine.distorted, y),
            ];
            let (differences, errors) = (rows_of(&mut middles, y), errors[1].row_mut(y));
            with_lanes!(vectors, lanes => middle(lanes, rows, fine, differences, errors));
        },
    );

    let [high_x, high_y, reference_mask] = detail.reference;
    let [highest_x, highest_y, distorted_mask] = detail.distorted;
    let (mut highs, mut highests) = ([high_x, high_y], [highest_x, highest_y]);
    let mut masks = PerSide {
        reference: [reference_mask],
        distorted: [distorted_mask],
    };
    blur_rows(vectors, slices(&fine), HIGH_SIGMA, scratch, |y, rows| {
        let differences = [rows_of(&mut highs, y), rows_of(&mut highests, y)];
        let masks = [masks.reference[0].row_mut(y), masks.distorted[0].row_mut(y)];
        let errors = errors[1].row_mut(y);
        with_lanes!(vectors, lanes => high(lanes, rows, differences, masks, errors));
    });

    let [mut mask, _] = fine.reference;
    blur_rows(
        vectors,
        slices(&masks),
        MASK_SIGMA,
        scratch,
        |y, rows: &Rows<1>| {
            let PerSide {
                reference: [reference],
                distorted: [distorted],
            } = rows.blurred;
            mask.row_mut(y).copy_from_slice(reference);
            for ((error, one), other) in errors[1]
                .row_mut(y)
                .iter_mut()
                .zip(&**reference)
                .zip(&**distorted)
            {
                *error += 10.0 * (one - other) * (one - other);
            }
        },
    );
    Comparison {
        differences: [middles, highs, highests],
        errors,
        mask,
    }
}

#[inline(always)]
fn square<R: Real>(value: R) -> R {
    value * value
}

#[inline(always)]
fn near_zero<R: Real>(value: R, range: f64) -> R {
    value.max(-range).min(range)
}

/// What lies beyond the limit counts less.
#[inline(always)]
fn soft_clip<R: Real>(value: R, limit: f64) -> R {
    let clipped = near_zero(value, limit);
    (value - clipped).mul_add(0.724216145665, clipped)
}

/// How far the distorted value would have to move to lie between two shares of the reference's.
#[inline(always)]
fn shortfall<R: Real>([reference, distorted]: Sides<R>, least: f64, most: f64) -> R {
    let (one, other) = (reference * least, reference * most);
    distorted.max(one.min(other)).min(one.max(other)) - distorted
}

/// Detail that is lost, or much stronger, counts twice over. A difference counts half in detail as strong as `norm`.
#[inline(always)]
fn line_difference<R: Real>(sides: Sides<R>, weight: f64, norm: f64, gain: f64) -> R {
    const LINE_LENGTH: f64 = 8.5;
    let both =
        (sides[0] - sides[1]) * 0.5f64.sqrt() + shortfall(sides, 0.55, 1.05) * 0.33f64.sqrt();
    both * (gain * weight.sqrt() / LINE_LENGTH * norm)
        / (sides[0].abs() + sides[1].abs()).mul_add(0.5, norm)
}

#[inline(always)]
fn low<L: Lanes>(lanes: L, rows: &Rows<3>, detail: Sides<[&mut [f32]; 3]>, errors: &mut [f32]) {
    const GAINS: [f64; 3] = [33.83283718626, 14.45826810057, 49.8798465144];
    const Y_IN_B: f64 = -0.362267051518;
    const ERROR_WEIGHTS: [f64; 3] = [29.2353797994, 0.844626970982, 0.703646627719];
    for x in rows.columns::<L>() {
        let zero = lanes.load(errors, x).constant(0.0);
        let (mut error, mut of_y) = (zero, zero);
        for channel in 0..3 {
            let (own, low) = (rows.own(lanes, channel, x), rows.blurred(lanes, channel, x));
            for side in 0..2 {
                lanes.store(own[side] - low[side], detail[side][channel], x);
            }
            let difference = (low[0] - low[1]) + of_y * Y_IN_B;
            of_y = if channel == 1 { difference } else { zero };
            error = square(difference * GAINS[channel]).mul_add(ERROR_WEIGHTS[channel], error);
        }
        lanes.store(error, errors, x);
    }
}

#[inline(always)]
fn middle<L: Lanes>(
    lanes: L,
    rows: &Rows<3>,
    fine: Sides<[&mut [f32]; 2]>,
    differences: [&mut [f32]; 2],
    errors: &mut [f32],
) {
    /// Changes of brightness hide all but this share of those between red and green.
    const UNHIDDEN: f64 = 0.653020556257;
    let [of_x, of_y] = differences;
    for at in rows.columns::<L>() {
        let (mut x, mut y, b) = (
            rows.blurred(lanes, 0, at),
            rows.blurred(lanes, 1, at),
            rows.blurred(lanes, 2, at),
        );
        let (own_x, own_y) = (rows.own(lanes, 0, at), rows.own(lanes, 1, at));
        for side in 0..2 {
            let fine_y = own_y[side] - y[side];
            let seen =
                fine_y.constant(46.0 * (1.0 - UNHIDDEN)) / fine_y.mul_add(fine_y, 46.0) + UNHIDDEN;
            lanes.store((own_x[side] - x[side]) * seen, fine[side][0], at);
            lanes.store(fine_y, fine[side][1], at);
            x[side] = x[side] - near_zero(x[side], 0.29);
            y[side] = y[side] + near_zero(y[side], 0.1);
        }
        lanes.store(
            line_difference(x, 8246.75321353, 1009002.70582, SPARSE_LINE_GAIN),
            of_x,
            at,
        );
        lanes.store(
            line_difference(y, 37.0819870399, 130262059.556, SPARSE_LINE_GAIN),
            of_y,
            at,
        );
        let error = square(x[0] - x[1]) * 2150.0
            + square(y[0] - y[1]) * 10.6195433239
            + square(b[0] - b[1]) * 16.2176043152;
        lanes.store(error, errors, at);
    }
}

#[inline(always)]
fn high_error<R: Real>(sides: Sides<R>) -> R {
    (square(sides[0] - sides[1]) + square(shortfall(sides, 0.4, 1.0))) * 0.8
}

#[inline(always)]
fn mask_of<R: Real>(x: R, y: R) -> R {
    const GAIN: f64 = 6.19424080439;
    const BIAS: f64 = 12.61050594197;
    (((square(x * 2.5) + square(y * 0.4)).sqrt() + BIAS) * GAIN).sqrt() - (GAIN * BIAS).sqrt()
}

#[inline(always)]
fn high<L: Lanes>(
    lanes: L,
    rows: &Rows<2>,
    differences: [[&mut [f32]; 2]; 2],
    mut masks: Sides<&mut [f32]>,
    errors: &mut [f32],
) {
    let [[of_high_x, of_high_y], [of_highest_x, of_highest_y]] = differences;
    for at in rows.columns::<L>() {
        let (mut high_x, mut high_y) = (rows.blurred(lanes, 0, at), rows.blurred(lanes, 1, at));
        let (mut highest_x, mut highest_y) = (rows.own(lanes, 0, at), rows.own(lanes, 1, at));
        for (side, mask) in masks.iter_mut().enumerate() {
            let rest = highest_x[side] - high_x[side];
            highest_x[side] = rest - near_zero(rest, 0.04);
            high_x[side] = high_x[side] - near_zero(high_x[side], 1.5);
            let clipped = soft_clip(high_y[side], 28.4691806922);
            highest_y[side] = soft_clip(highest_y[side] - clipped, 5.19175294647) * 2.69313763794;
            high_y[side] = clipped * 2.155 + near_zero(clipped * 2.155, 0.132);
            lanes.store(
                mask_of(
                    high_x[side] + highest_x[side],
                    high_y[side] + highest_y[side],
                ),
                mask,
                at,
            );
        }
        lanes.store(
            line_difference(high_x, 6923.99476109, 8051.15833247, SPARSE_LINE_GAIN),
            of_high_x,
            at,
        );
        lanes.store(
            line_difference(high_y, 18.7237414387, 4498534.45232, SPARSE_LINE_GAIN),
            of_high_y,
            at,
        );
        lanes.store(
            line_difference(highest_x, 173.5, 5.0, DENSE_LINE_GAIN),
            of_highest_x,
            at,
        );
        lanes.store(
            line_difference(highest_y, 1.10039032555, 71.7800275169, DENSE_LINE_GAIN),
            of_highest_y,
            at,
        );
        let error = lanes.load(errors, at)
            + high_error(high_x) * 400.0
            + high_error(high_y) * 1.50815703118;
        lanes.store(error, errors, at);
    }
}
