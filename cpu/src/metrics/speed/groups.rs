//! How the vector kernel lays out the columns that decimation reads.
//!
//! A vector has four blocks of four lanes. Each block serves one decimated column: it holds neighbouring taps of
//! that column's antialias filter, whose samples one shuffle picks from a window of 16 bytes.

use std::ops::Range;

use vmafcompare_core::metrics::depth::step;

use super::decimation::Decimation;

pub(super) const BLOCKS: usize = 4;
pub(super) const WINDOW_BYTES: usize = 16;
const BLOCK_LANES: usize = WINDOW_BYTES / size_of::<f32>();
const LANES: usize = BLOCKS * BLOCK_LANES;
/// On x86 and on Arm alike, a shuffle gives zero for this index.
const NO_BYTE: u8 = u8::MAX;

/// One vector's columns, for a prescaler with `TAPS` taps. Spare lanes have no weight.
#[repr(C, align(64))]
pub(super) struct Group<const TAPS: usize> {
    /// For each tap, the bytes of the window that make each lane's sample.
    pub shuffles: [[u8; BLOCKS * WINDOW_BYTES]; TAPS],
    pub prescale_weights: [[f32; LANES]; TAPS],
    /// They also bring the samples to the scale of 8 bits, which as a power of two changes no rounding.
    pub filter_weights: [f32; LANES],
    /// The bytes from the start of a row to each block's window.
    pub window_starts: [u32; BLOCKS],
}

pub(super) struct Groups<const TAPS: usize> {
    groups: Vec<Group<TAPS>>,
    /// How many groups it takes to cover the filter.
    per_filter: usize,
    pub last_window_start: u32,
}

impl<const TAPS: usize> Groups<TAPS> {
    /// It fills as many lanes as fit their windows. One always does, with up to eight taps.
    pub fn new(decimation: &Decimation) -> Self {
        (1..=BLOCK_LANES)
            .rev()
            .find_map(|lanes| Self::with_lanes(decimation, lanes))
            .expect("one column's taps are neighbours")
    }

    fn with_lanes(decimation: &Decimation, lanes: usize) -> Option<Self> {
        let filter_width = decimation.antialias_filter.len();
        let mut groups = Vec::new();
        for x in (0..decimation.size[0]).step_by(BLOCKS) {
            for tap in (0..filter_width).step_by(lanes) {
                groups.push(Group::new(decimation, x, tap..tap + lanes)?);
            }
        }
        Some(Self {
            groups,
            per_filter: filter_width.div_ceil(lanes),
            last_window_start: last_window_start(decimation) as u32,
        })
    }

    /// The groups of each four decimated columns, in the order of the filter's taps.
    #[inline(always)]
    pub fn by_columns(&self) -> impl ExactSizeIterator<Item = &[Group<TAPS>]> {
        self.groups.chunks_exact(self.per_filter)
    }
}

impl<const TAPS: usize> Group<TAPS> {
    /// Covers `filter_taps` of the decimated columns from `first_x`, unless a window is too small for that.
    fn new(decimation: &Decimation, first_x: usize, filter_taps: Range<usize>) -> Option<Self> {
        let depth = decimation.depth;
        let sample_bytes = sample_bytes(depth);
        let last_start = last_window_start(decimation);
        let mut group = Self {
            shuffles: [[NO_BYTE; _]; TAPS],
            prescale_weights: [[0.0; LANES]; TAPS],
            filter_weights: [0.0; LANES],
            window_starts: [0; BLOCKS],
        };
        for (block, x) in (first_x..decimation.size[0]).take(BLOCKS).enumerate() {
            let columns = || {
                decimation
                    .covered(x)
                    .take(filter_taps.end)
                    .skip(filter_taps.start)
            };
            let taps = columns().flat_map(|(column, _)| decimation.prescaler.column_taps(column));
            let start = taps.fold(last_start, |start, tap| {
                start.min(tap.index as usize * sample_bytes)
            });
            group.window_starts[block] = start as u32;
            for (lane, (column, weight)) in (block * BLOCK_LANES..).zip(columns()) {
                group.filter_weights[lane] = weight / step(depth) as f32;
                for (position, tap) in decimation.prescaler.column_taps(column).iter().enumerate() {
                    let offset = tap.index as usize * sample_bytes - start;
                    if offset >= WINDOW_BYTES {
                        return None;
                    }
                    group.prescale_weights[position][lane] = tap.weight;
                    for byte in 0..sample_bytes {
                        group.shuffles[position][lane * size_of::<f32>() + byte] =
                            (offset + byte) as u8;
                    }
                }
            }
        }
        Some(group)
    }
}

fn sample_bytes(depth: u32) -> usize {
    depth.div_ceil(u8::BITS) as usize
}

/// Nothing may be read after a row. The narrowest source, which is prescaled by 4, has 20 samples.
fn last_window_start(decimation: &Decimation) -> usize {
    decimation.source_width * sample_bytes(decimation.depth) - WINDOW_BYTES
}
