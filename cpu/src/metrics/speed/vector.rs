//! Decimation, four kept samples at a time. It reads only the rows and the columns that they need.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16, i32x16, u8x16, u8x64};
use vmafcompare_core::metrics::prescale::Method;

use super::decimation::{Decimation, Kernel, Source};
use super::groups::{BLOCKS, Group, Groups, WINDOW_BYTES};
use crate::frame::Plane;
use crate::simd::{Vectors, prefetch, with_vectors};

/// There is none for Lanczos's method, whose taps overrun a window.
pub(super) fn kernel(vectors: Vectors, decimation: &Decimation) -> Option<Box<Kernel>> {
    match decimation.prescaler.method {
        Method::Nearest => Some(kernel_for::<1>(vectors, decimation)),
        Method::Bilinear => Some(kernel_for::<2>(vectors, decimation)),
        Method::Bicubic => Some(kernel_for::<4>(vectors, decimation)),
        Method::Lanczos => None,
    }
}

fn kernel_for<const TAPS: usize>(vectors: Vectors, decimation: &Decimation) -> Box<Kernel> {
    let groups = Groups::<TAPS>::new(decimation);
    Box::new(move |decimation, source, target| {
        let mut rows = Vec::new();
        let mut next_rows = Vec::new();
        list_rows(decimation, source, 0, &mut next_rows);
        for y in 0..target.height {
            std::mem::swap(&mut rows, &mut next_rows);
            next_rows.clear();
            if y + 1 < target.height {
                list_rows(decimation, source, y + 1, &mut next_rows);
            }
            let pass = RowPass {
                groups: &groups,
                rows: &rows,
                next_rows: &next_rows,
                mid_grey: 1 << (decimation.depth - 1),
            };
            with_vectors!(vectors, simd => pass.run(simd, target.row_mut(y)));
        }
    })
}

/// A row of the prescaled plane, as one tap of the antialias filter.
struct ScaledRow<'a, const TAPS: usize> {
    lines: [Line<'a>; TAPS],
    weight: f32,
}

/// A row of the source, as one tap of the prescaler.
struct Line<'a> {
    bytes: &'a [u8],
    subtracted: Option<&'a [u8]>,
    weight: f32,
}

/// Lists what makes up decimated row `y`.
fn list_rows<'a, const TAPS: usize>(
    decimation: &Decimation,
    source: Source<'a>,
    y: usize,
    rows: &mut Vec<ScaledRow<'a, TAPS>>,
) {
    rows.extend(decimation.covered(y).map(|(row, weight)| {
        let taps = decimation.prescaler.row_taps(row);
        let lines = std::array::from_fn(|tap| {
            let bytes = |plane| row_bytes(plane, taps[tap].index as usize);
            Line {
                bytes: bytes(source.plane),
                subtracted: source.subtracted.map(bytes),
                weight: taps[tap].weight,
            }
        });
        ScaledRow { lines, weight }
    }));
}

fn row_bytes(plane: Plane<'_>, y: usize) -> &[u8] {
    if plane.is_deep() {
        bytemuck::cast_slice(plane.row::<u16>(y))
    } else {
        plane.row(y)
    }
}

/// Makes one decimated row.
struct RowPass<'a, const TAPS: usize> {
    groups: &'a Groups<TAPS>,
    rows: &'a [ScaledRow<'a, TAPS>],
    /// These are fetched bit by bit meanwhile.
    next_rows: &'a [ScaledRow<'a, TAPS>],
    mid_grey: i32,
}

impl<const TAPS: usize> RowPass<'_, TAPS> {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, target: &mut [f32]) {
        let columns = self.groups.by_columns();
        let mut fetches = self
            .next_rows
            .chunks(self.rows.len().div_ceil(columns.len()));
        for (target, groups) in target.chunks_mut(BLOCKS).zip(columns) {
            for row in fetches.next().unwrap_or_default() {
                for line in &row.lines {
                    prefetch(line.bytes);
                    prefetch(line.subtracted.unwrap_or_default());
                }
            }
            let mut totals = f32x4::splat(simd, 0.0);
            for group in groups {
                let terms = self.filter_down(simd, group)
                    * f32x16::load_array_ref(simd, &group.filter_weights);
                for tap in f32x4::load_four_interleaved(simd, terms.as_slice()) {
                    totals += tap;
                }
            }
            match target.first_chunk_mut() {
                Some(whole) => totals.store_array(whole),
                None => target.copy_from_slice(&totals.as_slice()[..target.len()]),
            }
        }
    }

    #[inline(always)]
    fn filter_down<S: Simd>(&self, simd: S, group: &Group<TAPS>) -> f32x16<S> {
        let windows = Windows::new(group.window_starts, self.groups.last_window_start);
        let mid_grey = i32x16::splat(simd, self.mid_grey);
        let mut totals = f32x16::splat(simd, 0.0);
        for row in self.rows {
            // Adding to this zero changes nothing, so the compiler drops the first addition.
            let mut scaled = f32x16::splat(simd, -0.0);
            for line in &row.lines {
                let samples = windows.load(simd, line.bytes);
                let mut subtracted = [mid_grey; TAPS];
                if let Some(bytes) = line.subtracted {
                    let others = windows.load(simd, bytes);
                    for (subtracted, shuffle) in subtracted.iter_mut().zip(&group.shuffles) {
                        *subtracted = pick(others, shuffle);
                    }
                }
                for (tap, subtracted) in subtracted.into_iter().enumerate() {
                    let signal: f32x16<S> =
                        (pick(samples, &group.shuffles[tap]) - subtracted).to_float();
                    let weights = f32x16::load_array_ref(simd, &group.prescale_weights[tap]);
                    // A lone tap has a weight of one.
                    scaled += if TAPS == 1 {
                        signal
                    } else {
                        weights * line.weight * signal
                    };
                }
            }
            totals += scaled * row.weight;
        }
        totals
    }
}

/// Where a group's windows lie in each row.
struct Windows {
    starts: [usize; BLOCKS],
    row_bytes: usize,
}

impl Windows {
    /// No window starts after `last_start`. Showing that to the compiler leaves one bounds check for a row.
    #[inline(always)]
    fn new(starts: [u32; BLOCKS], last_start: u32) -> Self {
        let mut windows = Self {
            starts: [0; BLOCKS],
            row_bytes: last_start as usize + WINDOW_BYTES,
        };
        for (target, start) in windows.starts.iter_mut().zip(starts) {
            *target = (start as usize).min(last_start as usize);
        }
        windows
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, row: &[u8]) -> u8x64<S> {
        let row = &row[..self.row_bytes];
        let mut blocks = [u8x16::splat(simd, 0); BLOCKS];
        for (block, start) in blocks.iter_mut().zip(self.starts) {
            *block = u8x16::from_slice(simd, &row[start..start + WINDOW_BYTES]);
        }
        let low = blocks[0].combine(blocks[1]);
        low.combine(blocks[2].combine(blocks[3]))
    }
}

/// Each lane's sample for one tap of the prescaler.
#[inline(always)]
fn pick<S: Simd>(windows: u8x64<S>, shuffle: &[u8; BLOCKS * WINDOW_BYTES]) -> i32x16<S> {
    let shuffle = u8x64::load_array_ref(windows.token(), shuffle);
    windows.swizzle_dyn_within_blocks(shuffle).bitcast()
}
