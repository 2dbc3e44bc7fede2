//! libvmaf's four ways to resize a plane, as taps along one axis, in its own mix of floats and doubles.

use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};

const CUBIC_SHARPNESS: f32 = -0.75;
const LANCZOS_LOBES: i32 = 4;

/// One source sample and its share. Back ends may hand it to their kernels as it is.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Tap {
    pub index: u32,
    pub weight: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Nearest,
    Bilinear,
    Bicubic,
    Lanczos,
}

impl Method {
    pub const ALL: [Self; 4] = [Self::Nearest, Self::Bilinear, Self::Bicubic, Self::Lanczos];
    pub const NAMES: [&str; 4] = ["nearest", "bilinear", "bicubic", "lanczos4"];

    pub fn tap_count(self) -> u32 {
        match self {
            Self::Nearest => 1,
            Self::Bilinear => 2,
            Self::Bicubic => 4,
            Self::Lanczos => 2 * LANCZOS_LOBES as u32 + 1,
        }
    }

    /// What makes up sample `position` when `source` samples become `scaled`.
    pub fn taps(self, position: u32, source: u32, scaled: u32) -> Vec<Tap> {
        let ratio = source as f32 / scaled as f32;
        let centre = ((f64::from(position) + 0.5) * f64::from(ratio) - 0.5) as f32;
        let whole = centre.floor() as i32;
        let fraction = centre - centre.floor();
        let tap = |offset: i32, kernel: fn(f32) -> f32| Tap {
            index: mirror(whole + offset, source),
            weight: kernel(offset as f32 - fraction),
        };
        match self {
            Self::Nearest => vec![Tap {
                index: (position as f32 * ratio) as u32,
                weight: 1.0,
            }],
            Self::Bilinear => {
                let [before, after] =
                    [whole, centre.ceil() as i32].map(|index| mirror(index, source));
                // Measured from the mirrored sample, so an enlarged plane's first row and column are extrapolated.
                let share = centre - before as f32;
                vec![
                    Tap {
                        index: before,
                        weight: 1.0 - share,
                    },
                    Tap {
                        index: after,
                        weight: share,
                    },
                ]
            }
            Self::Bicubic => (-1..=2).map(|offset| tap(offset, cubic)).collect(),
            Self::Lanczos => (-LANCZOS_LOBES..=LANCZOS_LOBES)
                .map(|offset| tap(offset, lanczos))
                .collect(),
        }
    }
}

pub fn scaled_size(source: [u32; 2], factor: f64) -> [u32; 2] {
    source.map(|side| (f64::from(side) * factor + 0.5) as u32)
}

/// Reflects once about the first and last samples.
pub fn mirror(index: i32, size: u32) -> u32 {
    index
        .unsigned_abs()
        .min(2 * (size - 1) - index.unsigned_abs())
}

/// Keys' kernel.
fn cubic(distance: f32) -> f32 {
    match distance.abs() {
        t @ ..1.0 => ((CUBIC_SHARPNESS + 2.0) * t - (CUBIC_SHARPNESS + 3.0)) * t * t + 1.0,
        t @ ..2.0 => (((t - 5.0) * t + 8.0) * t - 4.0) * CUBIC_SHARPNESS,
        _ => 0.0,
    }
}

fn lanczos(distance: f32) -> f32 {
    let x = f64::from(distance);
    let lobes = f64::from(LANCZOS_LOBES);
    match x.abs() {
        0.0 => 1.0,
        far if far >= lobes => 0.0,
        _ => (lobes * (PI * x).sin() * (PI * x / lobes).sin() / (PI * PI * x * x)) as f32,
    }
}
