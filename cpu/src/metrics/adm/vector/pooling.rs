//! From a scale's rows of detail to its sums.

use vmafcompare_core::PerSide;

use super::cubes::{Masked, add_neighbours, coarse_energy, fine_energy, list_visible, sum_cubes};
use super::split::{Part, Split};
use super::{coarse, fine};
use crate::metrics::adm::BANDS;
use crate::metrics::adm::masking::{PARTS, WINDOW, around};
use crate::metrics::adm::scale::Scale;
use crate::metrics::adm::wavelet::mirror;
use crate::scratch::Scratch;
use crate::simd::{Vectors, with_vectors};

/// What is kept of one part of a variant: of two rows, since a row is scored once the next has its masks.
struct History<'a> {
    magnitudes: [&'a mut [i32]; 2],
    own_masks: [&'a mut [i32]; 2],
    /// Each position's mask, added to those on its left and right.
    mask_runs: [&'a mut [i32]; WINDOW],
}

/// Its rows start one position before the scored ones, and have whole groups.
pub(super) struct Pooling<'a> {
    scale: &'a Scale,
    vectors: Vectors,
    lanes: usize,
    /// All ones for each position that is scored.
    scored: &'a [i32],
    histories: Vec<[History<'a>; PARTS]>,
    /// The newest row's, with a spare vector at each end.
    masks: [&'a mut [i32]; PARTS],
    doubts: &'a mut [u32],
    visible: [&'a mut [i32]; BANDS],
}

impl<'a> Pooling<'a> {
    pub fn new(scale: &'a Scale, vectors: Vectors, lanes: usize, scratch: &'a Scratch) -> Self {
        let positions = (scale.x.scored.len() + 2).next_multiple_of(2 * lanes);
        let vector_count = positions / if scale.is_fine() { 2 * lanes } else { lanes };
        let scored = scratch.zeroed(positions);
        scored[1..=scale.x.scored.len()].fill(-1);
        let history = |_| History {
            magnitudes: std::array::from_fn(|_| scratch.zeroed(vector_count * BANDS * lanes)),
            own_masks: std::array::from_fn(|_| scratch.zeroed(positions)),
            mask_runs: std::array::from_fn(|_| scratch.zeroed(positions)),
        };
        Self {
            scale,
            vectors,
            lanes,
            scored,
            histories: scale
                .variants
                .iter()
                .map(|_| std::array::from_fn(history))
                .collect(),
            masks: std::array::from_fn(|_| scratch.zeroed(positions + 2 * lanes)),
            doubts: scratch.zeroed(vector_count),
            visible: std::array::from_fn(|_| scratch.zeroed(positions + lanes)),
        }
    }

    /// Takes each row in turn.
    pub fn add_row(&mut self, y: usize, details: PerSide<&[i32]>, sums: &mut [u64]) {
        let rows = &self.scale.y;
        if rows.scored.contains(&y) {
            self.scale
                .add_energy_row(self.energy(details.reference), sums);
        }
        if !rows.masking.contains(&y) {
            return;
        }
        // The last row is its own neighbour, and need not wait.
        let complete = y.saturating_sub(1)..if y + 1 == rows.size { y + 1 } else { y };
        for variant in 0..self.histories.len() {
            self.split(variant, y, details);
            for row in complete.clone().filter(|row| rows.scored.contains(row)) {
                let totals = std::array::from_fn(|part| self.masked_cubes(variant, part, row));
                self.scale.add_masked_row(variant, totals, sums);
            }
        }
    }

    fn energy(&self, reference: &[i32]) -> [i64; BANDS] {
        if self.scale.is_fine() {
            let words = bytemuck::cast_slice(reference);
            with_vectors!(self.vectors, simd => fine_energy(simd, words, self.scored))
        } else {
            let cubing = self.scale.energy_cubing;
            with_vectors!(self.vectors, simd => coarse_energy(simd, reference, self.scored, cubing))
        }
    }

    fn split(&mut self, variant: usize, y: usize, details: PerSide<&[i32]>) {
        let lanes = self.lanes;
        let [restored, added] = &mut self.histories[variant];
        let [restored_masks, added_masks] = &mut self.masks;
        let parts = [(restored, restored_masks), (added, added_masks)];
        let split = &mut Split {
            variant: &self.scale.variants[variant],
            details,
            parts: parts.map(|(history, masks)| Part {
                magnitudes: history.magnitudes[y % 2],
                masks: &mut masks[lanes..],
                own_masks: history.own_masks[y % 2],
            }),
            doubts: self.doubts,
        };
        if self.scale.is_fine() {
            with_vectors!(self.vectors, simd => fine::split_row(simd, split));
        } else {
            with_vectors!(self.vectors, simd => coarse::split_row(simd, split));
        }
        split.resolve_doubts(self.scale.is_fine(), lanes);

        let columns = &self.scale.x;
        for (history, masks) in self.histories[variant].iter_mut().zip(&mut self.masks) {
            // Only the smallest bands are scored up to their edges.
            if columns.scored.start == 0 {
                for outside in [-1, columns.size as isize] {
                    masks[(lanes + 1).wrapping_add_signed(outside)] =
                        masks[lanes + 1 + mirror(outside, columns.size)];
                }
            }
            let runs = &mut *history.mask_runs[y % WINDOW];
            with_vectors!(self.vectors, simd => add_neighbours(simd, &masks[lanes - 1..], runs));
        }
    }

    fn masked_cubes(&mut self, variant: usize, part: usize, y: usize) -> [i64; BANDS] {
        let scale = self.scale;
        let histories = &self.histories[variant];
        let other = &histories[PARTS - 1 - part];
        let [above, here, below] =
            around(y, scale.y.size).map(|row| &*other.mask_runs[row % WINDOW]);
        let row = &Masked {
            magnitudes: histories[part].magnitudes[y % 2],
            weights: scale.variants[variant].weights,
            masks: [above, here, below, other.own_masks[y % 2]],
            scored: self.scored,
        };
        let lists = &mut self.visible;
        let lengths = if scale.is_fine() {
            with_vectors!(self.vectors, simd => list_visible::<_, true>(simd, row, lists))
        } else {
            with_vectors!(self.vectors, simd => list_visible::<_, false>(simd, row, lists))
        };
        std::array::from_fn(|band| {
            let cubing = scale.masked_cubing[band];
            with_vectors!(self.vectors, simd => sum_cubes(simd, lists[band], lengths[band], cubing))
        })
    }
}
