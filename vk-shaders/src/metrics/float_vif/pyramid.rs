//! The sizes of the four scales, and their filters.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};

use super::{KERNEL_SCALE, PRESCALE, PRESCALE_METHOD};
use crate::frame::Shape;
use crate::metrics::Feature;
use crate::metrics::prescale::Method;

pub(super) const SCALES: usize = 4;
/// At a kernel scale of 1.
const FILTER_WIDTHS: [f32; SCALES] = [17.0, 9.0, 5.0, 3.0];
const NARROWEST_FILTER: u32 = 3;
const DEVIATIONS_PER_WIDTH: f32 = 5.0;
/// The only ones that libvmaf takes, give or take the slack.
const KERNEL_SCALES: [f32; 21] = [
    0.444444, 0.5, 0.666667, 0.711111, 0.74074, 1.0, 1.06667, 1.11111, 1.16667, 1.25, 1.33333, 1.41667, 1.4746, 1.5,
    1.54, 1.6, 1.66667, 2.0, 2.4, 3.0, 3.71134,
];
const SCALE_SLACK: f32 = 1e-3;
const WIDEST_BILINEAR: u32 = 7680;

/// Option sets with equal pyramids share their levels.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pyramid {
    /// How the first scale is made and its width and height, unless it is the picture itself.
    pub prescale: Option<(Method, [u32; 2])>,
    pub filter_widths: [u32; SCALES],
}

impl Pyramid {
    pub fn new(source: [u32; 2], feature: &Feature) -> Result<Self> {
        let (kernel_scale, prescale) = (feature.number(&KERNEL_SCALE) as f32, feature.number(&PRESCALE));
        ensure!(
            KERNEL_SCALES.iter().any(|known| (known - kernel_scale).abs() < SCALE_SLACK),
            "{} is one of {}, not {kernel_scale}",
            KERNEL_SCALE.name,
            KERNEL_SCALES.map(|known| known.to_string()).join(", ")
        );
        let filter_widths = FILTER_WIDTHS.map(|width| ((width * kernel_scale).ceil() as u32 | 1).max(NARROWEST_FILTER));
        let method = Method::ALL[feature.number(&PRESCALE_METHOD) as usize];
        let scaled @ [width, height] = source.map(|side| (f64::from(side) * prescale + 0.5) as u32);

        // At every scale, one reflection must bring the filter back into the picture.
        let least = (0..SCALES).map(|scale| filter_widths[scale].div_ceil(2) << scale).fold(0, u32::max);
        let most = Shape::LARGEST_SIDE;
        let size = format!("the picture is {width}x{height} at {}={prescale}", PRESCALE.name);
        ensure!(
            width.min(height) >= least,
            "{size}, and {}={kernel_scale} needs at least {least}x{least}",
            KERNEL_SCALE.name
        );
        ensure!(width.max(height) <= most, "{size}, and neither side may exceed {most}");
        ensure!(
            method != Method::Bilinear || width <= WIDEST_BILINEAR,
            "{size}, and libvmaf's bilinear method stops at a width of {WIDEST_BILINEAR}"
        );
        Ok(Self { prescale: (scaled != source).then_some((method, scaled)), filter_widths })
    }
}

/// The common factor cancels, but not its effect on the rounding.
pub(super) fn gaussian(width: u32) -> Vec<f32> {
    let deviation = f64::from(width as f32 / DEVIATIONS_PER_WIDTH);
    let common_factor = (1.0 / (deviation * TAU.sqrt())) as f32;
    let height = |x: f64| (-0.5 * x / deviation * x / deviation).exp() as f32 / common_factor;
    let heights: Vec<_> = (0..width).map(|tap| height(f64::from(tap) - f64::from(width / 2))).collect();
    let total: f32 = heights.iter().sum();
    heights.iter().map(|height| height / total).collect()
}
