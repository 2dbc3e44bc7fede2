//! The size of ADM's bands at each scale, the part that is scored, and the shifts that keep sums in range.

use std::ops::Range;

use crate::format::FrameFormat;

pub const SCALES: usize = 4;
/// The share of each side that is left out at both of its ends.
const BORDER_SHARE: f64 = 0.1;

/// One direction of a scale's bands.
#[derive(Clone)]
pub struct Axis {
    pub size: u32,
    pub border: u32,
    /// What must be transformed: the scored part, and what coarser scales read.
    pub needed: Range<u32>,
}

impl Axis {
    fn at_each_scale(picture_size: u32) -> [Self; SCALES] {
        let mut axes: [Self; SCALES] = std::array::from_fn(|scale| {
            let size = picture_size.div_ceil(2 << scale);
            let border = (f64::from(size) * BORDER_SHARE - 0.5) as u32;
            Self {
                size,
                border,
                needed: border..size - border,
            }
        });
        for scale in (0..SCALES - 1).rev() {
            // Masking looks one position further, and position j reads 2j - 1 to 2j + 2.
            let Range { start, end } = axes[scale + 1].needed;
            let axis = &mut axes[scale];
            axis.needed = axis.needed.start.min((2 * start).saturating_sub(3))
                ..axis.needed.end.max(2 * end + 3).min(axis.size);
        }
        axes
    }

    pub fn scored(&self) -> u32 {
        self.size - 2 * self.border
    }
}

#[derive(Clone)]
pub struct Geometry {
    pub scale: usize,
    pub x: Axis,
    pub y: Axis,
}

fn log2_ceiling(value: u32) -> u32 {
    value.next_power_of_two().ilog2()
}

impl Geometry {
    pub(in crate::metrics) fn at_each_scale(format: FrameFormat) -> [Self; SCALES] {
        let x = Axis::at_each_scale(format.width);
        let y = Axis::at_each_scale(format.height);
        std::array::from_fn(|scale| Self {
            scale,
            x: x[scale].clone(),
            y: y[scale].clone(),
        })
    }

    pub fn scored_area(&self) -> u32 {
        self.x.scored() * self.y.scored()
    }

    /// Bits dropped from each masked cube, by band.
    pub fn cube_shifts(&self) -> [u32; 3] {
        let headroom = if self.scale == 0 { [4, 4, 3] } else { [0; 3] };
        headroom.map(|bits| log2_ceiling(self.x.size) - bits)
    }

    /// Bits dropped from each row of masked cubes.
    pub fn row_shift(&self) -> u32 {
        log2_ceiling(self.y.size)
    }

    /// Bits dropped from each cube of the reference's detail.
    pub fn energy_cube_shift(&self) -> u32 {
        if self.scale == 0 {
            0
        } else {
            log2_ceiling(self.x.scored())
        }
    }

    /// Bits dropped from each row of those.
    pub fn energy_row_shift(&self) -> u32 {
        /// At scale 0, 2^20 cubes fit a sum unshifted.
        const FINE_HEADROOM: u32 = 20;
        match self.scale {
            0 => log2_ceiling(self.scored_area()).saturating_sub(FINE_HEADROOM),
            _ => log2_ceiling(self.y.scored()),
        }
    }

    /// The value of 1 in a sum of masked cubes.
    pub fn masked_unit(&self, band: usize) -> f64 {
        const FRACTION_BITS: [[i32; 3]; SCALES] = [[52, 52, 57], [45; 3], [39; 3], [36; 3]];
        2f64.powi(
            (self.cube_shifts()[band] + self.row_shift()) as i32 - FRACTION_BITS[self.scale][band],
        )
    }

    /// The value of 1 in a sum of the reference's cubes.
    pub fn energy_unit(&self) -> f64 {
        const FRACTION_BITS: [i32; SCALES] = [18, 32, 27, 23];
        2f64.powi(
            (self.energy_cube_shift() + self.energy_row_shift()) as i32 - FRACTION_BITS[self.scale],
        )
    }
}
