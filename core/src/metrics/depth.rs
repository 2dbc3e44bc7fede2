//! What follows from the number of bits in a sample.

/// The largest sample.
pub fn peak(depth: u32) -> f64 {
    f64::from((1u32 << depth) - 1)
}

/// The sample value of one 8-bit step.
pub fn step(depth: u32) -> f64 {
    f64::from(1u32 << (depth - u8::BITS))
}

/// The most decibels that libvmaf reports as a ratio to the peak.
pub fn psnr_ceiling(depth: u32) -> f64 {
    f64::from(6 * depth + 12)
}
