//! The sum, over runs of pixels that stay in the nearest cache.

use fearless_simd::Simd;
use vmafcompare_core::{PerSide, Side};

use super::difference::difference;
use super::lab::{Lab, SampleScale};
use super::to_fixed_point;
use crate::metrics::pixels::{PixelRow, Pixels, load_three, store_three};
use crate::scratch::Scratch;
use crate::simd::real::{Floats, Packed, Unrolled};

type Lanes<S> = Unrolled<Unrolled<Floats<S>>>;

/// The differences of this many pixels add up to less than 2^64.
const RUN: usize = 512;

#[inline(always)]
pub(super) fn total_difference<S: Simd>(
    simd: S,
    pictures: &PerSide<Pixels>,
    scratch: &Scratch,
) -> u128 {
    let luma = pictures.reference.luma;
    let scale = SampleScale::new(luma.depth);
    // What pads the rows is the same on both sides, so it adds nothing.
    let length = luma.width.next_multiple_of(Lanes::<S>::LANES);
    let mut rows = pictures.map(|pixels| PixelRow::new(pixels, length, scratch));
    let mut colours = PerSide::from_fn(|_| [(); 3].map(|()| scratch.zeroed(RUN)));
    let differences = scratch.zeroed(RUN);
    let mut total = 0;
    for y in 0..luma.height {
        for side in [Side::Reference, Side::Distorted] {
            rows[side].read(y);
        }
        for start in (0..length).step_by(RUN) {
            let run = start..length.min(start + RUN);
            let samples = rows.as_ref().map(|row| {
                row.components
                    .each_ref()
                    .map(|component| &component[run.clone()])
            });
            if samples.reference == samples.distorted {
                continue;
            }
            for side in [Side::Reference, Side::Distorted] {
                convert(simd, scale, samples[side], &mut colours[side]);
            }
            total += u128::from(compare(simd, &colours, &mut differences[..run.len()]));
        }
    }
    total
}

/// From Y, Cb and Cr to L*, a* and b*.
#[inline(never)]
fn convert<S: Simd>(
    simd: S,
    scale: SampleScale,
    samples: [&[f32]; 3],
    colours: &mut [&mut [f32]; 3],
) {
    simd.vectorize(
        #[inline(always)]
        || {
            for x in (0..samples[0].len()).step_by(Lanes::<S>::LANES) {
                let Lab { lightness, a, b } =
                    scale.to_lab::<Lanes<S>>(load_three(simd, &samples, x));
                store_three([lightness, a, b], colours, x);
            }
        },
    );
}

#[inline(never)]
fn compare<S: Simd>(simd: S, colours: &PerSide<[&mut [f32]; 3]>, differences: &mut [f32]) -> u64 {
    simd.vectorize(
        #[inline(always)]
        || {
            for x in (0..differences.len()).step_by(Lanes::<S>::LANES) {
                let pair = PerSide {
                    reference: load_colours(simd, &colours.reference, x),
                    distorted: load_colours(simd, &colours.distorted, x),
                };
                difference(pair).store(&mut differences[x..]);
            }
            let mut total = 0;
            for &difference in &*differences {
                total += to_fixed_point(difference);
            }
            total
        },
    )
}

#[inline(always)]
fn load_colours<S: Simd>(simd: S, rows: &[&mut [f32]; 3], x: usize) -> Lab<Lanes<S>> {
    let [lightness, a, b] = load_three(simd, rows, x);
    Lab { lightness, a, b }
}
