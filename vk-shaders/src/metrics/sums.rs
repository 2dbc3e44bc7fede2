//! What a metric's closing arithmetic reads and writes.

use std::fmt::Display;
use std::ops::Range;

use super::Feature;

/// A metric's part of each job's 64-bit sums.
#[derive(Clone)]
pub(super) struct SumRange(pub Range<usize>);

impl SumRange {
    /// For a kernel's push constants.
    pub fn byte_offset(&self) -> u32 {
        (self.0.start * size_of::<u64>()) as u32
    }

    pub fn of<'a, T>(&self, sums: &'a [T]) -> &'a [T] {
        &sums[self.0.clone()]
    }
}

/// The sums that `addLimbs` in glsl/sums.glsl takes.
pub(super) const LIMBS: usize = 3;
const LIMB_BITS: u32 = 20;

/// Joins sums of which each counts steps of 2^20 of the one before.
pub(super) fn limb_sum(limbs: &[impl Copy + Into<u128>]) -> f64 {
    limbs
        .iter()
        .rfold(0, |higher: u128, &limb| (higher << LIMB_BITS) + limb.into()) as f64
}

/// The sums that `addToWideSum` in glsl/sums.glsl keeps.
pub(super) const WIDE_SUM_PARTS: usize = 2;

pub(super) fn wide_sum(parts: &[impl Copy + Into<u128>]) -> f64 {
    limb_sum(&parts[..WIDE_SUM_PARTS])
}

/// The sums behind one pair's values.
pub(crate) struct Sums<'a> {
    pub pair: &'a [u64],
    pub reference_index: u64,
    /// The sums of a nearby reference frame, unless the stream ended before it.
    pub reference: &'a dyn Fn(u64) -> Option<&'a [u64]>,
}

pub(crate) struct NamedValue {
    pub feature: Feature,
    pub key: String,
    pub value: f64,
}

/// Collects a metric's values. Names are formatted only for those who ask.
pub(crate) enum Values<'a> {
    Plain(&'a mut Vec<f64>),
    Named(&'a mut Vec<NamedValue>),
}

impl Values<'_> {
    pub(super) fn put(&mut self, feature: &Feature, name: impl Display, value: impl Into<f64>) {
        let value = value.into();
        match self {
            Self::Plain(values) => values.push(value),
            Self::Named(values) => values.push(NamedValue {
                feature: feature.clone(),
                key: feature.key(name),
                value,
            }),
        }
    }
}
