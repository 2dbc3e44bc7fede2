//! The display's light in the eye's opponent channels, filtered over the last frames.

use vmafcompare_core::Side;
use vmafcompare_core::format::{Colorimetry, Colour, Transfer, pq};
use vmafcompare_core::metrics::cvvdp::{CHANNELS, Cvvdp, LUMINANCES, Screen};

use super::Level;
use crate::frame::{Frame, Plane};
use crate::metrics::PairJob;
use crate::metrics::light::{
    hlg_to_light, load_three, pq_to_light, scaled, sdr_to_light, times, to_signals,
};
use crate::metrics::padded_plane::PaddedPlane;
use crate::scratch::Scratch;
use crate::simd::real::{Real, Single};
use crate::simd::{Lanes, Vectors, with_lanes};

pub(super) fn first_level<'a>(
    vectors: Option<Vectors>,
    metric: &Cvvdp,
    job: &PairJob,
    side: Side,
    scratch: &'a Scratch,
) -> Level<'a> {
    let mut level: Level = std::array::from_fn(|_| PaddedPlane::new(scratch, metric.bands[0].size));
    let earlier = job.earlier.iter().map(|pair| pair.colour_frames[side]);
    let frames = std::iter::once(job.colour_frames[side]).chain(earlier);
    let mut frames = Vec::from_iter(frames.zip(metric.filters.iter().copied()));
    // The first frame stands in for those before it.
    let first = frames.len() - 1;
    for filter in &metric.filters[frames.len()..] {
        frames[first].1 = std::array::from_fn(|channel| frames[first].1[channel] + filter[channel]);
    }
    let own = job.colours[side];
    // An SDR display has sRGB's curve, whatever the video states.
    let srgb = Colorimetry {
        transfer: Transfer::Srgb,
        ..Colorimetry::BT709
    }
    .colour(u8::BITS);
    let colour = Colour {
        exponent: srgb.exponent,
        offset: srgb.offset,
        knee: srgb.knee,
        slope: srgb.slope,
        ..own
    };
    let mut samples = [(); 3].map(|()| scratch.zeroed(level[0].stride));
    samples[1].fill(own.origin[1]);
    samples[2].fill(own.origin[2]);
    let between = scratch.zeroed(level[0].stride + 3);
    for y in 0..level[0].height {
        let mut totals = level.each_mut().map(|plane| plane.row_mut(y));
        for &(frame, weights) in &frames {
            with_lanes!(vectors, lanes => {
                read_row(frame, y, &mut samples, between);
                add_light(lanes, &metric.screen, &colour, &samples, weights, &mut totals);
            });
        }
    }
    level
}

#[inline(always)]
fn read_row(frame: &Frame, y: usize, samples: &mut [&mut [f32]; 3], between: &mut [f32]) {
    frame.luma().convert_row(y, samples[0], f32::from);
    let chroma = frame.format.chroma;
    for (component, row) in samples[..chroma.components()]
        .iter_mut()
        .enumerate()
        .skip(1)
    {
        let row = &mut row[..(frame.format.width as usize).next_multiple_of(2)];
        interpolate(
            frame.plane(component),
            chroma.subsampling(component),
            y,
            row,
            between,
        );
    }
}

/// Bilinear, for chroma that lies in the middle of its pixels.
#[inline(always)]
fn interpolate(
    plane: Plane,
    (right, down): (u32, u32),
    y: usize,
    target: &mut [f32],
    between: &mut [f32],
) {
    let last = plane.height - 1;
    if right == 0 {
        return plane.convert_row(y, target, f32::from);
    }
    plane.convert_row((y >> down).min(last), &mut between[1..], f32::from);
    if down == 1 {
        let other = if y.is_multiple_of(2) {
            (y / 2).saturating_sub(1)
        } else {
            y / 2 + 1
        };
        plane.convert_row(other.min(last), target, f32::from);
        for (near, far) in between[1..=plane.width].iter_mut().zip(&*target) {
            *near = 0.75 * *near + 0.25 * far;
        }
    }
    between[0] = between[1];
    let edge = between[plane.width];
    between[plane.width + 1..][..2].fill(edge);
    let around = between.iter().zip(&between[1..]).zip(&between[2..]);
    for (pair, ((before, own), after)) in target.as_chunks_mut().0.iter_mut().zip(around) {
        *pair = [0.75 * own + 0.25 * before, 0.75 * own + 0.25 * after];
    }
}

/// In cd/m² above black, with BT.709's primaries.
#[inline(always)]
fn shown<F: Single>(screen: &Screen, colour: &Colour, samples: [F; 3]) -> [F; 3] {
    let mut signals = to_signals(colour, samples);
    let span = signals[0].constant(screen.span.into());
    if colour.curve == Colour::HLG {
        return scaled(hlg_to_light(colour, signals, screen.hlg_gamma.into()), span);
    }
    for signal in &mut signals {
        *signal = if colour.curve == Colour::PQ {
            (pq_to_light(*signal) * pq::PEAK)
                .max(LUMINANCES[0])
                .min(f64::from(screen.peak))
        } else {
            sdr_to_light(colour, *signal) * span
        };
    }
    times(&colour.to_bt709, signals)
}

#[inline(always)]
fn add_light<L: Lanes>(
    lanes: L,
    screen: &Screen,
    colour: &Colour,
    samples: &[&mut [f32]; 3],
    weights: [f32; CHANNELS],
    totals: &mut [&mut [f32]; CHANNELS],
) {
    let black = f64::from(screen.black);
    for x in (0..samples[0].len()).step_by(L::COUNT) {
        let [red, green, blue] = shown(screen, colour, load_three(lanes, samples, x));
        let opponent = times(
            &screen.to_opponent,
            [red + black, green + black, blue + black],
        );
        for (channel, totals) in totals.iter_mut().enumerate() {
            let total =
                opponent[channel % 3].mul_add(f64::from(weights[channel]), lanes.load(totals, x));
            lanes.store(total, totals, x);
        }
    }
}
