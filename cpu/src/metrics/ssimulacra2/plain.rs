//! One scale after another, and a pixel at a time.

use std::array::from_fn;

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::ssimulacra2::{CHANNELS, ERROR_MAPS};

use super::errors::{Neighbourhood, RADIUS, SUMS, accumulate, blur, dissimilarity, edge_errors};
use super::tile::{self, ColumnSums, Tile, Totals};
use super::xyb::{mean_of_four, to_xyb};
use super::{Picture, Scale};
use crate::scratch::Scratch;
use crate::simd::real::Scalar;

type Float = Scalar<f32>;
/// A tile's values, with those around it.
type Padded = [[Float; tile::PADDED_WIDTH]; tile::PADDED_HEIGHT];
type Blurred = [[Float; tile::WIDTH]; tile::HEIGHT];

/// The cones' light in one picture at one scale.
#[derive(Clone, Copy)]
enum Light<'a> {
    Samples(&'a Picture<'a>),
    Halved {
        pixels: &'a [[f32; 3]],
        width: usize,
    },
}

impl<'a> Light<'a> {
    fn at(self, x: usize, y: usize) -> [Float; 3] {
        match self {
            Self::Samples(picture) => picture.display.cones(picture.pixels.at(x, y).map(Scalar)),
            Self::Halved { pixels, width } => pixels[y * width + x].map(Scalar),
        }
    }

    /// An odd side's last pixel counts twice.
    fn halve(self, from: &Scale, to: &Scale, scratch: &'a Scratch) -> Self {
        let pixels = scratch.zeroed::<[f32; 3]>(to.width * to.height);
        for (y, row) in pixels.chunks_mut(to.width).enumerate() {
            for (x, pixel) in row.iter_mut().enumerate() {
                let columns = [2 * x, (2 * x + 1).min(from.width - 1)];
                let rows = [2 * y, (2 * y + 1).min(from.height - 1)];
                let [top, bottom] = rows.map(|y| columns.map(|x| self.at(x, y)));
                *pixel = from_fn(|cone| {
                    mean_of_four(
                        top.map(|light| light[cone].0),
                        bottom.map(|light| light[cone].0),
                    )
                });
            }
        }
        Self::Halved {
            pixels,
            width: to.width,
        }
    }
}

/// One channel of a padded tile.
#[derive(Clone, Copy)]
struct Channel {
    sum: Padded,
    difference: Padded,
}

pub(super) fn measure(
    pictures: &PerSide<Picture>,
    scales: &[Scale],
    scratch: &Scratch,
    sums: &mut [u64],
) {
    let mut light = pictures.as_ref().map(Light::Samples);
    for (index, scale) in scales.iter().enumerate() {
        let mut totals = [Totals::ZERO; CHANNELS];
        for top in (0..scale.height).step_by(tile::HEIGHT) {
            for tile in Tile::band(scale, top) {
                for (number, channel) in load(light, scale, tile).iter().enumerate() {
                    let map = |at, errors| scale.map(sums, at, number, errors);
                    totals[number].add(tile, &sum_errors(channel, tile, map));
                }
            }
        }
        scale.publish(&totals, sums);
        if let Some(next) = scales.get(index + 1) {
            light = light.map(|light| light.halve(scale, next, scratch));
        }
    }
}

/// The blur sees zeros beyond the scale's edges.
fn load(light: PerSide<Light>, scale: &Scale, tile: Tile) -> [Channel; CHANNELS] {
    let zeros = [[Scalar(0.0); tile::PADDED_WIDTH]; tile::PADDED_HEIGHT];
    let mut channels = [Channel {
        sum: zeros,
        difference: zeros,
    }; CHANNELS];
    let around = |start: usize, length: usize, limit: usize| {
        start.saturating_sub(RADIUS)..limit.min(start + length + RADIUS)
    };
    for y in around(tile.top, tile.height, scale.height) {
        for x in around(tile.left, tile.width, scale.width) {
            let xyb = light.map(|light| to_xyb(light.at(x, y)));
            let row = y + RADIUS - tile.top;
            let column = x + RADIUS - tile.left;
            for (index, channel) in channels.iter_mut().enumerate() {
                channel.sum[row][column] = xyb.reference[index] + xyb.distorted[index];
                channel.difference[row][column] = xyb.reference[index] - xyb.distorted[index];
            }
        }
    }
    channels
}

/// The pictures' sum or their difference in a tile, about its pivot.
struct Moments {
    pivot: Float,
    centred: Padded,
    means: Blurred,
    mean_squares: Blurred,
}

impl Moments {
    fn new(values: &Padded, tile: Tile) -> Self {
        let [x, y] = tile.middle();
        let pivot = values[y][x];
        let centred = values.map(|row| row.map(|value| value - pivot));
        let squares = centred.map(|row| row.map(|value| value * value));
        Self {
            pivot,
            centred,
            means: blur_tile(&centred, tile),
            mean_squares: blur_tile(&squares, tile),
        }
    }

    fn around(&self, x: usize, y: usize) -> Neighbourhood<Float> {
        Neighbourhood {
            centre: self.centred[y + RADIUS][x + RADIUS],
            mean: self.means[y][x],
        }
    }

    fn variance(&self, x: usize, y: usize) -> Float {
        self.around(x, y).variance(self.mean_squares[y][x])
    }
}

/// Blurs down, and then across.
fn blur_tile(values: &Padded, tile: Tile) -> Blurred {
    let mut blurred = [[Scalar(0.0); tile::WIDTH]; tile::HEIGHT];
    let mut down = [Scalar(0.0); tile::PADDED_WIDTH];
    for (y, row) in blurred[..tile.height].iter_mut().enumerate() {
        for (x, value) in down[..tile.width + 2 * RADIUS].iter_mut().enumerate() {
            *value = blur(from_fn(|tap| values[y + tap][x]));
        }
        for (x, value) in row[..tile.width].iter_mut().enumerate() {
            *value = blur(from_fn(|tap| down[x + tap]));
        }
    }
    blurred
}

/// `note` gets each pixel's position and errors.
fn sum_errors(
    channel: &Channel,
    tile: Tile,
    mut note: impl FnMut([usize; 2], [f32; ERROR_MAPS]),
) -> ColumnSums<f32> {
    let sum = Moments::new(&channel.sum, tile);
    let difference = Moments::new(&channel.difference, tile);
    let mut columns = [[0.0; tile::WIDTH]; SUMS];
    for x in 0..tile.width {
        let mut sums = [Scalar(0.0); SUMS];
        for y in 0..tile.height {
            let mean_difference = difference.means[y][x] + difference.pivot;
            let dissimilarity = dissimilarity(
                mean_difference,
                sum.variance(x, y),
                difference.variance(x, y),
            );
            let [added, lost] = edge_errors(sum.around(x, y), difference.around(x, y));
            let errors = [dissimilarity, added, lost];
            note([tile.left + x, tile.top + y], errors.map(|error| error.0));
            for (map, error) in errors.into_iter().enumerate() {
                accumulate(&mut sums, map, error);
            }
        }
        for (columns, sum) in columns.iter_mut().zip(sums) {
            columns[x] = sum.0;
        }
    }
    columns
}
