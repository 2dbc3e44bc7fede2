//! libvmaf's division, which starts from the CPU's estimate of a reciprocal.

/// The first guess at 1/x for equal steps of x from 1 to 2.
///
/// libvmaf divides by refining the CPU's own estimate, which differs between makers and decides the last bit.
/// That estimate depends on no more than 12 bits of x, so this table repeats it for any x.
pub fn reciprocal_estimates() -> Vec<f32> {
    const STEPS: u16 = 1 << 12;
    (0..STEPS)
        .map(|step| estimate_reciprocal(1.0 + (f32::from(step) + 0.5) / f32::from(STEPS)))
        .collect()
}

#[cfg(target_feature = "sse2")]
fn estimate_reciprocal(x: f32) -> f32 {
    safe_arch::reciprocal_m128_s(safe_arch::set_m128_s(x)).to_array()[0]
}

/// Without SSE libvmaf divides, and the refined estimate is within a bit of that.
#[cfg(not(target_feature = "sse2"))]
fn estimate_reciprocal(x: f32) -> f32 {
    x.recip()
}
