//! Gaussian filters, among them the scalable ones of float VIF and SpEED.

use std::f64::consts::TAU;

use super::{Feature, OptionSpec};
use crate::refusal::{Checked, require};

const NARROWEST_FILTER: u32 = 3;
/// Scales that are closer than this count as the same.
pub(super) const SCALE_SLACK: f64 = 1e-3;
const DEVIATIONS_PER_WIDTH: f32 = 5.0;
const KERNEL_SCALES: [f32; 21] = [
    0.444444, 0.5, 0.666667, 0.711111, 0.74074, 1.0, 1.06667, 1.11111, 1.16667, 1.25, 1.33333,
    1.41667, 1.4746, 1.5, 1.54, 1.6, 1.66667, 2.0, 2.4, 3.0, 3.71134,
];

/// The option's value, if it is one of the few that libvmaf takes.
pub(super) fn kernel_scale(feature: &Feature, option: &OptionSpec) -> Checked<f32> {
    let scale = feature.number(option) as f32;
    require!(
        KERNEL_SCALES
            .iter()
            .any(|known| f64::from(known - scale).abs() < SCALE_SLACK),
        "{} is one of {}, not {scale}",
        option.name,
        KERNEL_SCALES.map(|known| known.to_string()).join(", ")
    );
    Ok(scale)
}

/// The odd number of taps that a filter of `unscaled` taps has at a kernel scale.
pub(super) fn filter_width(unscaled: f32, kernel_scale: f32) -> u32 {
    ((unscaled * kernel_scale).ceil() as u32 | 1).max(NARROWEST_FILTER)
}

/// The common factor cancels, but not its effect on the rounding.
pub fn gaussian(width: u32, spread: f32) -> Vec<f32> {
    let deviation = f64::from(spread * width as f32 / DEVIATIONS_PER_WIDTH);
    let common_factor = (1.0 / (deviation * TAU.sqrt())) as f32;
    let height = |x: f64| (-0.5 * x / deviation * x / deviation).exp() as f32 / common_factor;
    let heights: Vec<_> = (0..width)
        .map(|tap| height(f64::from(tap) - f64::from(width / 2)))
        .collect();
    let total: f32 = heights.iter().sum();
    heights.iter().map(|height| height / total).collect()
}

/// The weights from the middle out to `radius`, of a kernel that adds up to 1.
pub(super) fn half_kernel(sigma: f64, radius: usize) -> Vec<f32> {
    let height = |distance: usize| (-0.5 * (distance as f64 / sigma).powi(2)).exp();
    let total = 2.0 * (0..=radius).map(height).sum::<f64>() - height(0);
    Vec::from_iter((0..=radius).map(|distance| (height(distance) / total) as f32))
}
