//! From samples to XYB: the cones' responses, where each has adapted to the light around it.

use std::f64::consts::LN_2;

use vmafcompare_core::format::Colour;
use vmafcompare_core::metrics::butteraugli::{ADAPTATION_SIGMA, blur_weights};

use super::{Planes, planes};
use crate::frame::Frame;
use crate::metrics::elementary::log2;
use crate::metrics::light::{LightRow, dot, load_three};
use crate::metrics::padded_plane::{Blur, Border};
use crate::scratch::Scratch;
use crate::simd::real::Real;
use crate::simd::{Lanes, Vectors, with_lanes};

const ABSORBANCE: [[f32; 3]; 3] = [
    [0.2995655, 0.6337309, 0.077705614],
    [0.22158691, 0.6939139, 0.09873136],
    [0.02, 0.02, 0.20480129],
];
/// What the cones give in the dark.
const DARK: [f64; 3] = [1.7557483643287353, 1.7557483643287353, 12.226454707163354];

/// The light that each kind of cone takes in.
pub(super) fn absorbed<'a>(
    vectors: Option<Vectors>,
    frame: &Frame,
    colour: Colour,
    white: f32,
    scratch: &'a Scratch,
) -> Planes<'a, 3> {
    let mut cones = planes(scratch, frame.format.size());
    let mut light = LightRow::new(vectors, frame, colour, white, scratch);
    for y in 0..frame.format.height as usize {
        light.read(y);
        with_lanes!(vectors, lanes => absorb(lanes, &light.rgb, &mut cones, y));
    }
    cones
}

#[inline(always)]
fn absorb<L: Lanes>(lanes: L, rgb: &[&mut [f32]; 3], cones: &mut Planes<3>, y: usize) {
    for (cone, plane) in cones.iter_mut().enumerate() {
        let row = plane.row_mut(y);
        for x in (0..rgb[0].len()).step_by(L::COUNT) {
            lanes.store(
                dot(ABSORBANCE[cone], load_three(lanes, rgb, x)) + DARK[cone],
                row,
                x,
            );
        }
    }
}

/// An odd picture's last column or row stands for two.
pub(super) fn halved<'a>(full: &Planes<3>, size: [u32; 2], scratch: &'a Scratch) -> Planes<'a, 3> {
    let mut halved: Planes<3> = planes(scratch, size);
    for (source, target) in full.iter().zip(&mut halved) {
        for y in 0..target.height {
            let [top, bottom] =
                [2 * y, 2 * y + 1].map(|y| &source.row(y.min(source.height - 1))[..source.width]);
            let row = target.row_mut(y);
            let squares = top.as_chunks::<2>().0.iter().zip(bottom.as_chunks::<2>().0);
            for (mean, (top, bottom)) in row.iter_mut().zip(squares) {
                *mean = 0.25 * ((top[0] + top[1]) + (bottom[0] + bottom[1]));
            }
            if source.width % 2 == 1 {
                row[source.width / 2] = 0.5 * (top[source.width - 1] + bottom[source.width - 1]);
            }
        }
    }
    halved
}

pub(super) fn to_xyb(
    vectors: Option<Vectors>,
    absorbed: &Planes<3>,
    xyb: &mut Planes<3>,
    scratch: &Scratch,
) {
    let weights = blur_weights(ADAPTATION_SIGMA);
    let mut blur = Blur::new(
        vectors,
        scratch,
        &weights,
        Border::Reflect,
        absorbed[0].width,
    );
    for y in 0..absorbed[0].height {
        for (own, surround) in absorbed.iter().zip(&mut *xyb) {
            blur.row(own, y, surround.row_mut(y));
        }
        with_lanes!(vectors, lanes => adapt(lanes, absorbed, xyb, y));
    }
}

/// `xyb` comes with the light around each pixel.
#[inline(always)]
fn adapt<L: Lanes>(lanes: L, absorbed: &Planes<3>, xyb: &mut Planes<3>, y: usize) {
    for (cone, (own, plane)) in absorbed.iter().zip(&mut *xyb).enumerate() {
        let (own, row) = (own.row(y), plane.row_mut(y));
        for x in (0..own.len()).step_by(L::COUNT) {
            let adapted = lanes.load(row, x).max(DARK[cone]);
            let compressed = log2(adapted + 9.971063576929915)
                .mul_add(19.245013259874995 * LN_2, -23.16046239805755);
            let response = lanes.load(own, x) * (compressed / adapted).max(1e-4);
            lanes.store(response.max(DARK[cone]), row, x);
        }
    }
    let [long, medium, _] = xyb;
    for (long, medium) in long.row_mut(y).iter_mut().zip(medium.row_mut(y)) {
        (*long, *medium) = (*long - *medium, *long + *medium);
    }
}
