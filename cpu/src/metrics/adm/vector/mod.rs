//! The sums, with all four scales advancing down the picture together, so that only a few rows of each exist.

mod angle;
mod coarse;
mod cubes;
mod fine;
mod lanes;
mod pooling;
mod ring;
mod split;
mod transform;

use fearless_simd::prelude::*;
use vmafcompare_core::{PerSide, Side};

use super::BANDS;
use super::scale::Scale;
use super::wavelet::{TAPS, sources};
use crate::frame::Plane;
use crate::scratch::Scratch;
use crate::simd::{Vectors, with_vectors};
use pooling::Pooling;
use ring::Ring;
use transform::{Filtered, Words, centre_row, filter_along_coarse, filter_along_fine, filter_down};

pub(super) fn score(
    vectors: Vectors,
    scales: &[Scale],
    luma: PerSide<Plane>,
    scratch: &Scratch,
    sums: &mut [u64],
) {
    let levels = scales
        .iter()
        .map(|scale| Level::new(scale, vectors, scratch));
    let mut levels: Vec<_> = levels.collect();
    let finest = &levels[0];
    let mut pictures = Pictures {
        luma,
        rings: luma.map(|luma| Ring::new(luma.width, finest.first_column(), false, scratch)),
        next_row: (2 * finest.next_row).saturating_sub(1),
    };
    // A scale draws on the finer ones, which may have rows left after that.
    for (index, scale) in scales.iter().enumerate().rev() {
        while levels[index].next_row < scale.y.transformed.end {
            advance(&mut levels[..=index], &mut pictures, sums);
        }
    }
}

/// Takes the last of `levels` one row further.
fn advance(levels: &mut [Level], pictures: &mut Pictures, sums: &mut [u64]) {
    let (level, finer) = levels.split_last_mut().expect("there is a level");
    let rows_needed = (2 * level.next_row + TAPS - 1).min(level.scale.y.source);
    while finer
        .last()
        .is_some_and(|finer| finer.next_row < rows_needed)
    {
        advance(finer, pictures, sums);
    }
    let source = match finer.last() {
        Some(finer) => &finer.approximations,
        None => pictures.read(rows_needed, level),
    };
    level.add_row(source, sums);
}

/// The source of scale 0.
struct Pictures<'a> {
    luma: PerSide<Plane<'a>>,
    rings: PerSide<Ring<'a>>,
    next_row: usize,
}

impl<'a> Pictures<'a> {
    /// Reads the columns that `level` needs, up to row `end`.
    fn read(&mut self, end: usize, level: &Level) -> &PerSide<Ring<'a>> {
        let first = level.first_column().max(0);
        let columns = level.filtered[0].high.len();
        for side in Side::BOTH {
            let luma = self.luma[side];
            let ring = &mut self.rings[side];
            for y in self.next_row..end {
                let target = &mut ring.row_mut(first, y).high[..columns];
                with_vectors!(level.vectors, simd => centre_row(simd, luma, y, first as usize, target));
                ring.mirror_ends(y);
                // The next call reads that row.
                luma.prefetch_row(y + 2);
            }
        }
        self.next_row = end;
        &self.rings
    }
}

/// A scale at work.
struct Level<'a> {
    scale: &'a Scale,
    vectors: Vectors,
    next_row: usize,
    /// The first position that is transformed, which may lie outside the band. It is whole groups before the first
    /// that is pooled.
    origin: isize,
    filtered: Filtered<'a>,
    approximations: PerSide<Ring<'a>>,
    /// At scale 0 these hold words.
    details: PerSide<&'a mut [i32]>,
    /// Where the pooled positions start in those.
    first_pooled: usize,
    pooling: Pooling<'a>,
}

fn lanes_of<S: Simd>(_simd: S) -> usize {
    S::i32s::LEN
}

impl<'a> Level<'a> {
    fn new(scale: &'a Scale, vectors: Vectors, scratch: &'a Scratch) -> Self {
        let lanes = with_vectors!(vectors, simd => lanes_of(simd));
        let group = 2 * lanes;
        let columns = &scale.x;
        let lead = (columns.masking.start - columns.transformed.start).next_multiple_of(group);
        let rest = (columns.transformed.end.max(columns.scored.end + 1) + 1 - columns.scored.start)
            .next_multiple_of(group);
        let positions = lead + rest;
        let origin = columns.scored.start as isize - 1 - lead as isize;
        let positions_per_lane = if scale.is_fine() { 2 } else { 1 };
        Self {
            scale,
            vectors,
            next_row: scale.y.transformed.start,
            origin,
            filtered: std::array::from_fn(|_| Words {
                high: scratch.zeroed(2 * positions + group),
                low: scratch.zeroed(2 * positions + group),
            }),
            approximations: PerSide::from_fn(|_| {
                Ring::new(columns.size, origin, !scale.is_fine(), scratch)
            }),
            details: PerSide::from_fn(|_| scratch.zeroed(BANDS * positions / positions_per_lane)),
            first_pooled: BANDS * lead / positions_per_lane,
            pooling: Pooling::new(scale, vectors, lanes, scratch),
        }
    }

    /// The first column of the source that is read.
    fn first_column(&self) -> isize {
        2 * self.origin - 1
    }

    fn add_row(&mut self, source: &PerSide<Ring>, sums: &mut [u64]) {
        for side in Side::BOTH {
            self.transform(side, &source[side]);
        }
        let details = self.details.as_ref().map(|side| &side[self.first_pooled..]);
        self.pooling.add_row(self.next_row, details, sums);
        self.next_row += 1;
    }

    fn transform(&mut self, side: Side, source: &Ring) {
        let y = self.next_row;
        let vectors = self.vectors;
        let rows = source.rows(self.first_column(), sources(y, self.scale.y.source));
        let filtered = &mut self.filtered;
        match self.scale.index {
            0 => {
                with_vectors!(vectors, simd => filter_down::<_, false, false>(simd, rows, filtered))
            }
            1 => {
                with_vectors!(vectors, simd => filter_down::<_, false, true>(simd, rows, filtered))
            }
            _ => with_vectors!(vectors, simd => filter_down::<_, true, true>(simd, rows, filtered)),
        }
        let approximation = self.approximations[side].row_mut(self.origin, y);
        let details = &mut *self.details[side];
        if self.scale.is_fine() {
            let details = bytemuck::cast_slice_mut(details);
            with_vectors!(vectors, simd => filter_along_fine(simd, filtered, approximation.high, details));
        } else if self.scale.shifts.along == i16::BITS {
            with_vectors!(vectors, simd => filter_along_coarse::<_, 16>(simd, filtered, approximation, details));
        } else {
            with_vectors!(vectors, simd => filter_along_coarse::<_, 15>(simd, filtered, approximation, details));
        }
        self.approximations[side].mirror_ends(y);
    }
}
