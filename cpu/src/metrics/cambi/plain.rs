//! The index, one step after another over whole planes.

use std::ops::Range;

use vmafcompare_core::metrics::cambi::{
    Analysis, LEVEL_BITS, MAP_ABOVE, MAP_TIES, Measurement, PooledValues, SCALES,
};

use super::{MASK_RADIUS, mode, to_fixed_point, to_level};
use crate::frame::Plane;
use crate::scratch::Scratch;

const LEVEL_COUNT: usize = (1 << LEVEL_BITS) + 1;

pub(super) fn measure(
    measurement: &Measurement,
    reciprocals: &[f32],
    luma: Plane,
    scratch: &Scratch,
    sums: &mut [u64],
) -> [PooledValues; SCALES] {
    let analysis = &measurement.analysis;
    let mut picture = Picture::resampled(measurement, luma, scratch);
    if analysis.smooths_dither {
        picture.smooth_dither();
    }
    picture.find_smooth_pixels(analysis.flat_threshold(), scratch);

    let [width, height] = analysis.scale_size(0).map(|side| side as usize);
    let counts = scratch.zeroed(LEVEL_COUNT * width);
    let values = scratch.zeroed(width * height);
    std::array::from_fn(|scale| {
        if scale > 0 || analysis.starts_halved {
            picture.halve();
        }
        picture.filter_modes();
        let values = &mut values[..picture.width * picture.height];
        let counts = &mut counts[..LEVEL_COUNT * picture.width];
        find_banding(&picture, analysis, reciprocals, counts, values);
        let is_mapped = measurement.map.is_wanted() || measurement.heatmaps.is_some();
        // Pooling puts them out of order.
        let in_place = if is_mapped {
            values.to_vec()
        } else {
            Vec::new()
        };
        let pooled = pool(values, measurement.pool.pooled_counts[scale] as usize);
        for (position, value) in in_place.into_iter().enumerate() {
            let at = [position % picture.width, position / picture.width];
            let value = to_fixed_point(value.into());
            if let Some(heatmaps) = &measurement.heatmaps {
                heatmaps.layers[scale].add(sums, at, 0, value as i64);
            }
            match measurement.map.layer(scale) {
                Some(layer) if value > pooled.smallest => {
                    layer.add(sums, at, MAP_ABOVE, value as i64)
                }
                Some(layer) if value == pooled.smallest => layer.add(sums, at, MAP_TIES, 1),
                _ => {}
            }
        }
        pooled
    })
}

/// The positions within `radius` of `centre`, out of `length`.
fn around(centre: usize, radius: usize, length: usize) -> Range<usize> {
    centre.saturating_sub(radius)..length.min(centre + radius + 1)
}

/// One scale. The next takes its place at the start of the same planes.
struct Picture<'a> {
    width: usize,
    height: usize,
    levels: &'a mut [u16],
    /// Bands are looked for only among the pixels where this is 1.
    is_smooth: &'a mut [u8],
    /// This holds the first half of a filter that has two.
    intermediate: &'a mut [u16],
}

impl<'a> Picture<'a> {
    fn resampled(measurement: &Measurement, luma: Plane, scratch: &'a Scratch) -> Self {
        let [width, height] = measurement.analysis.size.map(|side| side as usize);
        let levels = scratch.zeroed(width * height);
        for (row, &y) in levels.chunks_mut(width).zip(&measurement.source_rows) {
            for (level, &x) in row.iter_mut().zip(&measurement.source_columns) {
                *level = to_level(luma.at(x as usize, y as usize), luma.depth);
            }
        }
        Self {
            width,
            height,
            levels,
            is_smooth: scratch.zeroed(width * height),
            intermediate: scratch.zeroed(width * height),
        }
    }

    /// The last column and row are repeated.
    fn level(&self, x: usize, y: usize) -> u16 {
        self.levels[y.min(self.height - 1) * self.width + x.min(self.width - 1)]
    }

    fn smooth_dither(&mut self) {
        for y in 0..self.height {
            for x in 0..self.width {
                let upper = self.level(x, y) + self.level(x + 1, y);
                let lower = self.level(x, y + 1) + self.level(x + 1, y + 1);
                self.levels[y * self.width + x] = (upper + lower) / 4;
            }
        }
    }

    /// A pixel is flat if it equals those to its right and below, and smooth if enough around it are flat.
    fn find_smooth_pixels(&mut self, threshold: u32, scratch: &Scratch) {
        let width = self.width;
        for y in 0..self.height {
            for x in 0..width {
                let level = self.level(x, y);
                let is_flat = level == self.level(x + 1, y) && level == self.level(x, y + 1);
                self.intermediate[y * width + x] = is_flat.into();
            }
        }
        let flat_in_column: &mut [u16] = scratch.zeroed(width);
        for y in 0..self.height {
            flat_in_column.fill(0);
            for row in around(y, MASK_RADIUS, self.height) {
                let is_flat = &self.intermediate[row * width..];
                for (count, is_flat) in flat_in_column.iter_mut().zip(is_flat) {
                    *count += is_flat;
                }
            }
            for x in 0..width {
                let count: u16 = flat_in_column[around(x, MASK_RADIUS, width)].iter().sum();
                self.is_smooth[y * width + x] = (u32::from(count) > threshold).into();
            }
        }
    }

    fn halve(&mut self) {
        let old_width = self.width;
        self.width = self.width.div_ceil(2);
        self.height = self.height.div_ceil(2);
        for y in 0..self.height {
            for x in 0..self.width {
                let source = 2 * (y * old_width + x);
                self.levels[y * self.width + x] = self.levels[source];
                self.is_smooth[y * self.width + x] = self.is_smooth[source];
            }
        }
    }

    /// Takes the mode across and then down. libvmaf filters the first and last rows in neither direction.
    fn filter_modes(&mut self) {
        let width = self.width;
        for y in 0..self.height {
            for x in 0..width {
                let left = self.level(x.saturating_sub(1), y);
                self.intermediate[y * width + x] =
                    mode(left, self.level(x, y), self.level(x + 1, y));
            }
        }
        let across = &self.intermediate;
        for at in width..width * (self.height - 1) {
            self.levels[at] = mode(across[at - width], across[at], across[at + width]);
        }
    }

    /// The columns and levels of a row's smooth pixels.
    fn smooth_pixels(&self, y: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..self.width)
            .filter(move |x| self.is_smooth[y * self.width + x] != 0)
            .map(move |x| (x, self.level(x, y).into()))
    }
}

/// For each level and column, how many smooth pixels of that level are in the window. It slides down the rows.
struct Histograms<'a> {
    counts: &'a mut [i16],
    width: usize,
    radius: usize,
}

impl Histograms<'_> {
    fn tally_row(&mut self, picture: &Picture, y: usize, change: i16) {
        for (x, level) in picture.smooth_pixels(y) {
            let row = &mut self.counts[level * self.width..];
            for count in &mut row[around(x, self.radius, self.width)] {
                *count += change;
            }
        }
    }

    fn count(&self, level: i32, x: usize) -> u32 {
        if (0..LEVEL_COUNT as i32).contains(&level) {
            self.counts[level as usize * self.width + x] as u32
        } else {
            0
        }
    }

    /// A step shows most where the levels on its two sides are equally common.
    fn banding(&self, level: i32, x: usize, analysis: &Analysis, reciprocals: &[f32]) -> f32 {
        let same = self.count(level, x);
        let mut worst = 0.0;
        for (size, step) in (1..).zip(&analysis.steps) {
            if (step.darkest..=step.brightest).contains(&level) {
                let other = self.count(level - size, x).max(self.count(level + size, x));
                let product = step.weight * (same * other) as f32;
                worst = f32::max(worst, product * reciprocals[(same + other) as usize]);
            }
        }
        worst
    }
}

fn find_banding(
    picture: &Picture,
    analysis: &Analysis,
    reciprocals: &[f32],
    counts: &mut [i16],
    values: &mut [f32],
) {
    let radius = analysis.radius() as usize;
    counts.fill(0);
    values.fill(0.0);
    let mut histograms = Histograms {
        counts,
        width: picture.width,
        radius,
    };
    for y in 0..radius.min(picture.height) {
        histograms.tally_row(picture, y, 1);
    }
    for (y, values) in values.chunks_mut(picture.width).enumerate() {
        if y + radius < picture.height {
            histograms.tally_row(picture, y + radius, 1);
        }
        for (x, level) in picture.smooth_pixels(y) {
            values[x] = histograms.banding(level as i32, x, analysis, reciprocals);
        }
        if y >= radius {
            histograms.tally_row(picture, y - radius, -1);
        }
    }
}

/// Sums up the `count` largest values.
fn pool(values: &mut [f32], count: usize) -> PooledValues {
    let (_, &mut smallest, larger) =
        values.select_nth_unstable_by(values.len() - count, f32::total_cmp);
    let smallest = to_fixed_point(smallest.into());
    let excesses = larger
        .iter()
        .map(|&value| to_fixed_point(value.into()) - smallest);
    PooledValues {
        excess: excesses.sum(),
        smallest,
    }
}
