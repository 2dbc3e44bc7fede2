//! From a plane to its coarse detail: the sizes and the filters.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};

use super::{KERNEL_SCALE, PRESCALE, PRESCALE_METHOD};
use crate::frame::Shape;
use crate::metrics::Feature;
use crate::metrics::prescale::{Method, Tap, mirror};

pub(super) const BLOCK_SIDE: u32 = 5;
pub(super) const BLOCK_SAMPLES: u32 = BLOCK_SIDE * BLOCK_SIDE;
const DECIMATION: u32 = 16;
/// The filters' widths at a kernel scale of 1, before they are rounded up to odd numbers.
const ANTIALIAS_WIDTH: f32 = 9.0;
const LOCAL_MEAN_WIDTH: f32 = 2.0;
const NARROWEST_FILTER: u32 = 3;
const DEVIATIONS_PER_WIDTH: f32 = 5.0;
/// The antialias filter is flatter than its width suggests, to stand in for four halvings.
const ANTIALIAS_SPREAD: f32 = 2.0;
/// The only ones that libvmaf takes.
const KERNEL_SCALES: [f32; 21] = [
    0.444444, 0.5, 0.666667, 0.711111, 0.74074, 1.0, 1.06667, 1.11111, 1.16667, 1.25, 1.33333, 1.41667, 1.4746, 1.5,
    1.54, 1.6, 1.66667, 2.0, 2.4, 3.0, 3.71134,
];
/// Scales that are closer than this count as the same.
const SCALE_SLACK: f64 = 1e-3;

/// Option sets with equal samplings share everything up to the blocks' entropies. Sizes are width, then height.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sampling {
    source: [u32; 2],
    scaled: [u32; 2],
    /// None if the plane is read as it is.
    method: Option<Method>,
    antialias_width: u32,
    local_mean_width: u32,
}

impl Sampling {
    pub fn new(source: [u32; 2], feature: &Feature) -> Result<Self> {
        let (kernel_scale, prescale) = (feature.number(&KERNEL_SCALE) as f32, feature.number(&PRESCALE));
        ensure!(
            KERNEL_SCALES.iter().any(|known| f64::from(known - kernel_scale).abs() < SCALE_SLACK),
            "{} is one of {}, not {kernel_scale}",
            KERNEL_SCALE.name,
            KERNEL_SCALES.map(|known| known.to_string()).join(", ")
        );
        let scaled = source.map(|side| (f64::from(side) * prescale + 0.5) as u32);
        let [width, height] = scaled;
        let size = format!("its planes are {width}x{height} at {}={prescale}", PRESCALE.name);
        let (least, most) = (BLOCK_SIDE * DECIMATION, Shape::LARGEST_SIDE);
        ensure!(width.min(height) >= least, "{size}, which is too small: it needs at least {least}x{least}");
        ensure!(width.max(height) <= most, "{size}, which is too large: neither side may exceed {most}");

        let resamples = (prescale - 1.0).abs() >= SCALE_SLACK && scaled != source;
        let filter_width = |unscaled: f32| ((unscaled * kernel_scale).ceil() as u32 | 1).max(NARROWEST_FILTER);
        let sampling = Self {
            source,
            scaled,
            method: resamples.then(|| Method::ALL[feature.number(&PRESCALE_METHOD) as usize]),
            antialias_width: filter_width(ANTIALIAS_WIDTH),
            local_mean_width: filter_width(LOCAL_MEAN_WIDTH),
        };
        ensure!(
            resamples || (0..2).all(|axis| sampling.filtered_positions(axis).all(|position| position < source[axis])),
            "{size}, which is so near to 1 that libvmaf does not scale them, and reads past their edge"
        );
        Ok(sampling)
    }

    pub fn decimated(&self) -> [u32; 2] {
        self.scaled.map(|side| side / DECIMATION)
    }

    pub fn antialias_filter(&self) -> Vec<f32> {
        gaussian(self.antialias_width, ANTIALIAS_SPREAD)
    }

    pub fn local_mean_filter(&self) -> Vec<f32> {
        gaussian(self.local_mean_width, 1.0)
    }

    /// Unscaled planes have the single tap of the nearest sample.
    pub fn method(&self) -> Method {
        self.method.unwrap_or(Method::Nearest)
    }

    /// The prescaler's taps for each of [`Self::filtered_positions`].
    pub fn source_taps(&self, axis: usize) -> Vec<Tap> {
        let taps = |position| match self.method {
            Some(method) => method.taps(position, self.source[axis], self.scaled[axis]),
            None => vec![Tap { index: position, weight: 1.0 }],
        };
        self.filtered_positions(axis).flat_map(taps).collect()
    }

    /// For each position that decimation keeps, those in the scaled plane that its antialias filter covers.
    fn filtered_positions(&self, axis: usize) -> impl Iterator<Item = u32> {
        let (radius, size) = (self.antialias_width as i32 / 2, self.scaled[axis]);
        let centres = (0..self.decimated()[axis]).map(|kept| (kept * DECIMATION) as i32);
        centres.flat_map(move |centre| (centre - radius..=centre + radius).map(move |position| mirror(position, size)))
    }
}

/// The common factor cancels, but not its effect on the rounding.
fn gaussian(width: u32, spread: f32) -> Vec<f32> {
    let deviation = f64::from(spread * width as f32 / DEVIATIONS_PER_WIDTH);
    let common_factor = (1.0 / (deviation * TAU.sqrt())) as f32;
    let height = |x: f64| (-0.5 * x / deviation * x / deviation).exp() as f32 / common_factor;
    let heights: Vec<_> = (0..width).map(|tap| height(f64::from(tap) - f64::from(width / 2))).collect();
    let total: f32 = heights.iter().sum();
    heights.iter().map(|height| height / total).collect()
}
