//! XPSNR, as FFmpeg's filter computes it: PSNR in which a block's error counts less the busier the reference is there.

mod weights;

use super::frame_rate::FPS;
use super::sums::SumRange;
use super::{
    Average, Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, PlanBuilder, Sums,
    Unit, Values, decibels,
};
use crate::format::FrameFormat;
use crate::refusal::Checked;

const KEYS: [&str; 3] = ["xpsnr_y", "xpsnr_u", "xpsnr_v"];
const UHD_PIXELS: f64 = 3840.0 * 2160.0;
/// Above this, activity is measured on squares of four pixels.
const MAX_FINE_PIXELS: u64 = 2048 * 1152;
/// From this rate up, temporal activity is the change of the change.
const HIGH_RATE: f64 = 32.0;

/// A block's sums: each plane's squared error, and then these two.
pub const BLOCK_SUMS: usize = 5;
pub const SPATIAL: usize = 3;
pub const TEMPORAL: usize = 4;

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "xpsnr",
    range: "dB; 42 is about lossless to the eye",
    purpose: "PSNR that forgives error in busy places; quick, and good for tuning encoders",
    options: &[FPS],
    // Below 45 a side, a square's blocks would have no size.
    min_side: 48,
    model_inputs: &[],
    keys: &[KeySpec::new("xpsnr", Direction::Higher, Unit::Decibels).averaged(Average::RootError)],
    needs: |feature| {
        let rate = feature.known(&FPS);
        Needs {
            frame_rate: rate.is_none(),
            earlier_pairs: temporal_order(rate.unwrap_or(HIGH_RATE)),
            ..Needs::PLANES
        }
    },
    plan,
};

#[derive(Clone)]
pub struct Xpsnr {
    feature: Feature,
    format: FrameFormat,
    /// A block's side in luma, which is a multiple of 4.
    pub block: u32,
    /// The columns and rows of blocks.
    pub grid: [u32; 2],
    /// The side of the squares that activity is measured on. So many pixels at each edge have no spatial activity.
    pub cell: u32,
    /// How many earlier reference frames temporal activity reads. Those before the first are all zeros.
    pub order: u8,
    /// [`BLOCK_SUMS`] for each block, row by row.
    pub sums: SumRange,
}

fn temporal_order(rate: f64) -> u8 {
    if rate < HIGH_RATE { 1 } else { 2 }
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let format = builder.format;
    let block = 4 * (32.0 * (format.pixels() as f64 / UHD_PIXELS).sqrt()).round() as u32;
    let grid = format.size().map(|side| side.div_ceil(block));
    let order = temporal_order(features[0].number(&FPS));
    builder.keep_pairs(order.into());
    Ok(Metric::Xpsnr(Xpsnr {
        feature: features[0].clone(),
        format,
        block,
        grid,
        cell: if format.pixels() > MAX_FINE_PIXELS {
            2
        } else {
            1
        },
        order,
        sums: builder.sums((grid[0] * grid[1]) as usize * BLOCK_SUMS),
    }))
}

impl Finalize for Xpsnr {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let blocks = self.sums.of(sums.pair).as_chunks::<BLOCK_SUMS>().0;
        let weights = self.weights(blocks);
        let depth = self.format.depth;
        let size_ratio = self.format.pixels() as f64 / UHD_PIXELS;
        let typical_activity = (f64::from(16u32 << (2 * depth - 9)) / size_ratio.sqrt()).sqrt();
        let peak = f64::from((1u32 << depth) - 1);
        for (component, plane) in self.format.planes().enumerate() {
            let errors = blocks.iter().zip(&weights);
            let error: f64 = errors
                .map(|(sums, weight)| sums[component] as f64 * weight)
                .sum();
            let samples = f64::from(plane.width) * f64::from(plane.height);
            let ratio = samples * peak * peak / (error * typical_activity).round();
            values.put(&self.feature, KEYS[component], decibels(ratio));
        }
    }

    fn caveat(&self) -> Option<&'static str> {
        let (right, down) = self.format.chroma.subsampling(1);
        (self.format.width & right != 0 || self.format.height & down != 0).then_some(
            "xpsnr leaves out an odd picture's last column or row of chroma, so xpsnr_u and xpsnr_v differ a little from FFmpeg's",
        )
    }
}
