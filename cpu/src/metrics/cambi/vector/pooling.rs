//! The sum of a scale's largest values, by Floyd and Rivest's selection: a sample gives two values that probably
//! lie close on either side of the smallest pooled one, and only the values between those stay in the running.

use fearless_simd::prelude::*;
use vmafcompare_core::metrics::cambi::PooledValues;

use crate::metrics::cambi::to_fixed_point;
use crate::scratch::Scratch;
use crate::simd::{Vectors, with_vectors};

/// A value has 38 bits in fixed point, so a double holds the sum of this many exactly.
const CHUNK_LENGTH: usize = 1 << 14;
const SAMPLE_LENGTH: usize = 512;
/// A rank in the sample is seldom further than this from its expected place: two standard deviations.
const SAMPLE_ERROR: usize = 23;

/// A scale's values in no order, with any number of zeros. Most pictures have few, so memory is taken as they come.
pub(super) struct Values<'a> {
    vectors: Vectors,
    scratch: &'a Scratch,
    chunks: Vec<Chunk<'a>>,
    /// The chunk that is being filled. Those after it are empty.
    current: usize,
}

struct Chunk<'a> {
    values: &'a mut [f32],
    length: usize,
}

/// Where the smallest pooled value is known to lie: strictly between these two, or at them if they are equal.
#[derive(Clone, Copy)]
struct Bracket {
    low: f32,
    high: f32,
}

/// The values that are known to be pooled.
#[derive(Default)]
struct Pooled {
    count: usize,
    sum: u128,
}

impl<'a> Values<'a> {
    pub fn new(vectors: Vectors, scratch: &'a Scratch) -> Self {
        Self {
            vectors,
            scratch,
            chunks: Vec::new(),
            current: 0,
        }
    }

    /// Where to write up to `length` more values, before `advance` is told how many there were.
    pub fn room(&mut self, length: usize) -> &mut [f32] {
        let lacks_room = |chunk: &Chunk| chunk.length + length > CHUNK_LENGTH;
        if self.chunks.get(self.current).is_some_and(lacks_room) {
            self.current += 1;
        }
        if self.current == self.chunks.len() {
            self.chunks.push(Chunk {
                values: self.scratch.zeroed(CHUNK_LENGTH),
                length: 0,
            });
        }
        let chunk = &mut self.chunks[self.current];
        &mut chunk.values[chunk.length..][..length]
    }

    pub fn advance(&mut self, written: usize) {
        self.chunks[self.current].length += written;
    }

    /// Sums up the `count` largest values, and leaves none.
    pub fn pool(&mut self, count: usize) -> PooledValues {
        self.current = 0;
        let mut pooled = Pooled::default();
        let smallest = loop {
            let bracket = self.bracket(count - pooled.count);
            self.narrow_to(bracket, &mut pooled);
            if bracket.low == bracket.high {
                break to_fixed_point(bracket.low.into());
            }
        };
        PooledValues {
            excess: pooled.sum - pooled.count as u128 * smallest,
            smallest,
        }
    }

    /// Brackets the `rank`-th largest value. Some values fall outside the bracket, so the search ends.
    fn bracket(&mut self, rank: usize) -> Bracket {
        let length: usize = self.chunks.iter().map(|chunk| chunk.length).sum();
        let at = |value| Bracket {
            low: value,
            high: value,
        };
        if length < rank {
            return at(0.0);
        }
        let guess = self.guess(length, rank);
        let [above_high, from_high, above_low, from_low] = self.count_around(guess);
        if rank <= above_high {
            Bracket {
                low: guess.high,
                high: f32::INFINITY,
            }
        } else if rank <= from_high {
            at(guess.high)
        } else if rank <= above_low {
            guess
        } else if rank <= from_low || guess.low == 0.0 {
            at(guess.low)
        } else {
            Bracket {
                low: 0.0,
                high: guess.low,
            }
        }
    }

    #[inline(never)]
    fn guess(&self, length: usize, rank: usize) -> Bracket {
        let spacing = length.div_ceil(SAMPLE_LENGTH);
        let mut sample = [0; SAMPLE_LENGTH];
        let sample = &mut sample[..length.div_ceil(spacing)];
        let values = self
            .chunks
            .iter()
            .flat_map(|chunk| &chunk.values[..chunk.length]);
        for (bits, value) in sample.iter_mut().zip(values.step_by(spacing)) {
            // Floats of zero or more are in the order of their bits.
            *bits = value.to_bits();
        }
        let expected = (length - rank) / spacing;
        let error = if spacing == 1 { 0 } else { SAMPLE_ERROR };
        let mut ranked = |index: usize| {
            let index = index.min(sample.len() - 1);
            f32::from_bits(*sample.select_nth_unstable(index).1)
        };
        Bracket {
            low: ranked(expected.saturating_sub(error)),
            high: ranked(expected + error),
        }
    }

    /// How many values are above the high end, at least at it, above the low end, and at least at that.
    #[inline(never)]
    fn count_around(&mut self, bracket: Bracket) -> [usize; 4] {
        let limits = [
            bracket.high,
            bracket.high.next_down(),
            bracket.low,
            bracket.low.next_down(),
        ];
        with_vectors!(self.vectors, simd => count_above(simd, &mut self.chunks, limits))
    }

    /// Pools the values from the bracket's high end up, and drops those from its low end down.
    #[inline(never)]
    fn narrow_to(&mut self, bracket: Bracket, pooled: &mut Pooled) {
        with_vectors!(self.vectors, simd => {
            for chunk in &mut self.chunks {
                chunk.narrow_to(simd, bracket, pooled);
            }
        });
    }
}

#[inline(always)]
fn count_above<S: Simd>(simd: S, chunks: &mut [Chunk], limits: [f32; 4]) -> [usize; 4] {
    let mut counts = [S::i32s::splat(simd, 0); 4];
    for chunk in chunks {
        for values in chunk.padded::<S>().chunks_exact(S::f32s::LEN) {
            let values = S::f32s::from_slice(simd, values);
            for (count, limit) in counts.iter_mut().zip(limits) {
                *count -= values.simd_gt(limit).to_vector();
            }
        }
    }
    let mut totals = [0; 4];
    for (total, count) in totals.iter_mut().zip(counts) {
        *total = count.reduce_sum() as usize;
    }
    totals
}

impl Chunk<'_> {
    /// The values, and zeros up to a whole vector.
    #[inline(always)]
    fn padded<S: Simd>(&mut self) -> &mut [f32] {
        let values = &mut self.values[..self.length.next_multiple_of(S::f32s::LEN)];
        values[self.length..].fill(0.0);
        values
    }

    #[inline(always)]
    fn narrow_to<S: Simd>(&mut self, simd: S, bracket: Bracket, pooled: &mut Pooled) {
        let values = self.padded::<S>();
        let zero = S::f32s::splat(simd, 0.0);
        let mut sums = [S::f64s::splat(simd, 0.0); 2];
        let mut counts = S::i32s::splat(simd, 0);
        let mut kept = 0;
        for start in (0..values.len()).step_by(S::f32s::LEN) {
            let vector = S::f32s::from_slice(simd, &values[start..start + S::f32s::LEN]);
            let is_pooled = vector.simd_ge(bracket.high);
            let (low, high) = is_pooled.select(vector, zero).widen();
            sums[0] += low;
            sums[1] += high;
            counts -= is_pooled.to_vector();
            let is_kept = vector.simd_gt(bracket.low) & !is_pooled;
            vector
                .compress(is_kept)
                .store_slice(&mut values[kept..kept + S::f32s::LEN]);
            kept += is_kept.to_bitmask().count_ones() as usize;
        }
        self.length = kept;
        pooled.count += counts.reduce_sum() as usize;
        pooled.sum += to_fixed_point((sums[0] + sums[1]).reduce_sum());
    }
}
