//! Each scale in turn: blur the samples and their products, and score every pixel.

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::map::{Layer, MapSums};
use vmafcompare_core::metrics::vif::{MAP_FLAT_VARIANCE, MAP_LOST, SCALES};

use super::information::{Moments, Totals};
use super::{TAP_BITS, TAPS};
use crate::frame::Plane;
use crate::metrics::border::mirror;
use crate::scratch::Scratch;

/// A plane at 16 bits.
#[derive(Clone, Copy)]
struct Image<'a> {
    width: usize,
    height: usize,
    samples: &'a [u16],
}

pub(super) fn measure(
    luma: PerSide<Plane>,
    scratch: &Scratch,
    scales: &mut [Totals; SCALES],
    map: &MapSums,
    sums: &mut [u64],
) {
    let mut images = luma.map(|plane| Image::new(plane, scratch));
    for (scale, totals) in scales.iter_mut().enumerate() {
        if scale > 0 {
            images = images.map(|image| image.decimated(TAPS[scale], scratch));
        }
        measure_scale(images, TAPS[scale], scratch, totals, map.layer(scale), sums);
    }
}

fn measure_scale(
    images: PerSide<Image>,
    taps: &[u16],
    scratch: &Scratch,
    totals: &mut Totals,
    layer: Option<&Layer>,
    sums: &mut [u64],
) {
    let PerSide {
        reference,
        distorted,
    } = images;
    let mut blurs: [_; 5] = std::array::from_fn(|_| Blur::new(taps, reference, scratch));
    let [mean, distorted_mean, square, distorted_square, product] = &mut blurs;
    for y in 0..reference.height {
        let mean = mean.row(y, |y| reference.row(y));
        let distorted_mean = distorted_mean.row(y, |y| distorted.row(y));
        let square = square.row(y, |y| reference.times(reference, y));
        let distorted_square = distorted_square.row(y, |y| distorted.times(distorted, y));
        let product = product.row(y, |y| reference.times(distorted, y));
        for x in 0..reference.width {
            let distorted_variance =
                covariance(distorted_square[x], distorted_mean[x], distorted_mean[x]);
            let before = layer.map(|_| map_terms(totals));
            totals.add_pixel(Moments {
                variance: covariance(square[x], mean[x], mean[x]),
                distorted_variance: distorted_variance.max(0),
                covariance: covariance(product[x], mean[x], distorted_mean[x]),
            });
            if let Some((layer, before)) = layer.zip(before) {
                for (term, after) in map_terms(totals).into_iter().enumerate() {
                    layer.add(sums, [x, y], term, after - before[term]);
                }
            }
        }
    }
}

fn map_terms(totals: &Totals) -> [i64; 2] {
    let mut terms = [0; 2];
    terms[MAP_FLAT_VARIANCE] = totals.flat_variance as i64;
    terms[MAP_LOST] = totals.denominator as i64 - totals.numerators[0].sum as i64;
    terms
}

/// The mean of the products less the product of the means. All three come straight from a [`Blur`].
fn covariance(mean_product: u64, left_mean: u64, right_mean: u64) -> i32 {
    let product_of_means = round_off(left_mean * right_mean, 2 * TAP_BITS);
    round_off(mean_product, TAP_BITS).wrapping_sub(product_of_means) as i32
}

fn round_off(value: u64, bits: u32) -> u64 {
    (value + (1 << (bits - 1))) >> bits
}

impl<'a> Image<'a> {
    fn new(plane: Plane, scratch: &'a Scratch) -> Self {
        let samples = scratch.zeroed(plane.width * plane.height);
        for (y, row) in samples.chunks_mut(plane.width).enumerate() {
            plane.convert_row(y, row, |sample| sample << (u16::BITS - plane.depth));
        }
        Self {
            width: plane.width,
            height: plane.height,
            samples,
        }
    }

    fn row(self, y: usize) -> impl Iterator<Item = u32> {
        let row = &self.samples[y * self.width..][..self.width];
        row.iter().map(|&sample| sample.into())
    }

    fn times(self, other: Self, y: usize) -> impl Iterator<Item = u32> {
        let pairs = self.row(y).zip(other.row(y));
        pairs.map(|(left, right)| left * right)
    }

    /// The blurred image's even rows and columns.
    fn decimated(self, taps: &[u16], scratch: &'a Scratch) -> Self {
        let width = self.width / 2;
        let height = self.height / 2;
        let samples = scratch.zeroed(width * height);
        let mut blur = Blur::new(taps, self, scratch);
        for (y, row) in samples.chunks_mut(width).enumerate() {
            let blurred = blur.row(2 * y, |y| self.row(y));
            for (x, sample) in row.iter_mut().enumerate() {
                *sample = round_off(blurred[2 * x], TAP_BITS) as u16;
            }
        }
        Self {
            width,
            height,
            samples,
        }
    }
}

/// A filter down the columns, which is rounded, and then along the rows, which is not.
struct Blur<'a> {
    taps: &'a [u16],
    height: usize,
    sums: &'a mut [u64],
    /// What the first filter gives, with a mirrored border.
    columns: &'a mut [u32],
}

impl<'a> Blur<'a> {
    fn new(taps: &'a [u16], image: Image, scratch: &'a Scratch) -> Self {
        Self {
            taps,
            height: image.height,
            sums: scratch.zeroed(image.width),
            columns: scratch.zeroed(image.width + taps.len() - 1),
        }
    }

    /// Row `y` of the result, with [`TAP_BITS`] more fractional bits than the rows of `input`.
    fn row<R: Iterator<Item = u32>>(&mut self, y: usize, input: impl Fn(usize) -> R) -> &[u64] {
        let radius = self.taps.len() as isize / 2;
        self.sums.fill(0);
        for (y, &tap) in (y as isize - radius..).zip(self.taps) {
            accumulate(self.sums, tap, input(mirror(y, self.height)));
        }
        for (x, column) in (-radius..).zip(self.columns.iter_mut()) {
            *column = round_off(self.sums[mirror(x, self.sums.len())], TAP_BITS) as u32;
        }
        self.sums.fill(0);
        for (offset, &tap) in self.taps.iter().enumerate() {
            accumulate(self.sums, tap, self.columns[offset..].iter().copied());
        }
        self.sums
    }
}

fn accumulate(sums: &mut [u64], tap: u16, values: impl Iterator<Item = u32>) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += u64::from(tap) * u64::from(value);
    }
}
