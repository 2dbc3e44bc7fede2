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
