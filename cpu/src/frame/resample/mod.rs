//! Bringing a frame to the framing, size, depth, chroma and colour that it is scored at.
//!
//! A plane is filtered down its columns and then along its rows, in floats. Every product and sum is rounded on its
//! own, in the order of the taps, so the samples are those that the GPU makes.

mod ictcp;
mod plain;
mod vector;

use vmafcompare_core::format::ictcp::Recipe;
use vmafcompare_core::format::{Conversion, Mask, PlaneMix, Taps};

use super::pixels::{Frame, FrameBuffer};
use super::plane::PlaneMut;
use crate::scratch::Scratch;
use crate::simd::{InstructionSet, with_vectors};

/// The first source sample that a target sample reads, and the weights from there on.
#[inline(always)]
fn taps_of(taps: &Taps, target: usize) -> (usize, &[f32]) {
    let entry = &taps.table[target * (taps.count + 1)..][..=taps.count];
    (entry[0] as usize, bytemuck::cast_slice(&entry[1..]))
}

pub(crate) struct Resampler {
    pub conversion: Conversion,
    set: InstructionSet,
    method: Method,
}

enum Method {
    Linear(Vec<PlaneMix>),
    ToIctcp(Box<Recipe>),
}

impl Resampler {
    /// `conversion` must have been [checked](Conversion::check).
    pub fn new(set: InstructionSet, conversion: Conversion) -> Self {
        Self {
            conversion,
            set,
            method: match conversion.hdr {
                Some(source) => Method::ToIctcp(Recipe::new(conversion, source).into()),
                None => Method::Linear(conversion.planes()),
            },
        }
    }

    /// Fills every plane of `target`.
    pub fn run(&self, source: &Frame, target: &mut FrameBuffer, scratch: &Scratch) {
        match &self.method {
            Method::Linear(planes) => self.run_linear(planes, source, target, scratch),
            Method::ToIctcp(recipe) => ictcp::convert(self.set.0, recipe, source, target),
        }
        let format = self.conversion.target.format;
        for component in 0..format.chroma.components() {
            paint(
                &mut target.plane(component),
                &self.conversion.mask.in_plane(format, component),
            );
        }
    }

    fn run_linear(
        &self,
        planes: &[PlaneMix],
        source: &Frame,
        target: &mut FrameBuffer,
        scratch: &Scratch,
    ) {
        for (component, mix) in planes.iter().enumerate() {
            let target = &mut target.plane(component);
            match self.set.0 {
                Some(vectors) => {
                    with_vectors!(vectors, simd => vector::resample(simd, mix, source, target, scratch));
                }
                None => plain::resample(mix, source, target, scratch),
            }
        }
    }
}

fn paint(plane: &mut PlaneMut, mask: &Mask) {
    let grey = Mask::grey(plane.depth);
    for rectangle in mask.rectangles() {
        let columns = rectangle.x as usize..(rectangle.x + rectangle.width) as usize;
        for y in rectangle.y as usize..(rectangle.y + rectangle.height) as usize {
            if plane.depth > u8::BITS {
                plane.row::<u16>(y)[columns.clone()].fill(grey);
            } else {
                plane.row::<u8>(y)[columns.clone()].fill(grey as u8);
            }
        }
    }
}
