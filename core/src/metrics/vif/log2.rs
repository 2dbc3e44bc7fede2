//! libvmaf's table of 32,768 logarithms.

pub const INPUTS: u32 = 1 << 15;
/// A logarithm of 1 in the table and in the sums.
pub const LOG2_ONE: f64 = 2048.0;

/// The fractional part of log2(1 + mantissa / 2^15), rounded as libvmaf rounds it.
pub fn logarithm(mantissa: u32) -> u32 {
    let fixed = |value: u32| ((value as f32).log2() * LOG2_ONE as f32).round() as u32;
    fixed(INPUTS + mantissa) - fixed(INPUTS)
}
