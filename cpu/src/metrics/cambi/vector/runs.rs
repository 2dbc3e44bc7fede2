//! A row as its runs of smooth pixels of one level.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

use crate::scratch::Scratch;

/// No run crosses a multiple of this many columns, so a run's counts fit one vector on every instruction set.
pub(super) const BLOCK: usize = 16;
/// This many pixels have their bits in one word.
pub(super) const GROUP: usize = u64::BITS as usize;
const BLOCK_ENDS: u64 = 0x8000_8000_8000_8000;

/// Runs are written this many at a time, which makes the loop's end easier to predict.
const BATCH: usize = 4;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Run {
    /// Where its first pixel's own level is counted, apart from the histograms' margin.
    pub position: u32,
    pub bin: u16,
    pub length: u16,
}

/// The levels that are counted.
#[derive(Clone, Copy)]
pub(super) struct Bins {
    /// The first bin's level, modulo 2^16 since it may be below zero.
    pub first_level: u16,
    pub count: u16,
}

/// A bit for each pixel of a group at which a run starts, and for each at which one ends.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Edges {
    starts: u64,
    ends: u64,
}

pub(super) struct Runs<'a> {
    runs: &'a mut [Run],
    count: usize,
}

impl<'a> Runs<'a> {
    pub fn new(widest: usize, scratch: &'a Scratch) -> Self {
        Self {
            runs: scratch.zeroed(widest + BATCH),
            count: 0,
        }
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[Run] {
        &self.runs[..self.count]
    }

    /// `pixels` holds whole groups and one pixel more. `edges` has room for each group's.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, pixels: &[u16], bins: Bins, edges: &mut [Edges]) {
        let groups = || {
            let groups = pixels.windows(GROUP + 1).step_by(GROUP);
            groups.filter_map(<[u16]>::first_chunk::<{ GROUP + 1 }>)
        };
        for (edges, group) in edges.iter_mut().zip(groups()) {
            *edges = find_edges(simd, group, bins);
        }
        let block_stride = u32::from(bins.count) * BLOCK as u32;
        let runs = &mut *self.runs;
        let mut count = 0;
        for (
            index,
            (
                &Edges {
                    mut starts,
                    mut ends,
                },
                group,
            ),
        ) in edges.iter().zip(groups()).enumerate()
        {
            let first_block = (index * GROUP / BLOCK) as u32;
            let mut next = count;
            count += starts.count_ones() as usize;
            while next < count {
                // What is written beyond the last run does not count.
                for run in &mut runs[next..next + BATCH] {
                    let start = starts.trailing_zeros();
                    let bin = group[start as usize].wrapping_sub(bins.first_level);
                    let block = first_block + start / BLOCK as u32;
                    *run = Run {
                        position: block * block_stride
                            + u32::from(bin) * BLOCK as u32
                            + start % BLOCK as u32,
                        bin,
                        length: (ends.trailing_zeros() + 1 - start) as u16,
                    };
                    starts &= starts.wrapping_sub(1);
                    ends &= ends.wrapping_sub(1);
                }
                next += BATCH;
            }
        }
        self.count = count;
    }
}

#[inline(always)]
fn find_edges<S: Simd>(simd: S, group: &[u16; GROUP + 1], bins: Bins) -> Edges {
    let mut counted = 0;
    let mut continued = 0;
    for x in (0..GROUP).step_by(S::u8s::LEN) {
        let (low_counted, low_continued) = classify(simd, &group[x..], bins);
        let (high_counted, high_continued) = classify(simd, &group[x + S::u16s::LEN..], bins);
        counted |= low_counted.narrow(high_counted).to_bitmask() << x;
        continued |= low_continued.narrow(high_continued).to_bitmask() << x;
    }
    continued &= !BLOCK_ENDS;
    Edges {
        starts: counted & !(continued << 1),
        ends: counted & !continued,
    }
}

/// Which pixels have a bin, and which equal the next.
#[inline(always)]
fn classify<S: Simd>(simd: S, pixels: &[u16], bins: Bins) -> (S::mask16s, S::mask16s) {
    let these = S::u16s::from_slice(simd, &pixels[..S::u16s::LEN]);
    let next = S::u16s::from_slice(simd, &pixels[1..][..S::u16s::LEN]);
    (
        (these - bins.first_level).simd_le(bins.count - 1),
        these.simd_eq(next),
    )
}
