//! Contrast sensitivity, masking, and the cubes that ADM pools.

use vmafcompare_core::metrics::adm::geometry::Geometry;

use super::wavelet::mirror;
use super::{BANDS, Detail};

/// The restored and the added detail. Each is masked by the other.
pub(super) const PARTS: usize = 2;
/// Masking reads this many rows and columns around a position.
pub(super) const WINDOW: usize = 3;

/// Scale 0's weights have 21 fractional bits, and the diagonal's 23. These bring the products to a mask's 12.
const FINE_MASK_SHIFTS: [u32; BANDS] = [15, 15, 17];
const FINE_MASK_ROUNDING: [i32; BANDS] = [16384, 16384, 65535];
/// These bring a sum of masks, with 17 fractional bits, back to those products.
pub(super) const FINE_THRESHOLD_SHIFTS: [u32; BANDS] = [10, 10, 12];
pub(super) const FINE_SHARE_SHIFT: u32 = 12;
pub(super) const COARSE_WEIGHT_SHIFT: u32 = 28;
/// This is meant as half of 2^32, but libvmaf keeps it in an `int32_t`.
pub(super) const COARSE_SHARE_ROUNDING: i64 = i32::MIN as i64;

/// A neighbour masks with 1/30 of its weighted magnitude, and the position itself with 1/15.
#[derive(Clone, Copy)]
pub(super) struct Shares {
    pub neighbour: i32,
    pub centre: i32,
}

/// With 17 fractional bits.
pub(super) const FINE_SHARES: Shares = Shares {
    neighbour: 4369,
    centre: 8738,
};
/// With 32 fractional bits.
pub(super) const COARSE_SHARES: Shares = Shares {
    neighbour: 143_165_577,
    centre: 286_331_153,
};

/// The rows or columns, of `size`, that mask a position.
pub(super) fn around(position: usize, size: usize) -> [usize; WINDOW] {
    [-1, 0, 1].map(|offset| mirror(position as isize + offset, size))
}

/// Half of the step that is left after a shift.
#[inline(always)]
pub(super) fn half(shift: u32) -> i64 {
    1 << shift >> 1
}

#[inline(always)]
pub(super) fn round_shift(value: i64, shift: u32) -> i64 {
    (value + half(shift)) >> shift
}

/// One part of the detail at one position, weighted by the eye's sensitivity.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Weighted {
    pub magnitudes: Detail,
    /// What it adds to the other part's threshold at each position around it.
    pub neighbour_mask: i32,
    /// What it adds to the other part's threshold at its own position.
    pub centre_mask: i32,
}

impl Weighted {
    #[inline]
    pub fn fine(detail: Detail, weights: [u32; BANDS]) -> Self {
        let weighted: Detail = std::array::from_fn(|band| detail[band] * weights[band] as i32);
        // The masks wrap at 16 bits, which full-range noise can reach.
        let masking: Detail = std::array::from_fn(|band| {
            let rounded = (weighted[band] + FINE_MASK_ROUNDING[band]) >> FINE_MASK_SHIFTS[band];
            i32::from(rounded as i16).abs()
        });
        let mask = |share: i32| {
            let of_band = |value: i32| round_shift((share * value).into(), FINE_SHARE_SHIFT) as i16;
            masking.into_iter().map(of_band).map(i32::from).sum()
        };
        Self {
            magnitudes: weighted.map(i32::abs),
            neighbour_mask: mask(FINE_SHARES.neighbour),
            centre_mask: mask(FINE_SHARES.centre),
        }
    }

    #[inline]
    pub fn coarse(detail: Detail, weights: [u32; BANDS]) -> Self {
        let magnitudes: Detail = std::array::from_fn(|band| {
            let weighted = i64::from(detail[band]) * i64::from(weights[band]);
            (round_shift(weighted, COARSE_WEIGHT_SHIFT) as i32).wrapping_abs()
        });
        let mask = |share: i32| {
            let of_band = |value: i32| i64::from(share) * i64::from(value) + COARSE_SHARE_ROUNDING;
            let masks = magnitudes.map(|value| (of_band(value) >> i32::BITS) as i32);
            masks.into_iter().sum()
        };
        Self {
            magnitudes,
            neighbour_mask: mask(COARSE_SHARES.neighbour),
            centre_mask: mask(COARSE_SHARES.centre),
        }
    }
}

/// How a magnitude's square and cube are rounded, so that sums of cubes fit 64 bits.
#[derive(Clone, Copy)]
pub(super) struct Cubing {
    pub square_rounding: i64,
    pub square_shift: u32,
    pub cube_shift: u32,
}

impl Cubing {
    pub fn of_energy(geometry: &Geometry) -> Self {
        let square_shift = [0, 31, 30, 31][geometry.scale];
        Self {
            // libvmaf adds a whole step here, and not half of one.
            square_rounding: 2 * half(square_shift),
            square_shift,
            cube_shift: geometry.energy_cube_shift(),
        }
    }

    pub fn of_masked(geometry: &Geometry) -> [Self; BANDS] {
        let square_shifts = match geometry.scale {
            0 => [29, 29, 30],
            _ => [30; BANDS],
        };
        std::array::from_fn(|band| Self {
            square_rounding: half(square_shifts[band]),
            square_shift: square_shifts[band],
            cube_shift: geometry.cube_shifts()[band],
        })
    }

    #[inline]
    pub fn cube(self, magnitude: i32) -> i64 {
        let magnitude = i64::from(magnitude);
        let square = ((magnitude * magnitude + self.square_rounding) >> self.square_shift) as i32;
        round_shift(i64::from(square) * magnitude, self.cube_shift)
    }
}
