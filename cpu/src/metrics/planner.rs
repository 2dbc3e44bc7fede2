//! Where metrics declare their passes.

use std::sync::Arc;

use vmafcompare_core::PerSide;
use vmafcompare_core::format::{Colour, FrameFormat};
use vmafcompare_core::metrics::map::MapSums;

use crate::frame::{Frame, Plane};
use crate::scratch::Scratch;
use crate::simd::{InstructionSet, Vectors};

/// Two frames to compare, at the plan's format.
pub(crate) struct PairJob<'a> {
    pub frames: PerSide<&'a Frame>,
    /// The frames of the pair before, if the plan needs them. The first pair stands in for that itself.
    pub last: PerSide<&'a Frame>,
    /// The same two frames with their own code values, which `colours` turn into light.
    pub colour_frames: PerSide<&'a Frame>,
    pub colours: PerSide<Colour>,
    /// As many of the pairs before as the plan reads and the streams have, nearest first.
    pub earlier: &'a [EarlierPair<&'a Frame>],
    /// Whether the distorted frame's samples are in full range.
    pub is_full_range: bool,
}

pub(crate) struct EarlierPair<F> {
    pub reference: F,
    pub colour_frames: PerSide<F>,
}

impl<'a> PairJob<'a> {
    pub fn luma(&self) -> PerSide<Plane<'a>> {
        self.frames.map(Frame::luma)
    }

    pub fn planes(&self, component: usize) -> PerSide<Plane<'a>> {
        self.frames.map(|frame| frame.plane(component))
    }
}

/// A reference frame, paired or not, at the plan's format.
pub(crate) struct ReferenceJob<'a> {
    pub frame: &'a Frame,
    /// The frames one and two before it. It stands in itself for those before the start of its stream.
    pub earlier: [&'a Frame; 2],
}

type PairKernel = dyn Fn(&PairJob, &Scratch, &mut [u64]) + Send + Sync;
type ReferenceKernel = dyn Fn(&ReferenceJob, &Scratch, &mut [u64]) + Send + Sync;

pub(crate) enum Kernel {
    Pair(Box<PairKernel>),
    Reference(Box<ReferenceKernel>),
}

/// The work that one thread does for one job. A kernel gets all of a job's sums as zeros, and what the passes
/// leave there is added up.
pub(crate) struct Pass {
    pub name: Arc<str>,
    pub kernel: Kernel,
}

pub(crate) struct Planner {
    pub(super) format: FrameFormat,
    /// There are none if the plain kernels are to run.
    pub(super) vectors: Option<Vectors>,
    pub(super) passes: Vec<Pass>,
}

impl Planner {
    pub(super) fn new(set: InstructionSet, format: FrameFormat) -> Self {
        Self {
            format,
            vectors: set.0,
            passes: Vec::new(),
        }
    }

    /// Only the plain kernels fill a map.
    pub(super) fn vectors_unless(&self, map: &MapSums) -> Option<Vectors> {
        self.vectors.filter(|_| !map.is_wanted())
    }

    pub(super) fn pair_pass(
        &mut self,
        name: impl Into<Arc<str>>,
        kernel: impl Fn(&PairJob, &Scratch, &mut [u64]) + Send + Sync + 'static,
    ) {
        self.passes.push(Pass {
            name: name.into(),
            kernel: Kernel::Pair(Box::new(kernel)),
        });
    }

    pub(super) fn reference_pass(
        &mut self,
        name: impl Into<Arc<str>>,
        kernel: impl Fn(&ReferenceJob, &Scratch, &mut [u64]) + Send + Sync + 'static,
    ) {
        self.passes.push(Pass {
            name: name.into(),
            kernel: Kernel::Reference(Box::new(kernel)),
        });
    }
}
