//! libvmaf's resizing of a plane, for float VIF and SpEED.

use vmafcompare_core::metrics::prescale::{Method, Tap};

/// The taps of some columns and rows of a resized plane.
pub(super) struct Prescaler {
    pub method: Method,
    tap_count: usize,
    columns: Vec<Tap>,
    rows: Vec<Tap>,
}

impl Prescaler {
    /// `taps` gives the method's taps for one position after another: along axis 0 for columns, and 1 for rows.
    pub fn new(method: Method, taps: impl Fn(usize) -> Vec<Tap>) -> Self {
        Self {
            method,
            tap_count: method.tap_count() as usize,
            columns: taps(0),
            rows: taps(1),
        }
    }

    /// How many columns and rows it has taps for.
    pub fn size(&self) -> [usize; 2] {
        [&self.columns, &self.rows].map(|taps| taps.len() / self.tap_count)
    }

    pub fn column_taps(&self, x: usize) -> &[Tap] {
        &self.columns[x * self.tap_count..][..self.tap_count]
    }

    pub fn row_taps(&self, y: usize) -> &[Tap] {
        &self.rows[y * self.tap_count..][..self.tap_count]
    }

    /// `source` gives the unscaled plane's sample at a column and a row.
    #[inline]
    pub fn sample(&self, x: usize, y: usize, source: impl Fn(usize, usize) -> f32) -> f32 {
        let mut total = 0.0;
        let mut total_weight = 0.0;
        for down in self.row_taps(y) {
            for across in self.column_taps(x) {
                let weight = across.weight * down.weight;
                total += weight * source(across.index as usize, down.index as usize);
                total_weight += weight;
            }
        }
        if self.method == Method::Lanczos {
            total / total_weight
        } else {
            total
        }
    }
}
