//! What a frame's samples mean as light.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

/// By rows.
type Matrix = [[f64; 3]; 3];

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
    /// The shares of red and of blue in luma.
    pub luma_weights: (f64, f64),
    pub full_range: bool,
    pub transfer: Transfer,
    pub primaries: Primaries,
}

/// A colorimetry as kernels apply it. Mirrors `Colour` in colour.glsl.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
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
    /// For samples of `depth` bits.
    pub fn colour(self, depth: u32) -> Colour {
        let step = f64::from(1 << (depth - 8));
        let peak = f64::from((1 << depth) - 1);
        let (black, luma_span, chroma_span) = if self.full_range {
            (0.0, peak, peak)
        } else {
            (16.0 * step, 219.0 * step, 224.0 * step)
        };
        let (red, blue) = self.luma_weights;
        let luma = [red, 1.0 - red - blue, blue];
        let difference = |primary: usize| {
            from_fn(|index| {
                (f64::from(index == primary) - luma[index]) * chroma_span
                    / (2.0 - 2.0 * luma[primary])
            })
        };
        let to_samples = [
            luma.map(|weight| weight * luma_span),
            difference(2),
            difference(0),
        ];
        let (exponent, offset, knee, slope) = match self.transfer {
            Transfer::Power(exponent) => (exponent, 0.0, 0.0, 0.0),
            Transfer::Srgb => (2.4, 0.055 / 1.055, 0.04045, 1.0 / 12.92),
        };
        let from_xyz = inverse(Primaries::BT709.to_xyz());
        let to_xyz = self.primaries.to_xyz();
        let to_bt709 =
            from_xyz.map(|row| from_fn(|column| dot(row, to_xyz.map(|other| other[column]))));
        let narrow = |row: [f64; 3]| row.map(|value| value as f32);
        Colour {
            origin: narrow([black, 128.0 * step, 128.0 * step]),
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

fn dot(one: [f64; 3], other: [f64; 3]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

fn inverse(matrix: Matrix) -> Matrix {
    let cofactor = |row: usize, column: usize| {
        let at = |down: usize, right: usize| matrix[(row + down) % 3][(column + right) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    };
    let determinant = dot(matrix[0], from_fn(|column| cofactor(0, column)));
    from_fn(|row| from_fn(|column| cofactor(column, row) / determinant))
}
