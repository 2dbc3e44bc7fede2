//! One band's contrasts, their masking, and the sums of their squared differences.

use vmafcompare_core::metrics::cvvdp::jod::EPSILON;
use vmafcompare_core::metrics::cvvdp::{
    Band, CHANNELS, LUMINANCE_STEPS, LUMINANCES, MAP_MAX_TERM, MAP_ONE, ONE,
};
use vmafcompare_core::metrics::map::Layer;
use vmafcompare_core::metrics::sums::{LIMBS, set_limb_sum};
use vmafcompare_core::{PerSide, Side};

use super::Level;
use super::pyramid::expand_row;
use crate::metrics::elementary::{exp2, log2};
use crate::metrics::light::power;
use crate::metrics::padded_plane::{Blur, Border};
use crate::scratch::Scratch;
use crate::simd::real::{Real, Scalar, Single};
use crate::simd::{Lanes, Vectors, row_total, with_lanes};

/// In cd/m². No background counts as darker.
const MIN_BACKGROUND: f64 = 0.01;
const MAX_CONTRAST: f64 = 1000.0;
/// Common logarithms of the masks' gain, and of the greatest difference.
const LOG_MASK_GAIN: f64 = -0.7954971194267273;
const LOG_MAX_DIFFERENCE: f64 = 2.5642454624176025;
const MASK_POWERS: [f64; CHANNELS] = [
    1.302622675895691,
    2.8885908126831055,
    3.6807713508605957,
    3.588787317276001,
];
const DIFFERENCE_POWER: f64 = 2.264355182647705;
/// Binary logarithms of what each channel's mask does to all four.
const CROSS_MASKING: [[f64; CHANNELS]; CHANNELS] = [
    [
        -0.18950104713439941,
        -5.962151050567627,
        -4.31834602355957,
        -1.9321587085723877,
    ],
    [
        2.5655593872070312,
        0.34406712651252747,
        -2.719646453857422,
        -0.4970424771308899,
    ],
    [
        3.8118371963500977,
        -1.0051705837249756,
        -0.5193376541137695,
        -0.5653647780418396,
    ],
    [
        -7.054771423339844,
        -5.527150630950928,
        -3.5106418132781982,
        -2.08804988861084,
    ],
];

type Rows<'a> = [&'a mut [f32]; CHANNELS];

fn rows(scratch: &Scratch, length: usize) -> Rows<'_> {
    [(); CHANNELS].map(|()| scratch.zeroed(length))
}

/// Where a background lies among the steps of luminance.
#[inline(always)]
fn step_of<F: Single>(background: F) -> F {
    let last = (LUMINANCE_STEPS - 1) as f64;
    let octaves = log2(background.max(MIN_BACKGROUND)) - LUMINANCES[0].log2();
    (octaves * (last / (LUMINANCES[1] / LUMINANCES[0]).log2())).min(last)
}

#[inline(always)]
fn log_sensitivity(band: &Band, step: f32) -> [f32; CHANNELS] {
    let below = (step as u32 as usize).min(LUMINANCE_STEPS - 2);
    let (mut values, share) = (band.sensitivity[below], step - below as f32);
    for (value, above) in values.iter_mut().zip(band.sensitivity[below + 1]) {
        *value += (above - *value) * share;
    }
    values
}

/// The square, as the metric takes its powers.
#[inline(always)]
fn square_of<R: Real>(difference: R) -> R {
    difference * (difference + 2.0 * EPSILON)
}

fn add_to_map(layer: &Layer, sums: &mut [u64], position: [usize; 2], channel: usize, square: f32) {
    layer.add(
        sums,
        position,
        channel,
        (f64::from(square.min(MAP_MAX_TERM)) * MAP_ONE).ceil() as i64,
    );
}

/// Leaves in the reference's planes what both sides have, which masks, and in the others their difference.
pub(super) fn weigh_contrasts(
    vectors: Option<Vectors>,
    band: &Band,
    levels: &mut PerSide<Level>,
    next: &PerSide<Level>,
    scratch: &Scratch,
) {
    let (stride, height) = (levels.reference[0].stride, levels.reference[0].height);
    let columns = scratch.zeroed(next.reference[0].width + 2);
    let mut coarse = PerSide::from_fn(|_| rows(scratch, stride));
    let mut gains = rows(scratch, stride);
    for y in 0..height {
        let PerSide {
            reference,
            distorted,
        } = levels;
        let own =
            [reference, distorted].map(|level| level.each_mut().map(|plane| plane.row_mut(y)));
        with_lanes!(vectors, lanes => {
            for side in Side::BOTH {
                for (half, row) in next[side].iter().zip(&mut coarse[side]) {
                    expand_row(half, y, columns, row);
                }
            }
            look_up(lanes, band, coarse.reference[0], &mut gains);
            weigh_row(lanes, &coarse, &gains, own);
        });
    }
}

/// Fills `gains` with their binary logarithms.
#[inline(always)]
fn look_up<L: Lanes>(lanes: L, band: &Band, backgrounds: &[f32], gains: &mut Rows) {
    for x in (0..backgrounds.len()).step_by(L::COUNT) {
        lanes.store(step_of(lanes.load(backgrounds, x)), gains[0], x);
    }
    let [first, second, third, fourth] = gains;
    for (((first, second), third), fourth) in first
        .iter_mut()
        .zip(&mut **second)
        .zip(&mut **third)
        .zip(&mut **fourth)
    {
        [*first, *second, *third, *fourth] = log_sensitivity(band, *first);
    }
}

#[inline(always)]
fn weigh_row<L: Lanes>(
    lanes: L,
    coarse: &PerSide<Rows>,
    gains: &Rows,
    [references, distorteds]: [Rows; 2],
) {
    for (channel, (reference, distorted)) in references.into_iter().zip(distorteds).enumerate() {
        for x in (0..reference.len()).step_by(L::COUNT) {
            let one = contrast(lanes, reference, &coarse.reference, channel, x);
            let other = contrast(lanes, distorted, &coarse.distorted, channel, x);
            let gain = exp2(lanes.load(gains[channel], x));
            lanes.store(gain * one.abs().min(other.abs()), reference, x);
            lanes.store(gain * (one - other).abs(), distorted, x);
        }
    }
}

#[inline(always)]
fn contrast<L: Lanes>(lanes: L, own: &[f32], coarse: &Rows, channel: usize, x: usize) -> L::Floats {
    let detail = lanes.load(own, x) - lanes.load(coarse[channel], x);
    (detail / lanes.load(coarse[0], x).max(MIN_BACKGROUND)).min(MAX_CONTRAST)
}

/// What masking needs that is no constant to the compiler.
struct Masking {
    mask_gain: f64,
    max_difference: f64,
    cross: [[f64; CHANNELS]; CHANNELS],
}

/// `weighed` is what [`weigh_contrasts`] has left.
pub(super) fn measure(
    vectors: Option<Vectors>,
    band: &Band,
    weighed: &PerSide<Level>,
    layer: Option<&Layer>,
    scratch: &Scratch,
    sums: &mut [u64],
) {
    let PerSide {
        reference: masks,
        distorted: differences,
    } = weighed;
    let width = masks[0].width;
    let masking = Masking {
        mask_gain: 10f64.powf(LOG_MASK_GAIN),
        max_difference: 10f64.powf(LOG_MAX_DIFFERENCE),
        cross: CROSS_MASKING.map(|row| row.map(f64::exp2)),
    };
    let taps = band
        .spread
        .iter()
        .take_while(|&&weight| weight > 0.0)
        .count();
    let mut blur = Blur::new(
        vectors,
        scratch,
        &band.spread[..taps],
        Border::Mirror,
        width,
    );
    let mut values = rows(scratch, masks[0].stride);
    let mut totals = [0.0; CHANNELS];
    for y in 0..masks[0].height {
        for (plane, row) in masks.iter().zip(&mut values) {
            blur.row(plane, y, row);
        }
        let differences = differences.each_ref().map(|plane| plane.row(y));
        with_lanes!(vectors, lanes => {
            masking.apply(lanes, differences, &mut values);
            for (total, squares) in totals.iter_mut().zip(&values) {
                *total += row_total(&squares[..width]);
            }
        });
        let Some(layer) = layer else { continue };
        for (channel, squares) in values.iter().enumerate() {
            for (x, &square) in squares[..width].iter().enumerate() {
                add_to_map(layer, sums, [x, y], channel, square);
            }
        }
    }
    for (limbs, total) in band.sums.of_mut(sums).chunks_mut(LIMBS).zip(totals) {
        set_limb_sum(limbs, (total * ONE) as u128);
    }
}

impl Masking {
    /// Turns the spread masks into the squares of the differences that they leave.
    #[inline(always)]
    fn apply<L: Lanes>(&self, lanes: L, differences: [&[f32]; CHANNELS], values: &mut Rows) {
        /// Its powers stay finite. No picture's contrast comes near it, but what follows a row may.
        const MAX_VALUE: f64 = 1e9;
        let epsilon = lanes.load(differences[0], 0).constant(EPSILON);
        let least_difference = power(epsilon, DIFFERENCE_POWER);
        for (row, exponent) in values.iter_mut().zip(MASK_POWERS) {
            let least = power(epsilon, exponent);
            for x in (0..row.len()).step_by(L::COUNT) {
                let mask = lanes
                    .load(row, x)
                    .mul_add(self.mask_gain, epsilon)
                    .min(MAX_VALUE);
                lanes.store(power(mask, exponent) - least, row, x);
            }
        }
        for x in (0..differences[0].len()).step_by(L::COUNT) {
            let mut hiding = [epsilon.constant(1.0); CHANNELS];
            for (masks, weights) in values.iter().zip(self.cross) {
                for (total, weight) in hiding.iter_mut().zip(weights) {
                    *total = lanes.load(masks, x).mul_add(weight, *total);
                }
            }
            for ((row, differences), hiding) in values.iter_mut().zip(differences).zip(hiding) {
                let base = (lanes.load(differences, x) + epsilon).min(MAX_VALUE);
                let unmasked = (power(base, DIFFERENCE_POWER) - least_difference).max(0.0);
                // Masked, and then eased towards the greatest.
                let seen = unmasked / unmasked.mul_add(self.max_difference.recip(), hiding);
                lanes.store(square_of(seen), row, x);
            }
        }
    }
}

/// The base band's background is its mean, and nothing masks it.
pub(super) fn measure_base(
    band: &Band,
    levels: &PerSide<Level>,
    layer: Option<&Layer>,
    sums: &mut [u64],
) {
    let [width, height] = band.size.map(|side| side as usize);
    let positions = || (0..height).flat_map(|y| (0..width).map(move |x| [x, y]));
    let at =
        |side: Side, channel: usize, [x, y]: [usize; 2]| f64::from(levels[side][channel].row(y)[x]);
    let backgrounds = PerSide::from_fn(|side| {
        let total: f64 = positions()
            .map(|position| at(side, 0, position).max(MIN_BACKGROUND))
            .sum();
        total / (width * height) as f64
    });
    let gains = log_sensitivity(band, step_of(Scalar(backgrounds.reference as f32)).0);
    for (channel, gain) in gains.into_iter().enumerate() {
        let mut total = 0.0;
        for position in positions() {
            let contrasts = PerSide::from_fn(|side| {
                (at(side, channel, position) / backgrounds[side]).min(MAX_CONTRAST)
            });
            let square = square_of(Scalar(
                f64::from(gain).exp2() * (contrasts.reference - contrasts.distorted).abs(),
            ))
            .0;
            total += square;
            if let Some(layer) = layer {
                add_to_map(layer, sums, position, channel, square as f32);
            }
        }
        band.sums.of_mut(sums)[channel] = (total as f32).to_bits().into();
    }
}
