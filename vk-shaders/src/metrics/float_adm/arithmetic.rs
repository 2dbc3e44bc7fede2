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
        Self { head, tail: (value - f64::from(head)) as f32 }
    }
}

/// The first guess at 1/x for equal steps of x from 1 to 2.
///
/// libvmaf divides by refining an x86 CPU's 12-bit estimate, whose last bit differs between makers.
/// A guess as coarse leaves the same slight bias, and a table gives the same bits on every GPU.
pub(super) fn reciprocal_estimates() -> Vec<f32> {
    const STEPS: u16 = 1 << 12;
    const GRID: f64 = (1 << 13) as f64;
    let middle = |step| 1.0 + (f64::from(step) + 0.5) / f64::from(STEPS);
    (0..STEPS).map(|step| ((GRID / middle(step)).round() / GRID) as f32).collect()
}
