//! What decoupling a row leaves, and how positions that vectors leave in doubt are worked out alone.

use vmafcompare_core::PerSide;

use crate::metrics::adm::BANDS;
use crate::metrics::adm::decouple::decouple;
use crate::metrics::adm::masking::{PARTS, Weighted};
use crate::metrics::adm::scale::Variant;
use crate::simd::zipped_lane;

/// One part of the detail, for some positions.
pub(super) struct Part<'a> {
    /// These are laid out as the detail is. Scale 0's are words, and have yet to be weighted.
    pub magnitudes: &'a mut [i32],
    /// What each position adds to the other part's thresholds, at itself and all around.
    pub masks: &'a mut [i32],
    /// What it adds at itself beyond that.
    pub own_masks: &'a mut [i32],
}

impl Part<'_> {
    /// Each has a vector of `lanes` for every band, which covers `positions`.
    #[inline(always)]
    pub fn chunks(&mut self, lanes: usize, positions: usize) -> impl Iterator<Item = Part<'_>> {
        let magnitudes = self.magnitudes.chunks_exact_mut(BANDS * lanes);
        let masks = self.masks.chunks_exact_mut(positions);
        let own_masks = self.own_masks.chunks_exact_mut(positions);
        let chunks = magnitudes.zip(masks).zip(own_masks);
        chunks.map(|((magnitudes, masks), own_masks)| Part {
            magnitudes,
            masks,
            own_masks,
        })
    }

    fn set_masks(&mut self, position: usize, weighted: Weighted) {
        self.masks[position] = weighted.neighbour_mask;
        self.own_masks[position] = weighted.centre_mask - weighted.neighbour_mask;
    }
}

/// One row on its way from detail to parts.
pub(super) struct Split<'a> {
    pub variant: &'a Variant,
    /// At scale 0 these hold words.
    pub details: PerSide<&'a [i32]>,
    pub parts: [Part<'a>; PARTS],
    /// For each vector of a band, a bit for every lane whose results may be wrong.
    pub doubts: &'a mut [u32],
}

impl Split<'_> {
    /// Gives the lanes in doubt the plain kernel's results. A vector has `lanes` of 32 bits.
    #[inline(never)]
    pub fn resolve_doubts(&mut self, is_fine: bool, lanes: usize) {
        for vector in 0..self.doubts.len() {
            let mut doubts = self.doubts[vector];
            while doubts != 0 {
                let lane = doubts.trailing_zeros() as usize;
                if is_fine {
                    self.resolve_fine(vector, lane, 2 * lanes);
                } else {
                    self.resolve_coarse(vector, lane, lanes);
                }
                doubts &= doubts - 1;
            }
        }
    }

    fn resolve_fine(&mut self, vector: usize, word: usize, words: usize) {
        let places: [usize; BANDS] =
            std::array::from_fn(|band| (vector * BANDS + band) * words + word);
        let details = self.details.map(bytemuck::cast_slice::<i32, i16>);
        let detail = details.map(|side| places.map(|place| side[place].into()));
        for (part, detail) in self
            .parts
            .iter_mut()
            .zip(decouple(detail, self.variant.gain_limit))
        {
            let magnitudes: &mut [i16] = bytemuck::cast_slice_mut(part.magnitudes);
            for (place, detail) in places.into_iter().zip(detail) {
                magnitudes[place] = detail.abs() as i16;
            }
            let position = vector * words + zipped_lane(word, words / 2);
            part.set_masks(position, Weighted::fine(detail, self.variant.weights));
        }
    }

    fn resolve_coarse(&mut self, vector: usize, lane: usize, lanes: usize) {
        let places: [usize; BANDS] =
            std::array::from_fn(|band| (vector * BANDS + band) * lanes + lane);
        let detail = self.details.map(|side| places.map(|place| side[place]));
        for (part, detail) in self
            .parts
            .iter_mut()
            .zip(decouple(detail, self.variant.gain_limit))
        {
            let weighted = Weighted::coarse(detail, self.variant.weights);
            for (place, magnitude) in places.into_iter().zip(weighted.magnitudes) {
                part.magnitudes[place] = magnitude;
            }
            part.set_masks(vector * lanes + lane, weighted);
        }
    }
}
