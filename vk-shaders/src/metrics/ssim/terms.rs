//! The means of SSIM and its three terms over one level.

use crate::metrics::sums::{SumRange, WIDE_SUM_PARTS, wide_sum};
use crate::metrics::{Planner, Sums};

const TERMS: usize = 4;
/// The fixed point in which statistics.comp sums each term: whole steps, and their fractions.
const SUMS_PER_TERM: usize = 2 * WIDE_SUM_PARTS;
const STEPS_PER_UNIT: f64 = (1 << 16) as f64;
const FRACTIONS_PER_STEP: f64 = (1 << 20) as f64;
const BIAS: f64 = 64.0;

/// libvmaf rounds the means to floats before it goes on in doubles.
pub(super) struct Terms {
    pub ssim: f32,
    pub luminance: f32,
    pub contrast: f32,
    pub structure: f32,
}

impl Terms {
    /// The three terms, with the letters that stand for them in keys.
    pub fn lettered(&self) -> [(char, f32); 3] {
        [
            ('l', self.luminance),
            ('c', self.contrast),
            ('s', self.structure),
        ]
    }
}

/// Where a pass of statistics.comp leaves its sums.
pub(super) struct TermSums {
    pub range: SumRange,
    windows: f64,
}

impl TermSums {
    pub fn reserve(planner: &mut Planner, windows: u32) -> Self {
        Self {
            range: planner.sums(TERMS * SUMS_PER_TERM),
            windows: windows.into(),
        }
    }

    pub fn means(&self, sums: &Sums) -> Terms {
        let [ssim, luminance, contrast, structure] = std::array::from_fn(|term| {
            let parts = &self.range.of(sums.pair)[term * SUMS_PER_TERM..][..SUMS_PER_TERM];
            let (steps, fractions) = parts.split_at(WIDE_SUM_PARTS);
            let steps = wide_sum(steps) - self.windows * BIAS * STEPS_PER_UNIT;
            ((steps + wide_sum(fractions) / FRACTIONS_PER_STEP) / STEPS_PER_UNIT / self.windows)
                as f32
        });
        Terms {
            ssim,
            luminance,
            contrast,
            structure,
        }
    }
}
