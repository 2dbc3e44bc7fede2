//! What a frame's samples mean as light.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::display::{ColourMatrix, ColourRange};
use super::encoding::Encoding;
use super::ictcp;
use super::matrix::{Matrix, dot, inverse, narrow, product};

/// A display's response to a signal from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub enum Transfer {
    Power(f32),
    Srgb,
    Pq,
    Hlg,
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
    /// [`Self::PQ`] or [`Self::HLG`] if that takes the place of the power.
    pub curve: u32,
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
        let (black, mut to_samples) = self.encoding.to_samples(depth);
        let mut to_bt709 = self.primaries.to(Primaries::BT709);
        if self.encoding.matrix == Some(ColourMatrix::Ictcp) {
            // The signals are the cones', and not red, green and blue.
            to_samples = product(
                to_samples,
                ictcp::from_lms(matches!(self.transfer, Transfer::Hlg)),
            );
            to_bt709 = product(to_bt709, inverse(ictcp::RGB_TO_LMS));
        }
        let (exponent, offset, knee, slope) = match self.transfer {
            Transfer::Power(exponent) => (exponent, 0.0, 0.0, 0.0),
            // The HDR curves have no use for these.
            Transfer::Srgb | Transfer::Pq | Transfer::Hlg => {
                (2.4, 0.055 / 1.055, 0.04045, 1.0 / 12.92)
            }
        };
        Colour {
            origin: black.map(|sample| sample as f32),
            to_signal: narrow(inverse(to_samples)),
            exponent,
            offset,
            knee,
            slope,
            to_bt709: narrow(to_bt709),
            curve: match self.transfer {
                Transfer::Pq => Colour::PQ,
                Transfer::Hlg => Colour::HLG,
                Transfer::Power(_) | Transfer::Srgb => 0,
            },
        }
    }
}

impl Colour {
    pub const PQ: u32 = 1;
    pub const HLG: u32 = 2;
    /// SDR's white in cd/m², for the metrics that need light in those, by ITU-R BT.2124.
    pub const SDR_WHITE: f32 = 100.0;
    /// The luminance of BT.709's red, green and blue.
    pub const LUMINANCE: [f32; 3] = [0.212639, 0.7151687, 0.07219232];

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
    pub const BT2020: Self = Self([[0.708, 0.292], [0.17, 0.797], [0.131, 0.046]]);
    const D65: [f64; 2] = [0.3127, 0.3290];

    /// From linear RGB with these primaries to that with others.
    pub(crate) fn to(self, others: Self) -> Matrix {
        product(inverse(others.to_xyz()), self.to_xyz())
    }

    pub(crate) fn to_xyz(self) -> Matrix {
        let xyz = |[x, y]: [f64; 2]| [x / y, 1.0, (1.0 - x - y) / y];
        let unscaled: Matrix = from_fn(|row| self.0.map(|primary| xyz(primary)[row]));
        let luminances = inverse(unscaled).map(|row| dot(row, xyz(Self::D65)));
        unscaled.map(|row| from_fn(|primary| row[primary] * luminances[primary]))
    }
}
