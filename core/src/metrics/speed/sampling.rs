//! From a plane to its coarse detail: the sizes and the filters.

use super::{KERNEL_SCALE, PRESCALE, PRESCALE_METHOD};
use crate::format::FrameFormat;
use crate::metrics::Feature;
use crate::metrics::gaussian::{SCALE_SLACK, filter_width, gaussian, kernel_scale};
use crate::metrics::prescale::{Method, Tap, mirror, scaled_size};
use crate::refusal::{Checked, require};

pub const BLOCK_SIDE: u32 = 5;
pub const BLOCK_SAMPLES: u32 = BLOCK_SIDE * BLOCK_SIDE;
const DECIMATION: u32 = 16;
/// The filters' widths at a kernel scale of 1, before they are rounded up to odd numbers.
const ANTIALIAS_WIDTH: f32 = 9.0;
const LOCAL_MEAN_WIDTH: f32 = 2.0;
/// The antialias filter is flatter than its width suggests, to stand in for four halvings.
const ANTIALIAS_SPREAD: f32 = 2.0;

/// Option sets with equal samplings share everything up to the blocks' entropies. Sizes are width, then height.
#[derive(Clone, Copy, PartialEq)]
pub struct Sampling {
    source: [u32; 2],
    scaled: [u32; 2],
    /// A plane that is read as it is has no method.
    method: Option<Method>,
    antialias_width: u32,
    local_mean_width: u32,
}

impl Sampling {
    pub(super) fn new(source: [u32; 2], feature: &Feature) -> Checked<Self> {
        let kernel_scale = kernel_scale(feature, &KERNEL_SCALE)?;
        let prescale = feature.number(&PRESCALE);
        let scaled @ [width, height] = scaled_size(source, prescale);
        let size = format!(
            "its planes are {width}x{height} at {}={prescale}",
            PRESCALE.name
        );
        let least = BLOCK_SIDE * DECIMATION;
        let most = FrameFormat::MAX_SIDE;
        require!(
            width.min(height) >= least,
            "{size}, which is too small: it needs at least {least}x{least}"
        );
        require!(
            width.max(height) <= most,
            "{size}, which is too large: neither side may exceed {most}"
        );

        let resamples = (prescale - 1.0).abs() >= SCALE_SLACK && scaled != source;
        let sampling = Self {
            source,
            scaled,
            method: resamples.then(|| Method::ALL[feature.number(&PRESCALE_METHOD) as usize]),
            antialias_width: filter_width(ANTIALIAS_WIDTH, kernel_scale),
            local_mean_width: filter_width(LOCAL_MEAN_WIDTH, kernel_scale),
        };
        require!(
            resamples
                || (0..2).all(|axis| sampling
                    .filtered_positions(axis)
                    .all(|position| position < source[axis])),
            "{size}, which is so near to 1 that libvmaf does not scale them, and reads past their edge"
        );
        Ok(sampling)
    }

    pub fn decimated(&self) -> [u32; 2] {
        self.scaled.map(|side| side / DECIMATION)
    }

    /// The columns and rows of blocks in the decimated plane.
    pub fn blocks(&self) -> [u32; 2] {
        self.decimated().map(|side| side / BLOCK_SIDE)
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

    /// The prescaler's taps for each of `filtered_positions`.
    pub fn source_taps(&self, axis: usize) -> Vec<Tap> {
        let taps = |position| match self.method {
            Some(method) => method.taps(position, self.source[axis], self.scaled[axis]),
            None => vec![Tap {
                index: position,
                weight: 1.0,
            }],
        };
        self.filtered_positions(axis).flat_map(taps).collect()
    }

    /// For each position that decimation keeps, those in the scaled plane that its antialias filter covers.
    fn filtered_positions(&self, axis: usize) -> impl Iterator<Item = u32> {
        let radius = self.antialias_width as i32 / 2;
        let size = self.scaled[axis];
        let centres = (0..self.decimated()[axis]).map(|kept| (kept * DECIMATION) as i32);
        centres.flat_map(move |centre| {
            (centre - radius..=centre + radius).map(move |position| mirror(position, size))
        })
    }
}
