//! The weights with which one axis of a plane is resampled.

use std::f64::consts::PI;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// FFmpeg's: Keys' cubic with B = 0 and C = 0.6.
    Bicubic,
    /// With three lobes.
    Lanczos,
    Bilinear,
}

impl Filter {
    fn radius(self) -> f64 {
        match self {
            Self::Bilinear => 1.0,
            Self::Bicubic => 2.0,
            Self::Lanczos => 3.0,
        }
    }

    fn weight(self, distance: f64) -> f64 {
        const C: f64 = 0.6;
        let x = distance.abs();
        let sinc = |x: f64| {
            if x == 0.0 {
                1.0
            } else {
                (PI * x).sin() / (PI * x)
            }
        };
        match self {
            _ if x >= self.radius() => 0.0,
            Self::Bilinear => 1.0 - x,
            Self::Bicubic if x < 1.0 => ((2.0 - C) * x - (3.0 - C)) * x * x + 1.0,
            Self::Bicubic => -C * (x - 1.0) * (x - 2.0) * (x - 2.0),
            Self::Lanczos => sinc(x) * sinc(x / self.radius()),
        }
    }
}

/// Where a plane's samples lie along one side of the picture.
#[derive(Clone, Copy)]
pub struct Axis {
    /// The picture's side, in pixels.
    pub pixels: u32,
    /// Each sample covers 2 to this power pixels.
    pub subsampling: u32,
    /// A sample lies on the first of its pixels, and not in their middle.
    pub cosited: bool,
}

impl Axis {
    pub(in crate::format) fn samples(self) -> usize {
        (self.pixels >> self.subsampling) as usize
    }

    pub(in crate::format) fn is_like(self, other: Self) -> bool {
        (self.pixels, self.subsampling) == (other.pixels, other.subsampling)
    }

    /// How many of its samples lie between two of the target's.
    pub(in crate::format) fn step_to(self, target: Self) -> f64 {
        self.scale_to(target) * target.spacing() / self.spacing()
    }

    /// Where among its samples one of the target's lies.
    pub(in crate::format) fn position_of(self, target: Self, index: usize) -> f64 {
        let pixel =
            (index as f64 * target.spacing() + target.first_centre()) * self.scale_to(target);
        (pixel - self.first_centre()) / self.spacing()
    }

    fn scale_to(self, target: Self) -> f64 {
        f64::from(self.pixels) / f64::from(target.pixels)
    }

    fn spacing(self) -> f64 {
        f64::from(1 << self.subsampling)
    }

    /// From the picture's edge, in pixels.
    fn first_centre(self) -> f64 {
        if self.cosited {
            0.5
        } else {
            self.spacing() / 2.0
        }
    }
}

pub struct Taps {
    /// Source samples that each target sample reads.
    pub count: usize,
    /// For each target sample, the first of those and then the bits of their `f32` weights.
    pub table: Vec<u32>,
    /// Source samples from one target sample to the next.
    pub step: f64,
}

impl Taps {
    /// For a source that begins this many samples into its plane.
    pub(in crate::format) fn moved(mut self, samples: u32) -> Self {
        for first in self.table.iter_mut().step_by(self.count + 1) {
            *first += samples;
        }
        self
    }

    pub fn new(filter: Filter, source: Axis, target: Axis) -> Self {
        if source.is_like(target) {
            let table = (0..target.samples() as u32)
                .flat_map(|index| [index, 1f32.to_bits()])
                .collect();
            return Self {
                count: 1,
                table,
                step: 1.0,
            };
        }
        let step = source.step_to(target);
        // Shrinking widens the filter, so that it removes what the target cannot show.
        let stretch = step.max(1.0);
        let (reach, last) = (filter.radius() * stretch, source.samples() as i64 - 1);
        let span = (2.0 * reach).ceil() as i64;
        let count = span.min(last + 1);
        let mut table = Vec::new();
        for index in 0..target.samples() {
            let centre = source.position_of(target, index);
            let nominal_first = (centre - reach).floor() as i64 + 1;
            let first = nominal_first.clamp(0, last + 1 - count);
            let mut weights = vec![0.0; count as usize];
            for sample in nominal_first..nominal_first + span {
                // Beyond an edge, the edge's sample repeats.
                weights[(sample.clamp(0, last) - first) as usize] +=
                    filter.weight((sample as f64 - centre) / stretch);
            }
            let total: f64 = weights.iter().sum();
            table.push(first as u32);
            table.extend(
                weights
                    .iter()
                    .map(|weight| ((weight / total) as f32).to_bits()),
            );
        }
        Self {
            count: count as usize,
            table,
            step,
        }
    }
}
