//! The enhancement gain limit of VIF and ADM, which kernels hold in integers. Mirrors glsl/gain_limit.glsl.

use bytemuck::{Pod, Zeroable};

/// The limit is at least 1.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(super) struct GainLimit {
    mantissa: u64,
    exponent: i32,
    whole: u32,
    largest_magnitude: u32,
    largest_variance: u32,
    approximate: f32,
    padding: u32,
}

impl GainLimit {
    pub fn new(limit: f64) -> Self {
        const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
        const EXPONENT_BIAS: i32 = f64::MAX_EXP - 1;
        let whole = if limit.fract() == 0.0 {
            limit as u32
        } else {
            0
        };
        Self {
            mantissa: limit.to_bits() & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS,
            exponent: (limit.to_bits() >> FRACTION_BITS) as i32
                - EXPONENT_BIAS
                - FRACTION_BITS as i32,
            whole,
            largest_magnitude: (1u32 << 31).div_ceil(whole.max(1)),
            largest_variance: (1u32 << 31).div_ceil((whole * whole).max(1)),
            padding: 0,
            approximate: limit as f32,
        }
    }

    /// Such a limit needs the kernels' slow, emulated doubles wherever it applies.
    pub fn is_fractional(&self) -> bool {
        self.whole == 0
    }
}
