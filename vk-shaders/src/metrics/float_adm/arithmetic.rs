//! The host's half of arithmetic.glsl.

use bytemuck::{Pod, Zeroable};

/// A double as two floats. Mirrors `Factor` in arithmetic.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Factor {
    head: f32,
    tail: f32,
}

impl Factor {
    pub fn new(value: f64) -> Self {
        const HEAD_MASK: u32 = !0xfff;
        let head = f32::from_bits((value as f32).to_bits() & HEAD_MASK);
        Self {
            head,
            tail: (value - f64::from(head)) as f32,
        }
    }
}

/// The first guess at 1/x for equal steps of x from 1 to 2.
///
/// libvmaf divides by refining the CPU's own estimate, which differs between makers and decides the last bit.
/// That estimate depends on no more than 12 bits of x, so this table repeats it for any x.
pub(super) fn reciprocal_estimates() -> Vec<f32> {
    const STEPS: u16 = 1 << 12;
    (0..STEPS)
        .map(|step| estimate_reciprocal(1.0 + (f32::from(step) + 0.5) / f32::from(STEPS)))
        .collect()
}

#[cfg(target_feature = "sse2")]
fn estimate_reciprocal(x: f32) -> f32 {
    safe_arch::reciprocal_m128_s(safe_arch::set_m128_s(x)).to_array()[0]
}

/// Here libvmaf divides, and the refined estimate is within a bit of that.
#[cfg(not(target_feature = "sse2"))]
fn estimate_reciprocal(x: f32) -> f32 {
    x.recip()
}
