//! How red, green and blue become samples, and the way from one such encoding to another.

use std::array::from_fn;
use std::fmt;

use super::display::{ColourMatrix, ColourRange};
use super::matrix::{IDENTITY, Matrix, dot, inverse, product};

/// What a format's components are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColourModel {
    Grey,
    Yuv,
    /// Green, blue and red take the places of Y, Cb and Cr.
    Rgb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    /// It is RGB or ICtCp, or has luma weights. Without one, luma and chroma are left unmixed.
    pub matrix: Option<ColourMatrix>,
    pub range: ColourRange,
}

/// A change of range or matrix, or from RGB. Both ends have a matrix, or neither has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recolouring {
    pub from: Encoding,
    pub to: Encoding,
}

impl Encoding {
    pub const RGB: Self = Self {
        matrix: Some(ColourMatrix::Rgb),
        range: ColourRange::Full,
    };

    /// Each component's sample for 0, and what 1 adds to that.
    pub(super) fn levels(self, depth: u32) -> ([f64; 3], [f64; 3]) {
        let step = f64::from(1 << (depth - 8));
        let peak = f64::from((1 << depth) - 1);
        let neutral = 128.0 * step;
        match (self.matrix, self.range) {
            (Some(ColourMatrix::Rgb), _) => ([0.0; 3], [peak; 3]),
            (_, ColourRange::Full) => ([0.0, neutral, neutral], [peak; 3]),
            (_, ColourRange::Limited) => (
                [16.0 * step, neutral, neutral],
                [219.0, 224.0, 224.0].map(|span| span * step),
            ),
        }
    }

    /// From red, green and blue to the components. ICtCp's depends on the transfer, and is left to the caller.
    pub(super) fn to_components(self) -> Matrix {
        let matrix = self.matrix.unwrap_or(ColourMatrix::Bt601);
        let Some((red, blue)) = matrix.luma_weights() else {
            let green_blue_red = [IDENTITY[1], IDENTITY[2], IDENTITY[0]];
            return if matrix == ColourMatrix::Ictcp {
                IDENTITY
            } else {
                green_blue_red
            };
        };
        let luma = [red, 1.0 - red - blue, blue];
        let difference = |primary: usize| {
            from_fn(|index| {
                (f64::from(index == primary) - luma[index]) / (2.0 - 2.0 * luma[primary])
            })
        };
        [luma, difference(2), difference(0)]
    }

    /// The samples of black, and what red, green and blue from 0 to 1 add to those.
    pub(super) fn to_samples(self, depth: u32) -> ([f64; 3], Matrix) {
        let (black, spans) = self.levels(depth);
        let rows = self.to_components();
        (
            black,
            from_fn(|row| rows[row].map(|weight| weight * spans[row])),
        )
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let range = match self.range {
            ColourRange::Full => "full",
            ColourRange::Limited => "limited",
        };
        match self.matrix {
            Some(ColourMatrix::Rgb) => out.write_str("RGB"),
            Some(matrix) => write!(out, "{range}-range {}", matrix.name()),
            None => write!(out, "{range} range"),
        }
    }
}

impl Recolouring {
    /// For each new component, the weights of the old ones and a constant. A picture with fewer than three
    /// `components` counts as grey.
    pub(super) fn mix(self, depths: [u32; 2], components: usize) -> [([f64; 3], f64); 3] {
        /// Smaller weights are what rounding has left of zeros.
        const NEGLIGIBLE: f64 = 1e-9;
        let (old_black, mut from) = self.from.to_samples(depths[0]);
        if self.from == Encoding::RGB {
            // FFmpeg, which most encodes went through, takes deeper RGB for 8 bits with further ones below.
            let (_, eight_bits) = self.from.to_samples(8);
            from = eight_bits.map(|row| row.map(|white| white * f64::from(1 << (depths[0] - 8))));
        }
        let (new_black, to) = self.to.to_samples(depths[1]);
        let rows = product(to, inverse(from));
        from_fn(|new| {
            let weights = from_fn(|old| {
                let counts = old < components && rows[new][old].abs() > NEGLIGIBLE;
                if counts { rows[new][old] } else { 0.0 }
            });
            (weights, new_black[new] - dot(weights, old_black))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn yuv(matrix: ColourMatrix, range: ColourRange) -> Encoding {
        Encoding {
            matrix: Some(matrix),
            range,
        }
    }

    /// The samples are those of the standards' colour bars.
    #[test]
    fn red_has_its_known_samples_by_every_way() {
        let known = [
            (Encoding::RGB, 8, [0.0, 0.0, 255.0]),
            (
                yuv(ColourMatrix::Bt601, ColourRange::Limited),
                8,
                [81.0, 90.0, 240.0],
            ),
            (
                yuv(ColourMatrix::Bt709, ColourRange::Limited),
                8,
                [63.0, 102.0, 240.0],
            ),
            (
                yuv(ColourMatrix::Bt709, ColourRange::Limited),
                10,
                [250.0, 409.0, 960.0],
            ),
            (
                yuv(ColourMatrix::Bt2020, ColourRange::Limited),
                10,
                [294.0, 387.0, 960.0],
            ),
            (
                yuv(ColourMatrix::Bt601, ColourRange::Full),
                8,
                [76.0, 85.0, 255.5],
            ),
        ];
        for (from, from_depth, old) in known {
            for (to, to_depth, new) in known.into_iter().filter(|of| of.1 <= from_depth) {
                let mix = Recolouring { from, to }.mix([from_depth, to_depth], 3);
                for ((weights, constant), expected) in mix.into_iter().zip(new) {
                    let found = dot(weights, old) + constant;
                    assert!((found - expected).abs() < 1.0, "{from} to {to}: {found}");
                }
            }
        }
    }
}
