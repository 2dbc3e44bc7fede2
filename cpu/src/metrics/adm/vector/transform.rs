//! The wavelet transform of a row, by 16-bit multiply-adds.
//!
//! A value of 32 bits is kept as two signed words, `65536 * high + low`, which are filtered apart. Scale 0's values
//! have a high word alone.

use fearless_simd::prelude::*;

use super::lanes::{group_length, load, store};
use crate::frame::{Plane, Sample};
use crate::metrics::adm::BANDS;
use crate::metrics::adm::wavelet::{HIGH_PASS, LOW_PASS, TAPS};
use crate::simd::{unzip_words, zip_words};

const WORD_BITS: u32 = i16::BITS;
const HALF_WORD: i32 = 1 << (WORD_BITS - 1);

/// `low` is of no account where values have 16 bits.
#[derive(Clone, Copy)]
pub(super) struct Words<T> {
    pub high: T,
    pub low: T,
}

/// A row after each of the filters down the columns: the low pass, and then the high pass.
pub(super) type Filtered<'a> = [Words<&'a mut [i16]>; 2];

/// Centres samples on zero and brings them to 16 bits, so that every depth has the same shifts.
#[inline(always)]
pub(super) fn centre_row<S: Simd>(
    simd: S,
    luma: Plane,
    y: usize,
    first: usize,
    target: &mut [i16],
) {
    let gain = 1 << (WORD_BITS - luma.depth);
    if luma.is_deep() {
        centre(simd, &luma.row::<u16>(y)[first..], gain, target);
    } else {
        centre(simd, &luma.row::<u8>(y)[first..], 1 << u8::BITS, target);
    }
}

#[inline(always)]
fn centre<S: Simd, T: Sample>(_simd: S, samples: &[T], gain: u16, target: &mut [i16]) {
    for (target, &sample) in target.iter_mut().zip(samples) {
        *target = (Into::<u16>::into(sample) * gain) as i16 ^ i16::MIN;
    }
}

/// Filters values that come in pairs: those under the first two taps, and those under the last two.
#[inline(always)]
fn convolve<S: Simd>(simd: S, taps: [i16; TAPS], pairs: [S::i16s; 2]) -> S::i32s {
    let [first, last]: [i32; 2] = bytemuck::cast(taps);
    let first: S::i16s = S::i32s::splat(simd, first).bitcast();
    let last: S::i16s = S::i32s::splat(simd, last).bitcast();
    pairs[0].pairwise_dot_product(first) + pairs[1].pairwise_dot_product(last)
}

/// Rounds the whole of a filter's sum over high words and its sum over low words.
#[inline(always)]
fn join<S: Simd>(sums: Words<S::i32s>, shift: u32) -> S::i32s {
    (sums.high << (WORD_BITS - shift)) + ((sums.low + (1 << (shift - 1))) >> shift)
}

/// Both filters' sums for a group of columns, in zipped order.
#[inline(always)]
fn sums_down<S: Simd>(simd: S, rows: [&[i16]; TAPS]) -> [[S::i32s; 2]; 2] {
    let upper = zip_words(simd, load(simd, rows[0], 0), load(simd, rows[1], 0));
    let lower = zip_words(simd, load(simd, rows[2], 0), load(simd, rows[3], 0));
    let first = [upper[0], lower[0]];
    let second = [upper[1], lower[1]];
    [
        [
            convolve(simd, LOW_PASS, first),
            convolve(simd, LOW_PASS, second),
        ],
        [
            convolve(simd, HIGH_PASS, first),
            convolve(simd, HIGH_PASS, second),
        ],
    ]
}

/// Filters down the columns. Scale 1 rounds nothing off, so it widens its values, and later scales read wide ones.
#[inline(always)]
pub(super) fn filter_down<S: Simd, const READS_WIDE: bool, const WRITES_WIDE: bool>(
    simd: S,
    rows: Words<[&[i16]; TAPS]>,
    filtered: &mut Filtered,
) {
    let step = group_length::<S>();
    let length = filtered[0].high.len() / step * step;
    let high_rows = rows.high.map(|row| &row[..length]);
    let low_rows = rows.low.map(|row| &row[..length]);
    let mut filtered = filtered.each_mut().map(|row| Words {
        high: &mut row.high[..length],
        low: &mut row.low[..length],
    });
    let mut x = 0;
    while x < length && length - x >= step {
        let mut sums = sums_down(simd, high_rows.map(|row| &row[x..]));
        if READS_WIDE {
            let low_sums = sums_down(simd, low_rows.map(|row| &row[x..]));
            for (high, low) in sums
                .as_flattened_mut()
                .iter_mut()
                .zip(low_sums.as_flattened())
            {
                *high = join::<S>(
                    Words {
                        high: *high,
                        low: *low,
                    },
                    WORD_BITS,
                );
            }
        }
        for (row, [first, second]) in filtered.iter_mut().zip(sums) {
            let [low, high] = unzip_words(simd, [first + HALF_WORD, second + HALF_WORD]);
            store(high, &mut row.high[x..], 0);
            if WRITES_WIDE {
                store(low ^ i16::MIN, &mut row.low[x..], 0);
            }
        }
        x += step;
    }
}

/// The stretch of a filtered row that one group of positions reads.
#[inline(always)]
fn spans<S: Simd>(row: &[i16]) -> impl Iterator<Item = &[i16]> {
    let step = 2 * group_length::<S>();
    row.windows(step + TAPS / 2).step_by(step)
}

/// One filter's sums for the first or second half of a group.
#[inline(always)]
fn sum_along<S: Simd>(simd: S, taps: [i16; TAPS], span: &[i16], half: usize) -> S::i32s {
    let pairs = [load(simd, span, half), load(simd, &span[TAPS / 2..], half)];
    convolve(simd, taps, pairs)
}

/// Which of the [`Filtered`] rows each band reads, and with which taps.
const BAND_FILTERS: [(usize, [i16; TAPS]); BANDS] = [(1, LOW_PASS), (0, HIGH_PASS), (1, HIGH_PASS)];

/// Filters along scale 0's rows. `details` gets a vector for each band of each group, in unzipped order.
#[inline(always)]
pub(super) fn filter_along_fine<S: Simd>(
    simd: S,
    filtered: &Filtered,
    approximation: &mut [i16],
    details: &mut [i16],
) {
    let group = group_length::<S>();
    let sources = spans::<S>(filtered[0].high).zip(spans::<S>(filtered[1].high));
    let targets = approximation
        .chunks_exact_mut(group)
        .zip(details.chunks_exact_mut(BANDS * group));
    for ((low_pass, high_pass), (approximation, details)) in sources.zip(targets) {
        let first = sum_along(simd, LOW_PASS, low_pass, 0) + HALF_WORD;
        let second = sum_along(simd, LOW_PASS, low_pass, 1) + HALF_WORD;
        let narrow = (first >> WORD_BITS).saturating_narrow(second >> WORD_BITS);
        narrow.store_slice(approximation);
        for (band, (row, taps)) in BAND_FILTERS.into_iter().enumerate() {
            let span = [low_pass, high_pass][row];
            let first = sum_along(simd, taps, span, 0) + HALF_WORD;
            let second = sum_along(simd, taps, span, 1) + HALF_WORD;
            store(unzip_words(simd, [first, second])[1], details, band);
        }
    }
}

#[inline(always)]
fn wide_along<S: Simd>(
    simd: S,
    taps: [i16; TAPS],
    span: Words<&[i16]>,
    half: usize,
    shift: u32,
) -> S::i32s {
    let sums = Words {
        high: sum_along(simd, taps, span.high, half),
        low: sum_along(simd, taps, span.low, half),
    };
    join::<S>(sums, shift)
}

/// Filters along a coarse scale's rows. `details` gets a vector for each band of each half of a group.
#[inline(always)]
pub(super) fn filter_along_coarse<S: Simd, const SHIFT: u32>(
    simd: S,
    filtered: &Filtered,
    approximation: Words<&mut [i16]>,
    details: &mut [i32],
) {
    let group = group_length::<S>();
    let [low_pass, high_pass] = filtered.each_ref().map(|row| {
        let words = spans::<S>(row.high).zip(spans::<S>(row.low));
        words.map(|(high, low)| Words { high, low })
    });
    let approximation = approximation
        .high
        .chunks_exact_mut(group)
        .zip(approximation.low.chunks_exact_mut(group));
    let targets = approximation.zip(details.chunks_exact_mut(BANDS * group));
    for ((low_pass, high_pass), ((high_words, low_words), details)) in
        low_pass.zip(high_pass).zip(targets)
    {
        let first = wide_along(simd, LOW_PASS, low_pass, 0, SHIFT) + HALF_WORD;
        let second = wide_along(simd, LOW_PASS, low_pass, 1, SHIFT) + HALF_WORD;
        (first >> WORD_BITS)
            .saturating_narrow(second >> WORD_BITS)
            .store_slice(high_words);
        (first.narrow(second) ^ i16::MIN).store_slice(low_words);
        for half in 0..2 {
            for (band, (row, taps)) in BAND_FILTERS.into_iter().enumerate() {
                let detail = wide_along(simd, taps, [low_pass, high_pass][row], half, SHIFT);
                store(detail, details, half * BANDS + band);
            }
        }
    }
}
