//! Finding the parts of two pictures that show the same thing, where one has black bars or padding.
//!
//! Each axis is judged by itself, from the mean brightness of the lines across it.

mod axis;
mod fit;
#[cfg(test)]
mod tests;

use std::ops::Range;

use axis::{Axis, Finding, few_lines};
pub use fit::{is_flat, stretched};

use crate::format::{Crop, ProjectionProfiles};
use crate::{PerSide, Side};

/// Encoders round sides to even numbers, which may change a ratio by this many pixels.
const ROUNDING_PIXELS: f64 = 2.0;

/// A picture's size, and how it is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub size: [u32; 2],
    /// A pixel's width over its height.
    pub pixel_aspect: f64,
}

/// The lines of each side that match, along one axis.
type Spans = PerSide<Range<usize>>;

/// What is known so far of the parts that match.
#[derive(Clone, Debug)]
pub struct Framing {
    shapes: PerSide<Shape>,
    may_crop: PerSide<bool>,
    /// For the columns, and for the rows. They are a guess until they are settled.
    spans: [Spans; 2],
    settled: [bool; 2],
}

impl Shape {
    /// Its width over its height, as it is shown.
    pub fn aspect(self) -> f64 {
        self.extent(0) / self.extent(1)
    }

    fn extent(self, axis: usize) -> f64 {
        f64::from(self.size[axis]) * [self.pixel_aspect, 1.0][axis]
    }

    /// Whether the aspect ratios differ by no more than rounding explains.
    pub fn is_like(self, other: Self) -> bool {
        let shortest = self
            .size
            .into_iter()
            .chain(other.size)
            .fold(u32::MAX, u32::min);
        (self.aspect() / other.aspect()).ln().abs() <= ROUNDING_PIXELS / f64::from(shortest)
    }

    /// How many of its lines along `axis` have the shape of `other`, with all those of the other axis.
    fn length_like(self, other: Self, axis: usize) -> usize {
        let share = [
            other.aspect() / self.aspect(),
            self.aspect() / other.aspect(),
        ][axis];
        (f64::from(self.size[axis]) * share).round().max(1.0) as usize
    }
}

impl Framing {
    pub fn new(shapes: PerSide<Shape>, may_crop: PerSide<bool>) -> Self {
        let mut framing = Self {
            shapes,
            may_crop,
            spans: [0, 1].map(|axis| shapes.map(|shape| 0..shape.size[axis] as usize)),
            settled: [may_crop == PerSide::default(); 2],
        };
        framing.guess();
        framing
    }

    fn lengths(&self, axis: usize) -> PerSide<usize> {
        self.shapes.map(|shape| shape.size[axis] as usize)
    }

    fn is_equal(&self, axis: usize) -> bool {
        self.shapes.reference.size[axis] == self.shapes.distorted.size[axis]
    }

    /// Whether the sizes differ by no more than an encoder pads or trims.
    fn differ_by_few(&self) -> bool {
        [0, 1].into_iter().all(|axis| {
            let lengths = self.lengths(axis);
            lengths.reference.abs_diff(lengths.distorted) <= few_lines(lengths.reference)
        })
    }

    /// Whether the sizes give no reason to look for bars or padding.
    pub fn is_plain(&self) -> bool {
        let is_same_size = self.is_equal(0) && self.is_equal(1);
        self.shapes.reference.is_like(self.shapes.distorted)
            && (is_same_size || !self.differ_by_few())
    }

    /// Padding lies at the right and the bottom, and bars on both sides.
    fn guess(&mut self) {
        let is_like = self.shapes.reference.is_like(self.shapes.distorted);
        let shares_a_side = self.is_equal(0) || self.is_equal(1);
        if self.is_equal(0) && self.is_equal(1) || is_like && !shares_a_side {
            return;
        }
        for axis in [0, 1] {
            for side in Side::BOTH.into_iter().filter(|&side| self.may_crop[side]) {
                let lengths = self.lengths(axis);
                let wanted = if self.differ_by_few() || shares_a_side {
                    lengths[side.other()]
                } else if side == Side::Reference || !self.may_crop.reference {
                    self.shapes[side].length_like(self.shapes[side.other()], axis)
                } else {
                    continue;
                };
                let excess = lengths[side].saturating_sub(wanted);
                let start = if excess <= few_lines(lengths[side]) {
                    0
                } else {
                    excess / 4 * 2
                };
                self.spans[axis][side] = start..start + lengths[side] - excess;
            }
        }
    }

    pub fn is_settled(&self) -> bool {
        self.settled == [true; 2]
    }

    /// Settles what a pair of pictures can.
    pub fn examine(&mut self, profiles: PerSide<&ProjectionProfiles>) {
        let is_blank = profiles.into_iter().any(is_flat);
        for index in [0, 1] {
            let axis = Axis {
                means: profiles.map(|of| &of.0[index][..]),
                may_crop: self.may_crop,
                like_other: PerSide::from_fn(|side| {
                    self.shapes[side].length_like(self.shapes[side.other()], index)
                }),
                is_plain: self.is_plain(),
                presumes_whole: self.is_plain() || self.is_equal(index),
                is_blank,
            };
            if self.settled[index] {
                continue;
            }
            let finding = axis.judge(&self.spans[index]);
            self.settled[index] = matches!(finding, Finding::Settled(_));
            if let Finding::Settled(spans) | Finding::Likelier(spans) = finding {
                self.spans[index] = spans;
            }
        }
    }

    /// The part of a side that is scored, unless that is all of it.
    pub fn window(&self, side: Side) -> Option<Crop> {
        let [columns, rows] = [0, 1].map(|axis| &self.spans[axis][side]);
        let window = Crop {
            x: columns.start as u32,
            y: rows.start as u32,
            width: columns.len() as u32,
            height: rows.len() as u32,
        };
        (window.size() != self.shapes[side].size).then_some(window)
    }

    /// The means of lines that match, and that no crop across them has falsified, if there are such.
    pub fn matching_lines<'a>(
        &self,
        profiles: PerSide<&'a ProjectionProfiles>,
    ) -> Option<PerSide<&'a [f64]>> {
        let is_whole =
            |axis: usize| self.spans[axis].as_ref().map(Range::len) == self.lengths(axis);
        let axis = [0, 1].into_iter().find(|&axis| is_whole(1 - axis))?;
        Some(PerSide::from_fn(|side| {
            &profiles[side].0[axis][self.spans[axis][side].clone()]
        }))
    }
}
