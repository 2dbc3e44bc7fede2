//! The steps of one conversion, for a back end to take.
//!
//! Each plane is brought to floats at the smaller of the two sizes. Those are mixed to ICtCp, and each is then
//! brought to its plane of the target.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::resize::{Kernel, LevelChange, Resize};
use super::{HdrSource, PQ_LMS_TO_ICTCP, RGB_TO_LMS, from_lms};
use crate::format::matrix::{IDENTITY, inverse, narrow};
use crate::format::{
    Axis, Chroma, ColourMatrix, ColourPrimaries, ColourRange, Conversion, Encoding, FrameFormat,
    Grid, Primaries, Siting, hlg, pq,
};

/// libvmaf takes all chroma to lie here, whatever a stream states.
const SITING: Siting = Siting {
    left: true,
    top: false,
};
const TARGET: Encoding = Encoding {
    matrix: Some(ColourMatrix::Ictcp),
    range: ColourRange::Limited,
};
/// Light counts in this many cd/m².
const UNIT: f64 = 100.0;

/// The matrices around the two tables, in the order that they are applied. Mirrors `Mixing` in mix.comp.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Mixing {
    pub to_signal: [[f32; 3]; 3],
    pub to_bt2020: [[f32; 3]; 3],
    pub to_cones: [[f32; 3]; 3],
    pub to_ictcp: [[f32; 3]; 3],
}

pub struct Recipe {
    /// The width and height of the floats' first plane.
    pub size: [u32; 2],
    pub to_floats: [Resize; 3],
    pub mixing: Mixing,
    /// The light of signals from −0.5 to 1.5, in [`Self::SIGNAL_STEPS`] steps for each 1.
    pub light: Vec<f32>,
    /// The PQ signal of each light that a 16-bit float holds, by that float's bits.
    pub signal: Vec<f32>,
    pub to_samples: [Resize; 3],
    /// A source that has the target's colours already is only scaled, and its floats are 4:2:0.
    pub is_mixed: bool,
}

impl Recipe {
    pub const SIGNAL_STEPS: u32 = 1 << 15;
    /// The bits of the greatest finite 16-bit float.
    pub const LAST_HALF: u32 = 0x7bff;

    /// The conversion must have been [checked](Conversion::check).
    pub fn new(conversion: Conversion, source: HdrSource) -> Self {
        let sited = |format| Grid {
            format,
            siting: SITING,
        };
        let from = sited(conversion.used().format);
        let to = sited(conversion.target.format);
        let size = [
            from.format.width.min(to.format.width),
            from.format.height.min(to.format.height),
        ];
        let is_mixed = !source.is_ictcp() || source.is_hlg;
        let between = sited(FrameFormat {
            width: size[0],
            height: size[1],
            chroma: if is_mixed {
                Chroma::Yuv444
            } else {
                Chroma::Yuv420
            },
            ..to.format
        });
        let shrinks = to.format.pixels() < from.format.pixels();
        let luma_kernel = if shrinks {
            Kernel::Lanczos
        } else {
            Kernel::CatmullRom
        };
        let kernel = |is_luma: bool| {
            if is_luma {
                luma_kernel
            } else {
                Kernel::Bilinear
            }
        };
        let samples = |axes: [Axis; 2]| axes[0].samples() * axes[1].samples();
        // zimg filters in the type of whichever end has more samples, but never in bytes.
        let to_floats = from_fn(|component| {
            let (old, new) = (from.axes(component), between.axes(component));
            let depth = from.format.depth;
            let is_whole = depth > u8::BITS && samples(old) >= samples(new);
            let (black, spans) = source.encoding.levels(depth);
            let levels = LevelChange {
                scale: spans[component].recip() as f32,
                offset: (-black[component] / spans[component]) as f32,
            };
            let kernel = kernel(component == 0 || source.is_rgb());
            let mut resize = Resize::new(
                kernel,
                old,
                new,
                is_whole.then_some((1 << depth) - 1),
                levels,
            );
            resize.columns = resize
                .columns
                .moved(conversion.window.x >> old[0].subsampling);
            resize.rows = resize.rows.moved(conversion.window.y >> old[1].subsampling);
            resize
        });
        let to_samples = from_fn(|component| {
            let (old, new) = (between.axes(component), to.axes(component));
            let (black, spans) = TARGET.levels(to.format.depth);
            let levels = LevelChange {
                scale: spans[component] as f32,
                offset: black[component] as f32,
            };
            let peak = (samples(old) < samples(new)).then_some(u16::MAX.into());
            Resize::new(kernel(component == 0), old, new, peak, levels)
        });
        Self {
            size,
            to_floats,
            mixing: Mixing::of(source),
            light: light_table(source.is_hlg),
            signal: signal_table(),
            to_samples,
            is_mixed,
        }
    }
}

impl Mixing {
    fn of(source: HdrSource) -> Self {
        let (to_components, to_cones) = if source.is_ictcp() {
            (from_lms(source.is_hlg), IDENTITY)
        } else {
            (source.encoding.to_components(), RGB_TO_LMS)
        };
        let to_bt2020 = match source.primaries.chromaticities() {
            Some(own) if source.primaries != ColourPrimaries::Bt2020 && !source.is_ictcp() => {
                own.to(Primaries::BT2020)
            }
            _ => IDENTITY,
        };
        Self {
            to_signal: narrow(inverse(to_components)),
            to_bt2020: narrow(to_bt2020),
            to_cones: narrow(to_cones),
            to_ictcp: narrow(PQ_LMS_TO_ICTCP),
        }
    }
}

fn light_table(is_hlg: bool) -> Vec<f32> {
    let light = |step: u32| {
        let signal = step as f32 / Recipe::SIGNAL_STEPS as f32 - 0.5;
        if is_hlg {
            // With approximate gamma, zimg applies the system gamma to each of the three, and not to luminance.
            hlg::to_scene(signal).powf(hlg::GAMMA as f32) * (hlg::PEAK / UNIT) as f32
        } else {
            pq::to_light(signal) * (pq::PEAK / UNIT) as f32
        }
    };
    (0..=2 * Recipe::SIGNAL_STEPS).map(light).collect()
}

fn signal_table() -> Vec<f32> {
    /// A 16-bit float's bits, moved to where a float has them, spell a number that is so many times smaller.
    const EXPONENT_GAP: f32 = (1u128 << 112) as f32;
    let signal = |bits: u32| {
        pq::to_signal(f32::from_bits(bits << 13) * EXPONENT_GAP * (UNIT / pq::PEAK) as f32)
    };
    (0..=Recipe::LAST_HALF).map(signal).collect()
}
