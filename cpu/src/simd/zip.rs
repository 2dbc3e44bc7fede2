//! Interleaving within each 128-bit block, which on x86 is cheaper than across a whole vector.

use fearless_simd::prelude::*;

use super::intrinsic::intrinsic;

/// Pairs each word of `low` with the same word of `high`. This undoes [`unzip_words`].
#[inline(always)]
pub(crate) fn zip_words<S: Simd>(simd: S, low: S::i16s, high: S::i16s) -> [S::i16s; 2] {
    [zip_first(simd, low, high), zip_second(simd, low, high)]
}

/// The low and the high words of two vectors' lanes, in the order of [`zipped_lane`].
#[inline(always)]
pub(crate) fn unzip_words<S: Simd>(simd: S, values: [S::i32s; 2]) -> [S::i16s; 2] {
    let [first, second] = values;
    [
        unzip_low(simd, first, second),
        unzip_high(simd, first, second),
    ]
}

/// Where a word goes among the lanes of two zipped vectors, each of which has `lanes` pairs.
pub(crate) fn zipped_lane(word: usize, lanes: usize) -> usize {
    const BLOCK_PAIRS: usize = 4;
    let run = word / BLOCK_PAIRS;
    run % 2 * lanes + run / 2 * BLOCK_PAIRS + word % BLOCK_PAIRS
}

intrinsic! {
    /// Saturates the lanes of two vectors from [`zip_words`] to words, in their order before it.
    fn saturate_zipped(first, second: i32s) -> i16s {
        Avx2 => _mm256_packs_epi32(first, second),
        Avx512 => _mm512_packs_epi32(first, second),
        Neon => vqmovn_high_s32(vqmovn_s32(first), second),
    }
}

intrinsic! {
    fn zip_first(low, high: i16s) -> i16s {
        Avx2 => _mm256_unpacklo_epi16(low, high),
        Avx512 => _mm512_unpacklo_epi16(low, high),
        Neon => vzip1q_s16(low, high),
    }
}

intrinsic! {
    fn zip_second(low, high: i16s) -> i16s {
        Avx2 => _mm256_unpackhi_epi16(low, high),
        Avx512 => _mm512_unpackhi_epi16(low, high),
        Neon => vzip2q_s16(low, high),
    }
}

intrinsic! {
    fn unzip_low(first, second: i32s) -> i16s {
        Avx2 => _mm256_packus_epi32(
            _mm256_and_si256(first, _mm256_set1_epi32(0xffff)),
            _mm256_and_si256(second, _mm256_set1_epi32(0xffff)),
        ),
        Avx512 => _mm512_packus_epi32(
            _mm512_and_si512(first, _mm512_set1_epi32(0xffff)),
            _mm512_and_si512(second, _mm512_set1_epi32(0xffff)),
        ),
        Neon => vuzp1q_s16(vreinterpretq_s16_s32(first), vreinterpretq_s16_s32(second)),
    }
}

intrinsic! {
    fn unzip_high(first, second: i32s) -> i16s {
        Avx2 => _mm256_packs_epi32(_mm256_srai_epi32::<16>(first), _mm256_srai_epi32::<16>(second)),
        Avx512 => _mm512_packs_epi32(_mm512_srai_epi32::<16>(first), _mm512_srai_epi32::<16>(second)),
        Neon => vuzp2q_s16(vreinterpretq_s16_s32(first), vreinterpretq_s16_s32(second)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{InstructionSet, with_vectors};

    fn check<S: Simd>(simd: S) {
        let mut random = fastrand::Rng::with_seed(1);
        let low = S::i16s::from_fn(simd, |_| random.i16(..));
        let high = S::i16s::from_fn(simd, |_| random.i16(..) >> random.u32(..16));
        let zipped: [S::i32s; 2] = zip_words(simd, low, high).map(Bytes::bitcast);
        let lanes = [zipped[0].as_slice(), zipped[1].as_slice()].concat();
        let saturated = saturate_zipped(simd, zipped[0], zipped[1]);
        for word in 0..S::i16s::LEN {
            let pair = i32::from(high[word]) << 16 | i32::from(low[word] as u16);
            assert_eq!(lanes[zipped_lane(word, S::i32s::LEN)], pair);
            let clamped = pair.clamp(i16::MIN.into(), i16::MAX.into());
            assert_eq!(i32::from(saturated[word]), clamped);
        }
        let unzipped = unzip_words(simd, zipped);
        assert_eq!(unzipped[0].as_slice(), low.as_slice());
        assert_eq!(unzipped[1].as_slice(), high.as_slice());
    }

    #[test]
    fn words_are_paired_and_parted_again() {
        for vectors in InstructionSet::available().iter().flat_map(|set| set.0) {
            with_vectors!(vectors, simd => check(simd));
        }
    }
}
