//! The means of SSIM and its three terms over one level.

use super::WINDOW;
use crate::metrics::sums::{SumRange, WIDE_SUM_PARTS, set_limb_sum, wide_sum};
use crate::metrics::{PlanBuilder, Sums};

/// SSIM, luminance, contrast and structure, in that order.
pub const TERMS: usize = 4;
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

/// The terms that a level's values depend on. A back end may leave the others out.
#[derive(Clone, Copy)]
pub enum Needed {
    Ssim,
    ContrastAndStructure,
    All,
}

/// The sums of SSIM, luminance, contrast and structure over all windows of one level.
#[derive(Clone)]
pub struct TermSums {
    pub range: SumRange,
    pub needed: Needed,
    pub(super) windows: f64,
}

impl TermSums {
    pub(super) fn new(builder: &mut PlanBuilder, size: [u32; 2], needed: Needed) -> Self {
        let [columns, rows] = size.map(|side| side - (WINDOW - 1));
        Self {
            range: builder.sums(TERMS * SUMS_PER_TERM),
            needed,
            windows: (columns * rows).into(),
        }
    }

    /// Writes each term's total over all windows.
    pub fn set(&self, sums: &mut [u64], totals: [f64; TERMS]) {
        let terms = self.range.of_mut(sums).chunks_mut(SUMS_PER_TERM);
        for (parts, total) in terms.zip(totals) {
            let (steps, fractions) = parts.split_at_mut(WIDE_SUM_PARTS);
            let exact = total * STEPS_PER_UNIT;
            let whole = exact.floor();
            set_limb_sum(
                steps,
                (whole + self.windows * BIAS * STEPS_PER_UNIT) as u128,
            );
            set_limb_sum(fractions, ((exact - whole) * FRACTIONS_PER_STEP) as u128);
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
