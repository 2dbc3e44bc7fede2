//! Bringing a frame to the size, depth and chroma that it is scored at.

use vmafcompare_core::format::Conversion;

use super::pixels::{Frame, FrameBuffer};
use crate::scratch::Scratch;
use crate::simd::InstructionSet;

pub(crate) struct Resampler {
    pub conversion: Conversion,
}

impl Resampler {
    /// `conversion` must have been [checked](Conversion::check).
    pub fn new(_set: InstructionSet, conversion: Conversion) -> Self {
        Self { conversion }
    }

    /// Fills every plane of `target`.
    pub fn run(&self, _source: &Frame, _target: &mut FrameBuffer, _scratch: &Scratch) {
        unimplemented!("scaling on the CPU")
    }
}
