//! The levels of the pyramid: each one's size, and how well the eye sees its frequencies.

use std::f64::consts::LOG2_10;

use super::castle_csf::{FREQUENCIES, FREQUENCY_STEPS, LOG_SENSITIVITY, ONE};
use super::{CHANNELS, LUMINANCE_STEPS};
use crate::metrics::PlanBuilder;
use crate::metrics::gaussian::half_kernel;
use crate::metrics::sums::{LIMBS, SumRange};

/// The filter that halves a level.
pub const HALVING: [f32; 5] = [0.05, 0.25, 0.4, 0.25, 0.05];
/// The second band's peak frequency as a share of the first's. Each further one has half.
const SECOND_FREQUENCY: f64 = 0.3228;
/// In cycles a degree. The first band at or below it is the last but the base.
const LOWEST_FREQUENCY: f64 = 0.2;
const BASE_FREQUENCY: f64 = 0.1;
const CORRECTION_DECIBELS: f64 = -0.2797423303127289;
/// On each channel's contrast, except in the base band.
const GAINS: [f64; CHANNELS] = [1.0, 1.45, 1.0, 1.0];
const MASK_SIGMA: f64 = 3.0;
pub const MASK_RADIUS: usize = 6;

#[derive(Clone)]
pub struct Band {
    pub size: [u32; 2],
    /// Binary logarithms of what contrast is multiplied by, for each step of luminance.
    pub sensitivity: [[f32; CHANNELS]; LUMINANCE_STEPS],
    /// One side of the blur that spreads a mask. A small band has none, and so only a middle weight.
    pub spread: [f32; MASK_RADIUS + 1],
    /// For each channel, the sum of the squared differences: a limb sum, or in the base band a float's bits.
    pub sums: SumRange,
}

/// From the finest to the base band, which is what the others leave.
pub(super) fn bands(builder: &mut PlanBuilder, pixels_per_degree: f64) -> Vec<Band> {
    let mut size = builder.colour_format.size();
    let frequency = |level: u32| match level {
        0 => pixels_per_degree / 2.0,
        _ => pixels_per_degree * SECOND_FREQUENCY / f64::from(1u32 << level),
    };
    let most = size[0].min(size[1]).ilog2() - 1;
    let lowest = (0..most).find(|&level| frequency(level) <= LOWEST_FREQUENCY);
    let base = lowest.map_or(most, |level| level + 1);
    let band = |level: u32| {
        let (frequency, gains, sums) = match level {
            _ if level == base => (BASE_FREQUENCY, [1.0; CHANNELS], 1),
            0 => (frequency(level), GAINS, LIMBS),
            _ => (frequency(level), GAINS.map(|gain| 2.0 * gain), LIMBS),
        };
        let mut spread = std::array::from_fn(|distance| f32::from(distance == 0));
        if size[0].min(size[1]) as usize > MASK_RADIUS {
            spread.copy_from_slice(&half_kernel(MASK_SIGMA, MASK_RADIUS));
        }
        let halved = size.map(|side| side.div_ceil(2));
        Band {
            size: std::mem::replace(&mut size, halved),
            sensitivity: sensitivity(frequency, gains),
            spread,
            sums: builder.sums(CHANNELS * sums),
        }
    };
    (0..=base).map(band).collect()
}

fn sensitivity(frequency: f64, gains: [f64; CHANNELS]) -> [[f32; CHANNELS]; LUMINANCE_STEPS] {
    let [lowest, highest] = FREQUENCIES;
    let position = (frequency / lowest).log(highest / lowest) * (FREQUENCY_STEPS - 1) as f64;
    // Beyond the table, its last slope goes on.
    let below = (position as usize).min(FREQUENCY_STEPS - 2);
    std::array::from_fn(|luminance| {
        std::array::from_fn(|channel| {
            let row = &LOG_SENSITIVITY[channel][luminance];
            let [low, high] = [row[below], row[below + 1]].map(|value| f64::from(value) / ONE);
            let common =
                low + (high - low) * (position - below as f64) + CORRECTION_DECIBELS / 20.0;
            (common * LOG2_10 + gains[channel].log2()) as f32
        })
    })
}

impl Band {
    /// The weights that make the next level's last column, in place of [`HALVING`].
    ///
    /// Every other edge is mirrored. So is this one if the width and the height are both odd or both even: the
    /// original picks the weights by the height, and its scores depend on that.
    pub fn last_column_weights(&self) -> [f32; 5] {
        let [width, height] = self.size;
        let last = if width % 2 == 1 { 2 } else { 3 };
        let mut weights = HALVING;
        weights[last + 1..].fill(0.0);
        if height % 2 == 1 {
            weights[last] += HALVING[3];
            weights[last - 1] += HALVING[4];
        } else {
            weights[last] += HALVING[4];
        }
        weights
    }
}
