//! The raw sums that back ends fill, and the values that closing arithmetic makes of them.

use std::fmt::Display;
use std::ops::Range;

use super::Feature;

/// A metric's part of each job's 64-bit sums.
#[derive(Clone)]
pub struct SumRange(pub(super) Range<usize>);

impl SumRange {
    /// Where the range starts among a job's sums.
    pub fn byte_offset(&self) -> u32 {
        (self.0.start * size_of::<u64>()) as u32
    }

    pub fn of<'a, T>(&self, sums: &'a [T]) -> &'a [T] {
        &sums[self.0.clone()]
    }

    pub fn of_mut<'a>(&self, sums: &'a mut [u64]) -> &'a mut [u64] {
        &mut sums[self.0.clone()]
    }
}

/// The parts of a limb sum, each of which counts steps of 2^20 of the one before.
pub const LIMBS: usize = 3;
pub const LIMB_BITS: u32 = 20;

pub(super) fn limb_total(limbs: &[impl Copy + Into<u128>]) -> u128 {
    limbs
        .iter()
        .rfold(0, |higher: u128, &limb| (higher << LIMB_BITS) + limb.into())
}

/// The total of a limb sum, rounded.
pub(super) fn limb_sum(limbs: &[impl Copy + Into<u128>]) -> f64 {
    limb_total(limbs) as f64
}

/// Writes `total` as a limb sum. The last limb takes all that the others cannot.
pub fn set_limb_sum(limbs: &mut [u64], total: u128) {
    let last = limbs.len() - 1;
    for (position, limb) in limbs.iter_mut().enumerate() {
        let rest = total >> (LIMB_BITS * position as u32);
        let mask = if position == last {
            u64::MAX
        } else {
            (1 << LIMB_BITS) - 1
        };
        *limb = rest as u64 & mask;
    }
}

/// A wide sum is a limb sum of two parts. How a total is split between them is up to the back end.
pub const WIDE_SUM_PARTS: usize = 2;

pub fn wide_sum(parts: &[impl Copy + Into<u128>]) -> f64 {
    limb_sum(&parts[..WIDE_SUM_PARTS])
}

/// Two floats in one sum, the first in its low half. Each is added up in libvmaf's order: in floats, along each
/// row and then down the rows.
pub struct FloatTotals(pub SumRange);

impl FloatTotals {
    pub(super) fn of(&self, sums: &[u64]) -> [f32; 2] {
        bytemuck::cast(self.0.of(sums)[0])
    }

    pub fn set(&self, sums: &mut [u64], totals: [f32; 2]) {
        self.0.of_mut(sums)[0] = bytemuck::cast(totals);
    }
}

/// The sums behind one pair's values.
pub(super) struct Sums<'a> {
    pub pair: &'a [u64],
    pub reference_index: u64,
    /// The sums of a nearby reference frame, unless the stream ended before it.
    pub reference: &'a dyn Fn(u64) -> Option<&'a [u64]>,
}

pub(super) struct NamedValue {
    pub feature: Feature,
    pub key: String,
    pub value: f64,
}

/// Collects a metric's values. Names are formatted only for those who ask.
pub(super) enum Values<'a> {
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
