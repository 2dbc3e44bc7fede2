//! Whole planes of floats whose rows are whole vectors, and a symmetric blur of them.

use super::border::{mirror, reflect};
use crate::scratch::Scratch;
use crate::simd::{MAX_LANES, Vectors, vectorise_loops};

/// The columns that a blur sums at once: several vectors, so that no addition waits for another.
const CHUNK: usize = 4 * MAX_LANES;

/// What follows a row's width is finite, and means nothing.
pub(super) struct PaddedPlane<'a> {
    pub width: usize,
    pub height: usize,
    pub stride: usize,
    samples: &'a mut [f32],
}

impl<'a> PaddedPlane<'a> {
    pub fn new(scratch: &'a Scratch, size: [u32; 2]) -> Self {
        let [width, height] = size.map(|side| side as usize);
        let stride = padded_length(width);
        Self {
            width,
            height,
            stride,
            samples: scratch.zeroed(stride * height),
        }
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[f32] {
        &self.samples[y * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> &mut [f32] {
        &mut self.samples[y * self.stride..][..self.stride]
    }
}

/// The stride of a plane of this width.
pub(super) fn padded_length(width: usize) -> usize {
    width.next_multiple_of(CHUNK)
}

/// What a blur does beyond a plane's edges.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Border {
    /// The taps that are left count for more.
    Omit,
    /// As [`mirror`].
    Mirror,
    /// As [`reflect`].
    Reflect,
}

impl Border {
    #[inline(always)]
    fn source(self, index: isize, length: usize) -> Option<usize> {
        match self {
            Self::Omit => usize::try_from(index).ok().filter(|&index| index < length),
            Self::Mirror => Some(mirror(index, length)),
            Self::Reflect => Some(reflect(index, length)),
        }
    }
}

/// Blurs down and then across, a row at a time.
pub(super) struct Blur<'a> {
    vectors: Option<Vectors>,
    /// From the middle outwards. There are fewer than a chunk.
    weights: &'a [f32],
    border: Border,
    /// What makes up for each column's omitted taps.
    gains: &'a [f32],
    zeros: &'a [f32],
    /// The row that was blurred down. It starts a chunk in, to leave room for its border.
    columns: &'a mut [f32],
}

impl<'a> Blur<'a> {
    pub fn new(
        vectors: Option<Vectors>,
        scratch: &'a Scratch,
        weights: &'a [f32],
        border: Border,
        width: usize,
    ) -> Self {
        let stride = padded_length(width);
        let gains = scratch.zeroed(stride);
        for (x, gain) in gains[..width].iter_mut().enumerate() {
            *gain = gain_at(weights, border, x, width);
        }
        Self {
            vectors,
            weights,
            border,
            gains,
            zeros: scratch.zeroed(stride),
            columns: scratch.zeroed(stride + 2 * CHUNK),
        }
    }

    pub fn row(&mut self, source: &PaddedPlane, y: usize, target: &mut [f32]) {
        let radius = self.weights.len() - 1;
        let mut neighbours = [[self.zeros; 2]; CHUNK / 2];
        for (distance, rows) in (1..).zip(&mut neighbours[..radius]) {
            *rows = [-distance, distance].map(|offset| {
                let y = self.border.source(y as isize + offset, source.height);
                y.map_or(self.zeros, |y| source.row(y))
            });
        }
        let columns = &mut self.columns[CHUNK..][..source.stride];
        weighted_sums(
            self.vectors,
            self.weights,
            source.row(y),
            &neighbours,
            columns,
        );
        for distance in 1..=radius as isize {
            for x in [-distance, source.width as isize - 1 + distance] {
                let inside = self.border.source(x, source.width);
                self.columns[CHUNK.wrapping_add_signed(x)] =
                    inside.map_or(0.0, |x| self.columns[CHUNK + x]);
            }
        }
        let mut neighbours = [[self.zeros; 2]; CHUNK / 2];
        for (distance, runs) in (1..).zip(&mut neighbours[..radius]) {
            *runs = [
                &self.columns[CHUNK - distance..],
                &self.columns[CHUNK + distance..],
            ];
        }
        weighted_sums(
            self.vectors,
            self.weights,
            &self.columns[CHUNK..],
            &neighbours,
            target,
        );
        let row_gain = gain_at(self.weights, self.border, y, source.height);
        for (value, gain) in target.iter_mut().zip(self.gains) {
            *value *= gain * row_gain;
        }
    }
}

fn gain_at(weights: &[f32], border: Border, position: usize, length: usize) -> f32 {
    let omitted = weights
        .iter()
        .enumerate()
        .skip(1)
        .map(|(distance, weight)| {
            weight * (f32::from(distance > position) + f32::from(position + distance >= length))
        });
    match border {
        Border::Omit => (1.0 - omitted.sum::<f32>()).recip(),
        Border::Mirror | Border::Reflect => 1.0,
    }
}

/// Each weight after the first goes with two `neighbours`.
fn weighted_sums(
    vectors: Option<Vectors>,
    weights: &[f32],
    middle: &[f32],
    neighbours: &[[&[f32]; 2]],
    target: &mut [f32],
) {
    vectorise_loops!(vectors, {
        for (chunk, target) in target.as_chunks_mut().0.iter_mut().enumerate() {
            let run = chunk * CHUNK..(chunk + 1) * CHUNK;
            let mut sums = [0.0; CHUNK];
            for (sum, value) in sums.iter_mut().zip(&middle[run.clone()]) {
                *sum = value * weights[0];
            }
            for (weight, [one, other]) in weights[1..].iter().zip(neighbours) {
                for ((sum, one), other) in sums
                    .iter_mut()
                    .zip(&one[run.clone()])
                    .zip(&other[run.clone()])
                {
                    *sum += (one + other) * weight;
                }
            }
            *target = sums;
        }
    });
}
