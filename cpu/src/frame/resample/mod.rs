//! Bringing a frame to the size, depth and chroma that it is scored at.
//!
//! A plane is filtered down its columns and then along its rows, in floats. Every product and sum is rounded on its
//! own, in the order of the taps, so the samples are those that the GPU makes.

mod plain;
mod vector;

use vmafcompare_core::format::{Conversion, Taps};

use super::pixels::{Frame, FrameBuffer};
use crate::scratch::Scratch;
use crate::simd::{InstructionSet, with_vectors};

/// The filters of one plane.
struct PlaneTaps {
    columns: Taps,
    rows: Taps,
}

/// The first source sample that a target sample reads, and the weights from there on.
#[inline(always)]
fn taps_of(taps: &Taps, target: usize) -> (usize, &[f32]) {
    let entry = &taps.table[target * (taps.count + 1)..][..=taps.count];
    (entry[0] as usize, bytemuck::cast_slice(&entry[1..]))
}

/// What brings a sample from one depth to another. It is a power of two, so multiplying by it is exact.
fn depth_gain(source: u32, target: u32) -> f32 {
    (1 << target) as f32 / (1 << source) as f32
}

pub(crate) struct Resampler {
    pub conversion: Conversion,
    set: InstructionSet,
    planes: Vec<PlaneTaps>,
}

impl Resampler {
    /// `conversion` must have been [checked](Conversion::check).
    pub fn new(set: InstructionSet, conversion: Conversion) -> Self {
        let components = 0..conversion.target.format.chroma.components();
        let planes = components.map(|component| {
            let source = conversion.source.axes(component);
            let target = conversion.target.axes(component);
            let [columns, rows] =
                [0, 1].map(|axis| Taps::new(conversion.filter, source[axis], target[axis]));
            PlaneTaps { columns, rows }
        });
        Self {
            conversion,
            set,
            planes: planes.collect(),
        }
    }

    /// Fills every plane of `target`.
    pub fn run(&self, source: &Frame, target: &mut FrameBuffer, scratch: &Scratch) {
        for (component, taps) in self.planes.iter().enumerate() {
            let target = &mut target.plane(component);
            let source = source.plane(component);
            match self.set.0 {
                Some(vectors) => {
                    with_vectors!(vectors, simd => vector::resample(simd, taps, source, target, scratch));
                }
                None => plain::resample(taps, source, target, scratch),
            }
        }
    }
}
