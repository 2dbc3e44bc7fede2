//! The sizes of the four scales, and their filters.

use super::{KERNEL_SCALE, PRESCALE, PRESCALE_METHOD};
use crate::format::FrameFormat;
use crate::metrics::Feature;
use crate::metrics::gaussian::{filter_width, kernel_scale};
use crate::metrics::prescale::{Method, scaled_size};
use crate::refusal::{Checked, require};

pub const SCALES: usize = 4;
/// The filters' widths at a kernel scale of 1.
const FILTER_WIDTHS: [f32; SCALES] = [17.0, 9.0, 5.0, 3.0];
const WIDEST_BILINEAR: u32 = 7680;

/// Option sets with equal pyramids share their levels.
#[derive(Clone, Copy, PartialEq)]
pub struct Pyramid {
    /// How the first scale is made and its width and height, unless it is the picture itself.
    pub prescale: Option<(Method, [u32; 2])>,
    pub filter_widths: [u32; SCALES],
}

impl Pyramid {
    pub(super) fn new(source: [u32; 2], feature: &Feature) -> Checked<Self> {
        let kernel_scale = kernel_scale(feature, &KERNEL_SCALE)?;
        let prescale = feature.number(&PRESCALE);
        let filter_widths = FILTER_WIDTHS.map(|width| filter_width(width, kernel_scale));
        let method = Method::ALL[feature.number(&PRESCALE_METHOD) as usize];
        let scaled @ [width, height] = scaled_size(source, prescale);

        // At every scale, one reflection must bring the filter back into the picture.
        let least = (0..SCALES)
            .map(|scale| filter_widths[scale].div_ceil(2) << scale)
            .fold(0, u32::max);
        let most = FrameFormat::MAX_SIDE;
        let size = format!(
            "the picture is {width}x{height} at {}={prescale}",
            PRESCALE.name
        );
        require!(
            width.min(height) >= least,
            "{size}, and {}={kernel_scale} needs at least {least}x{least}",
            KERNEL_SCALE.name
        );
        require!(
            width.max(height) <= most,
            "{size}, and neither side may exceed {most}"
        );
        require!(
            method != Method::Bilinear || width <= WIDEST_BILINEAR,
            "{size}, and libvmaf's bilinear method stops at a width of {WIDEST_BILINEAR}"
        );
        Ok(Self {
            prescale: (scaled != source).then_some((method, scaled)),
            filter_widths,
        })
    }
}
