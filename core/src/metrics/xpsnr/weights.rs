//! How much each block's error counts.

use super::{BLOCK_SUMS, SPATIAL, TEMPORAL, Xpsnr};

/// Temporal activity counts so many times.
const TEMPORAL_GAIN: f64 = 2.0;
/// Up to this size, blocks are so small that a calm one among busy ones counts as busy.
const MAX_SMOOTHED_PIXELS: u64 = 640 * 480;
/// On squares of four, FFmpeg drops the spatial activity of a block whose measured part ends within so many columns.
const MAX_DROPPED_COLUMNS: u32 = 12;

impl Xpsnr {
    pub(super) fn weights(&self, blocks: &[[u64; BLOCK_SUMS]]) -> Vec<f64> {
        let columns = self.grid[0];
        let weight = |(index, sums)| self.weight([index % columns, index / columns], sums);
        let mut weights = Vec::from_iter((0..).zip(blocks).map(weight));
        if self.format.pixels() <= MAX_SMOOTHED_PIXELS {
            smooth(&mut weights, columns as usize);
        }
        weights
    }

    fn weight(&self, position: [u32; 2], sums: &[u64; BLOCK_SUMS]) -> f64 {
        // A block's length, and the part of that which lies inside the picture's border.
        let [(width, across), (height, down)] = [0, 1].map(|axis| {
            let rest = self.format.size()[axis] - position[axis] * self.block;
            let start = if position[axis] == 0 { self.cell } else { 0 };
            let end = if rest > self.block {
                self.block
            } else {
                rest.saturating_sub(self.cell)
            };
            (rest.min(self.block), start..end)
        });
        if across.is_empty() || down.is_empty() {
            return 1.0;
        }
        let is_dropped = self.cell > 1 && across.end <= MAX_DROPPED_COLUMNS;
        let spatial = if is_dropped { 0 } else { sums[SPATIAL] };
        let activity = spatial as f64 / (across.len() * down.len()) as f64
            + TEMPORAL_GAIN * sums[TEMPORAL] as f64 / f64::from(width * height);
        activity
            .max(f64::from(1u32 << (self.format.depth - 6)))
            .recip()
    }
}

/// Lowers each weight to the greatest of those before, after and above it. Earlier results count for later ones.
fn smooth(weights: &mut [f64], columns: usize) {
    let last = weights.len() - 1;
    for index in 0..last {
        let column = index % columns;
        let mut limit: f64 = 0.0;
        if index > 0 && (column > 0 || columns == 1) {
            limit = weights[index - 1];
        }
        if column + 1 < columns {
            limit = limit.max(weights[index + 1]);
        }
        if index >= columns {
            limit = limit.max(weights[index - columns]);
        }
        weights[index] = weights[index].min(limit);
    }
    if last > columns {
        weights[last] = weights[last].min(weights[last - 1].max(weights[last - columns]));
    }
}
