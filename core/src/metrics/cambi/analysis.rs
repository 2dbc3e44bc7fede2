//! What the options mean for one side of a pair, and what libvmaf cannot measure.

use std::ops::RangeInclusive;

use super::visibility::{self, Step};
use super::{
    CAMBI_TOP_K, ENCODE_DEPTH, ENCODE_HEIGHT, ENCODE_WIDTH, FULL_REFERENCE, Feature, OptionSpec,
    SCALES, SOURCE_HEIGHT, SOURCE_WIDTH, SPEED_UP, TOP_K, WINDOW_SIZE, either,
};
use crate::Side;
use crate::format::FrameFormat;
use crate::refusal::{Checked, refuse, require};

const MAX_WINDOW: u32 = 65;
pub(super) const MIN_LONGER_SIDE: u32 = 216;
/// `window_size` is the window at this width plus height.
const WINDOW_REFERENCE_SIDES: u32 = 3840 + 2160;
/// Pictures are brought to this depth, and their samples are then called levels.
pub const LEVEL_BITS: u32 = 10;

/// A width and a height.
pub type Size = [u32; 2];

/// Everything that decides one picture's index.
#[derive(Clone, PartialEq)]
pub struct Analysis {
    pub side: Side,
    /// The picture is resampled to this first.
    pub size: Size,
    pub smooths_dither: bool,
    /// The first scale is at half of `size`.
    pub starts_halved: bool,
    /// The odd side of the square in which levels are counted, at every scale.
    pub window: u32,
    pub steps: Vec<Step>,
    pub pooled_share: f64,
}

impl Analysis {
    pub(super) fn new(feature: &Feature, format: FrameFormat, side: Side) -> Checked<Self> {
        let picture = [format.width, format.height];
        // An encode that was scaled down to the picture is measured as it is now.
        let encode = given_size(feature, [&ENCODE_WIDTH, &ENCODE_HEIGHT])?
            .filter(|&[width, height]| width <= format.width && height <= format.height)
            .unwrap_or(picture);
        let source = given_size(feature, [&SOURCE_WIDTH, &SOURCE_HEIGHT])?;
        if let Some(source) = source {
            require!(
                feature.flag(&FULL_REFERENCE),
                "src_width and src_height have no effect without full_ref=true"
            );
            check_source(source, encode, format)?;
        }
        let size = if side == Side::Distorted {
            encode
        } else {
            source.unwrap_or(picture)
        };
        let starts_halved = is_sped_up(feature, encode)?;
        let window =
            feature.number(&WINDOW_SIZE) as u32 * (size[0] + size[1]) / WINDOW_REFERENCE_SIDES;
        let encode_depth = Some(feature.number(&ENCODE_DEPTH) as u32).filter(|&depth| depth != 0);
        let analysis = Self {
            side,
            size,
            smooths_dither: encode_depth.unwrap_or(format.depth) < LEVEL_BITS,
            starts_halved,
            window: if starts_halved {
                window.div_ceil(2)
            } else {
                window
            } | 1,
            steps: visibility::steps(feature)?,
            pooled_share: either(feature, &TOP_K, &CAMBI_TOP_K),
        };
        analysis.check_size()?;
        Ok(analysis)
    }

    pub fn radius(&self) -> u32 {
        self.window / 2
    }

    pub fn scale_size(&self, scale: usize) -> Size {
        self.size
            .map(|side| side.div_ceil(1 << (scale + usize::from(self.starts_halved))))
    }

    /// No step is visible outside these levels.
    pub fn visible_levels(&self) -> RangeInclusive<i32> {
        let darkest = self.steps.iter().map(|step| step.darkest);
        let brightest = self.steps.iter().map(|step| step.brightest);
        darkest.fold(i32::MAX, i32::min)..=brightest.fold(0, i32::max)
    }

    /// Out of the 49 pixels around one, more than this many must be flat for it to count.
    pub fn flat_threshold(&self) -> u32 {
        const BLOCK_SIDE: u32 = 64;
        let blocks = (self.size[0] / BLOCK_SIDE) * (self.size[1] / BLOCK_SIDE);
        // Half of them at 2160p, and one and a half fewer for each halving of the area.
        (15 + 3 * blocks.next_power_of_two().ilog2()) / 2
    }

    fn check_size(&self) -> Checked<()> {
        let Self {
            size: [width, height],
            window,
            ..
        } = *self;
        require!(
            width.max(height) >= MIN_LONGER_SIDE,
            "{width}x{height} is too small: the width or the height must be at least {MIN_LONGER_SIDE}"
        );
        require!(
            window <= MAX_WINDOW,
            "the window is {window} pixels at {width}x{height}, and the limit is {MAX_WINDOW}: \
             lower window_size or set cambi_high_res_speedup"
        );
        // libvmaf would count pixels outside the scale.
        require!(
            self.scale_size(SCALES - 1)
                .iter()
                .all(|&side| side >= self.radius()),
            "{width}x{height} is too narrow: half of the {window}-pixel window must fit its coarsest scale; \
             lower window_size"
        );
        Ok(())
    }
}

fn given_size(feature: &Feature, options: [&OptionSpec; 2]) -> Checked<Option<Size>> {
    match options.map(|option| feature.number(option) as u32) {
        [0, 0] => Ok(None),
        [0, _] | [_, 0] => refuse!(
            "give both {} and {}, or neither",
            options[0].name,
            options[1].name
        ),
        size => Ok(Some(size)),
    }
}

fn check_source([width, height]: Size, encode: Size, format: FrameFormat) -> Checked<()> {
    let [encode_width, encode_height] = encode;
    require!(
        !(width > encode_width && height < encode_height
            || width < encode_width && height > encode_height),
        "src_width and src_height give {width}x{height}, which is larger than the encode's \
         {encode_width}x{encode_height} one way and smaller the other"
    );
    // libvmaf copies such a picture whole into a buffer with longer rows, which shears it.
    require!(
        !(format.depth == LEVEL_BITS
            && encode == [format.width, format.height]
            && width > format.width),
        "src_width may not exceed the width of a 10-bit picture, {}: libvmaf's result is undefined",
        format.width
    );
    Ok(())
}

fn is_sped_up(feature: &Feature, [width, height]: Size) -> Checked<bool> {
    match feature.number(&SPEED_UP) as u32 {
        0 => Ok(false),
        lines @ (1080 | 1440 | 2160) => Ok(width * height >= lines * 16 / 9 * lines),
        other => refuse!("{} is 0, 1080, 1440 or 2160, not {other}", SPEED_UP.name),
    }
}

/// For each of `count` positions, the nearest of the picture's `available` ones.
pub(super) fn nearest_positions(available: u32, count: u32) -> Checked<Vec<u32>> {
    let spacing = available as f32 / count as f32;
    // libvmaf steps in floats, and their drift decides some of the positions.
    let centres = std::iter::successors(Some(spacing / 2.0 - 0.5), |centre| Some(centre + spacing));
    let positions: Vec<_> = centres
        .take(count as usize)
        .map(|centre| (f64::from(centre) + 0.5) as u32)
        .collect();
    require!(
        positions.iter().all(|&position| position < available),
        "libvmaf reads outside the picture when it resamples a side of {available} to {count}"
    );
    Ok(positions)
}
