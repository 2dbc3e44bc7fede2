//! A finished map.

use std::ops::Range;

/// Where in one pair's picture a metric finds damage, on a grid of square cells. Higher is worse.
///
/// The [mean](Self::mean) is the metric's whole loss, such as the mean squared error or 1 − SSIM.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DamageMap {
    /// The feature's name.
    pub metric: &'static str,
    /// The width and height that the pair was scored at.
    pub picture: [u32; 2],
    /// A cell's side in pixels. The picture's right and bottom edges may cut cells short.
    pub cell: u32,
    /// Each cell's damage, row by row. It is negative where the distorted picture has gained detail.
    pub values: Vec<f32>,
}

impl DamageMap {
    pub(super) fn blank(metric: &'static str, picture: [u32; 2], cell: u32) -> Self {
        let [columns, rows] = picture.map(|side| side.div_ceil(cell) as usize);
        Self {
            metric,
            picture,
            cell,
            values: vec![0.0; columns * rows],
        }
    }

    /// The number of columns and of rows.
    pub fn grid(&self) -> [u32; 2] {
        self.picture.map(|side| side.div_ceil(self.cell))
    }

    /// The mean over the picture, in which each cell counts by its area.
    pub fn mean(&self) -> f64 {
        let columns = self.grid()[0] as usize;
        let weighted = |(position, &value): (usize, &f32)| {
            let share = self.share(0, position % columns) * self.share(1, position / columns);
            f64::from(value) * share
        };
        self.values.iter().enumerate().map(weighted).sum()
    }

    fn span(&self, axis: usize, index: usize) -> Range<f64> {
        let start = index as u32 * self.cell;
        start.into()..self.picture[axis].min(start + self.cell).into()
    }

    /// How much of the picture's width or height a column or row takes.
    fn share(&self, axis: usize, index: usize) -> f64 {
        let span = self.span(axis, index);
        (span.end - span.start) / f64::from(self.picture[axis])
    }

    /// The columns or rows that `span` overlaps, each with what its values gain from a loss that is spread over `span`.
    fn overlaps(&self, axis: usize, span: &Range<f64>) -> Vec<(usize, f64)> {
        let cell = f64::from(self.cell);
        let end = (span.end / cell).ceil().min(self.grid()[axis].into());
        let overlap = |index| {
            let own = self.span(axis, index);
            let common = own.end.min(span.end) - own.start.max(span.start);
            let part = common / (span.end - span.start);
            (index, part / self.share(axis, index))
        };
        ((span.start / cell) as usize..end as usize)
            .map(overlap)
            .collect()
    }

    /// Adds the `losses` of another grid, whose columns and rows cover these spans of pixels.
    pub(super) fn spread(
        &mut self,
        across: &[Range<f64>],
        down: &[Range<f64>],
        mut losses: impl Iterator<Item = f64>,
    ) {
        let width = self.grid()[0] as usize;
        let all_columns = Vec::from_iter(across.iter().map(|span| self.overlaps(0, span)));
        for span in down {
            let rows = self.overlaps(1, span);
            for (columns, loss) in all_columns.iter().zip(&mut losses) {
                for &(row, row_gain) in &rows {
                    for &(column, column_gain) in columns {
                        self.values[row * width + column] += (loss * row_gain * column_gain) as f32;
                    }
                }
            }
        }
    }
}
