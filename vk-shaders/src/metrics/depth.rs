//! What follows from the number of bits in a sample.

/// The largest sample.
pub(super) fn peak(depth: u32) -> f64 {
    f64::from((1u32 << depth) - 1)
}

/// The sample value of one 8-bit step.
pub(super) fn step(depth: u32) -> f64 {
    f64::from(1u32 << (depth - u8::BITS))
}

/// The bits that a sample takes in the store.
pub(super) fn stored_bits(depth: u32) -> u32 {
    depth.next_multiple_of(u8::BITS)
}

/// In decibels: the most that libvmaf reports as a ratio to the peak.
pub(super) fn psnr_ceiling(depth: u32) -> f64 {
    f64::from(6 * depth + 12)
}
