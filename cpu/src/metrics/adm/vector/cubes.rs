//! Thresholds, and the sums of cubes.

use fearless_simd::prelude::*;

use super::lanes::{group_length, load, spread, store};
use crate::metrics::adm::BANDS;
use crate::metrics::adm::masking::{Cubing, FINE_THRESHOLD_SHIFTS, half};
use crate::simd::{multiply_low_halves, multiply_q15, unzip_words, zip_words};

/// Adds up runs of three masks. `masks` has one more at each end than `sums`.
#[inline(always)]
pub(super) fn add_neighbours<S: Simd>(simd: S, masks: &[i32], sums: &mut [i32]) {
    let lanes = S::i32s::LEN;
    let runs = masks[..]
        .chunks_exact(lanes)
        .zip(masks[1..].chunks_exact(lanes))
        .zip(masks[2..].chunks_exact(lanes));
    for (((left, middle), right), sums) in runs.zip(sums.chunks_exact_mut(lanes)) {
        let sum = S::i32s::from_slice(simd, left)
            + S::i32s::from_slice(simd, middle)
            + S::i32s::from_slice(simd, right);
        sum.store_slice(sums);
    }
}

/// One part of a row, and what masks it.
pub(super) struct Masked<'a> {
    pub magnitudes: &'a [i32],
    pub weights: [u32; BANDS],
    /// The other part's runs of three masks above, in and below the row, and its own masks.
    pub masks: [&'a [i32]; 4],
    /// All ones for each position that is scored.
    pub scored: &'a [i32],
}

/// Lists what stands out above the threshold in each band, and returns the lists' lengths. Most detail is masked,
/// so this costs less than cubing it all.
#[inline(always)]
pub(super) fn list_visible<S: Simd, const IS_FINE: bool>(
    simd: S,
    row: &Masked,
    lists: &mut [&mut [i32]; BANDS],
) -> [usize; BANDS] {
    let lanes = S::i32s::LEN;
    let halves = if IS_FINE { 2 } else { 1 };
    let [above, here, below, own] = row.masks.map(|masks| masks.chunks_exact(halves * lanes));
    let masks = above.zip(here).zip(below).zip(own);
    let positions = row
        .magnitudes
        .chunks_exact(BANDS * lanes)
        .zip(row.scored.chunks_exact(halves * lanes));
    let weights = row.weights;
    let lists = lists.each_mut().map(|list| &mut **list);
    let mut lengths = [0; BANDS];
    for ((((above, here), below), own), (magnitudes, scored)) in masks.zip(positions) {
        for half in 0..halves {
            let mut threshold: S::i32s = load(simd, own, half);
            for masks in [above, here, below] {
                threshold += load::<S, S::i32s>(simd, masks, half);
            }
            let scored: S::i32s = load(simd, scored, half);
            for band in 0..BANDS {
                let magnitude: S::i32s = load(simd, magnitudes, band);
                let visible = if IS_FINE {
                    let wide = zip_words(simd, magnitude.bitcast(), S::i16s::splat(simd, 0))[half];
                    wide.bitcast::<S::i32s>() * weights[band] as i32
                        - (threshold << FINE_THRESHOLD_SHIFTS[band])
                } else {
                    magnitude - threshold
                };
                let is_visible = (visible & scored).simd_gt(0);
                store(
                    visible.compress(is_visible),
                    &mut lists[band][lengths[band]..],
                    0,
                );
                lengths[band] += is_visible.to_bitmask().count_ones() as usize;
            }
        }
    }
    lengths
}

/// A running sum of the plain [`Cubing::cube`].
struct CubeSum<S: Simd> {
    cubing: Cubing,
    total: S::u64s,
    count: u64,
}

impl<S: Simd> CubeSum<S> {
    /// This makes every cube positive, because AVX2 shifts 64-bit lanes only as unsigned ones.
    const BIAS: u64 = 1 << 63;

    #[inline(always)]
    fn new(simd: S, cubing: Cubing) -> Self {
        Self {
            cubing,
            total: S::u64s::splat(simd, 0),
            count: 0,
        }
    }

    #[inline(always)]
    fn add(&mut self, simd: S, magnitudes: S::i32s) {
        let cubing = self.cubing;
        for magnitude in spread::<S>(magnitudes) {
            let square: S::u64s = (multiply_low_halves(simd, magnitude, magnitude)
                + cubing.square_rounding)
                .bitcast();
            let square = (square >> cubing.square_shift).bitcast();
            let cube: S::u64s = multiply_low_halves(simd, square, magnitude).bitcast();
            self.total +=
                (cube + (Self::BIAS + half(cubing.cube_shift) as u64)) >> cubing.cube_shift;
        }
        self.count += S::i32s::LEN as u64;
    }

    #[inline(always)]
    fn total(self) -> i64 {
        let biases = self
            .count
            .wrapping_mul(Self::BIAS >> self.cubing.cube_shift);
        self.total.reduce_sum().wrapping_sub(biases) as i64
    }
}

/// The cubes of the first `length` in a list, which has room for another vector.
#[inline(always)]
pub(super) fn sum_cubes<S: Simd>(simd: S, list: &mut [i32], length: usize, cubing: Cubing) -> i64 {
    let lanes = S::i32s::LEN;
    // Compressing a vector leaves zeros after what it keeps, but the list may end where the last one does.
    store(S::i32s::splat(simd, 0), &mut list[length..], 0);
    let mut sum = CubeSum::new(simd, cubing);
    for magnitudes in list[..length.next_multiple_of(lanes)].chunks_exact(lanes) {
        sum.add(simd, S::i32s::from_slice(simd, magnitudes));
    }
    sum.total()
}

/// The cubes of a coarse scale's reference detail.
#[inline(always)]
pub(super) fn coarse_energy<S: Simd>(
    simd: S,
    details: &[i32],
    scored: &[i32],
    cubing: Cubing,
) -> [i64; BANDS] {
    let lanes = S::i32s::LEN;
    let mut totals = [0; BANDS];
    for (band, total) in totals.iter_mut().enumerate() {
        let mut sum = CubeSum::new(simd, cubing);
        for (details, scored) in details
            .chunks_exact(BANDS * lanes)
            .zip(scored.chunks_exact(lanes))
        {
            let detail: S::i32s = load(simd, details, band);
            sum.add(simd, detail.abs() & S::i32s::from_slice(simd, scored));
        }
        *total = sum.total();
    }
    totals
}

/// An exact sum of up to 2^16 vectors. The sum of their high words tells how often their own has wrapped.
#[derive(Clone, Copy)]
struct LongSum<S: Simd> {
    wrapped: S::i32s,
    high_words: S::i32s,
}

impl<S: Simd> LongSum<S> {
    #[inline(always)]
    fn add(&mut self, values: S::i32s) {
        self.wrapped += values;
        self.high_words += values >> i16::BITS;
    }

    /// A row has at most 2^13 positions, so the lanes' sums fit.
    #[inline(always)]
    fn total(self) -> i64 {
        let high = i64::from(self.high_words.reduce_sum()) << i16::BITS;
        high + i64::from(self.wrapped.reduce_sum().wrapping_sub(high as i32))
    }
}

/// The exact cubes of scale 0's reference detail. Twice a square is `65536 * high + low`, in two signed words.
#[inline(always)]
pub(super) fn fine_energy<S: Simd>(simd: S, details: &[i16], scored: &[i32]) -> [i64; BANDS] {
    let group = group_length::<S>();
    let zero = S::i32s::splat(simd, 0);
    let mut high_sums = [LongSum::<S> {
        wrapped: zero,
        high_words: zero,
    }; BANDS];
    let mut low_sums = high_sums;
    for (details, scored) in details
        .chunks_exact(BANDS * group)
        .zip(scored.chunks_exact(group))
    {
        let [_, scored] = unzip_words(simd, [load(simd, scored, 0), load(simd, scored, 1)]);
        for band in 0..BANDS {
            let magnitude = load::<S, S::i16s>(simd, details, band).abs() & scored;
            let high = multiply_q15(simd, magnitude, magnitude);
            let low = magnitude * (magnitude + magnitude);
            high_sums[band].add(magnitude.pairwise_dot_product(high));
            low_sums[band].add(magnitude.pairwise_dot_product(low));
        }
    }
    let mut totals = [0; BANDS];
    for (band, total) in totals.iter_mut().enumerate() {
        *total = ((high_sums[band].total() << i16::BITS) + low_sums[band].total()) / 2;
    }
    totals
}
