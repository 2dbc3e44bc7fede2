//! The means of SSIM and its three terms over one level.

use super::WINDOW;
use crate::metrics::sums::{SumRange, WIDE_SUM_PARTS, wide_sum};
use crate::metrics::{PlanBuilder, Sums};

const TERMS: usize = 4;
/// The fixed point in which each term is summed, after adding the bias: a wide sum of whole steps, and one of
/// their fractions.
const SUMS_PER_TERM: usize = 2 * WIDE_SUM_PARTS;
pub const STEPS_PER_UNIT: f64 = (1 << 16) as f64;
pub const FRACTIONS_PER_STEP: f64 = (1 << 20) as f64;
pub const BIAS: f64 = 64.0;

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

/// The sums of SSIM, luminance, contrast and structure over all windows of one level.
pub struct TermSums {
    pub range: SumRange,
    windows: f64,
}

impl TermSums {
    pub(super) fn new(builder: &mut PlanBuilder, size: [u32; 2]) -> Self {
        let [columns, rows] = size.map(|side| side - (WINDOW - 1));
        Self {
            range: builder.sums(TERMS * SUMS_PER_TERM),
            windows: (columns * rows).into(),
        }
    }

    pub(super) fn means(&self, sums: &Sums) -> Terms {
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
