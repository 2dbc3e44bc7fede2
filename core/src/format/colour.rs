//! What a frame's samples mean as light.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::display::{ColourMatrix, ColourRange};
use super::encoding::Encoding;
use super::matrix::{Matrix, dot, inverse, product};

/// A display's response to a signal from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub enum Transfer {
    Power(f32),
    Srgb,
}

/// The CIE x and y of red, green and blue. White is D65.
#[derive(Clone, Copy, Debug)]
pub struct Primaries(pub [[f64; 2]; 3]);

#[derive(Clone, Copy, Debug)]
pub struct Colorimetry {
    pub encoding: Encoding,
    pub transfer: Transfer,
    pub primaries: Primaries,
}

/// A colorimetry as kernels apply it. Mirrors `Colour` in colour.glsl.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Colour {
    /// The samples of black.
    pub origin: [f32; 3],
    pub to_signal: [[f32; 3]; 3],
    /// Light is `slope` times the signal up to `knee`, then a power of the signal, moved towards 1 by `offset`.
    pub exponent: f32,
    pub offset: f32,
    pub knee: f32,
    pub slope: f32,
    pub to_bt709: [[f32; 3]; 3],
}

impl Colorimetry {
    /// What untagged high-definition video has.
    pub const BT709: Self = Self {
        encoding: Encoding {
            matrix: Some(ColourMatrix::Bt709),
            range: ColourRange::Limited,
        },
        transfer: Transfer::Power(2.4),
        primaries: Primaries::BT709,
    };

    /// For samples of `depth` bits.
    pub fn colour(self, depth: u32) -> Colour {
        let (black, to_samples) = self.encoding.to_samples(depth);
        let (exponent, offset, knee, slope) = match self.transfer {
            Transfer::Power(exponent) => (exponent, 0.0, 0.0, 0.0),
            Transfer::Srgb => (2.4, 0.055 / 1.055, 0.04045, 1.0 / 12.92),
        };
        let to_bt709 = product(inverse(Primaries::BT709.to_xyz()), self.primaries.to_xyz());
        let narrow = |row: [f64; 3]| row.map(|value| value as f32);
        Colour {
            origin: narrow(black),
            to_signal: inverse(to_samples).map(narrow),
            exponent,
            offset,
            knee,
            slope,
            to_bt709: to_bt709.map(narrow),
        }
    }
}

impl Colour {
    /// For the same samples, shifted left by `bits`.
    pub fn deepened(self, bits: u32) -> Self {
        let factor = (1 << bits) as f32;
        Self {
            origin: self.origin.map(|sample| sample * factor),
            to_signal: self.to_signal.map(|row| row.map(|weight| weight / factor)),
            ..self
        }
    }
}

impl Primaries {
    pub const BT709: Self = Self([[0.64, 0.33], [0.30, 0.60], [0.15, 0.06]]);
    const D65: [f64; 2] = [0.3127, 0.3290];

    fn to_xyz(self) -> Matrix {
        let xyz = |[x, y]: [f64; 2]| [x / y, 1.0, (1.0 - x - y) / y];
        let unscaled: Matrix = from_fn(|row| self.0.map(|primary| xyz(primary)[row]));
        let luminances = inverse(unscaled).map(|row| dot(row, xyz(Self::D65)));
        unscaled.map(|row| from_fn(|primary| row[primary] * luminances[primary]))
    }
}
