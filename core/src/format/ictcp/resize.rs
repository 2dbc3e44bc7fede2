//! Scaling one plane, and bringing it from samples to floats or back.

use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};

use crate::format::{Axis, Taps};

/// A value becomes `scale` times itself plus `offset`, rounded once. Mirrors `LevelChange` in resize.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LevelChange {
    pub scale: f32,
    pub offset: f32,
}

/// Between samples and floats, in either direction.
pub struct Resize {
    pub columns: Taps,
    pub rows: Taps,
    /// Whether it is filtered along its rows first.
    pub is_across_first: bool,
    /// If it is filtered as whole samples, their greatest. The weights are then whole too, and each of the two passes
    /// rounds and clips. In floats, even and odd taps have a sum each.
    pub peak: Option<u32>,
    pub levels: LevelChange,
}

#[derive(Clone, Copy)]
pub(super) enum Kernel {
    Bilinear,
    CatmullRom,
    Lanczos,
}

impl Kernel {
    fn radius(self) -> f64 {
        match self {
            Self::Bilinear => 1.0,
            Self::CatmullRom => 2.0,
            Self::Lanczos => 3.0,
        }
    }

    fn weight(self, distance: f64) -> f64 {
        let x = distance.abs();
        match self {
            _ if x >= self.radius() => 0.0,
            _ if x == 0.0 => 1.0,
            Self::Bilinear => 1.0 - x,
            Self::CatmullRom if x < 1.0 => 1.0 + x * x * (1.5 * x - 2.5),
            Self::CatmullRom => 2.0 + x * (-4.0 + x * (2.5 - 0.5 * x)),
            Self::Lanczos => 3.0 * (PI * x).sin() * (PI * x / 3.0).sin() / (PI * x).powi(2),
        }
    }
}

impl Resize {
    /// Weights for whole samples count in parts of 2 to this power.
    pub const WEIGHT_BITS: u32 = 14;

    /// The width and height that it makes.
    pub fn size(&self) -> [u32; 2] {
        [&self.columns, &self.rows].map(|taps| (taps.table.len() / (taps.count + 1)) as u32)
    }

    pub(super) fn new(
        kernel: Kernel,
        from: [Axis; 2],
        to: [Axis; 2],
        peak: Option<u32>,
        levels: LevelChange,
    ) -> Self {
        let [columns, rows] = [0, 1].map(|axis| taps(kernel, from[axis], to[axis], peak.is_some()));
        // zimg takes the cheaper order, and counts a pass along the rows twice.
        let [across, down] = [&columns, &rows].map(|taps| taps.step.recip());
        let across_first = 2.0 * across.max(1.0) + across * down.max(1.0);
        let down_first = down.max(1.0) + 2.0 * down * across.max(1.0);
        Self {
            columns,
            rows,
            is_across_first: across_first < down_first,
            peak,
            levels,
        }
    }
}

/// The table holds whole weights as floats too.
fn taps(kernel: Kernel, source: Axis, target: Axis, is_whole: bool) -> Taps {
    let step = source.step_to(target);
    let stretch = step.max(1.0);
    let length = source.samples() as i64;
    let span = if source.is_like(target) {
        1
    } else {
        2 * (kernel.radius() * stretch).ceil() as i64
    };
    let count = span.min(length);
    let mut table = Vec::new();
    for index in 0..target.samples() {
        let centre = source.position_of(target, index);
        let nominal_first = (centre + 1.0 - span as f64 / 2.0).floor() as i64;
        let first = nominal_first.clamp(0, length - count);
        let weight = |sample: i64| kernel.weight((sample as f64 - centre) / stretch);
        let samples = nominal_first..nominal_first + span;
        let total: f64 = samples.clone().map(weight).sum();
        let mut weights = vec![0.0; count as usize];
        for sample in samples {
            // Beyond an edge, the picture is mirrored.
            let mirrored = sample.max(-1 - sample).min(2 * length - 1 - sample);
            weights[(mirrored - first).clamp(0, count - 1) as usize] += weight(sample) / total;
        }
        let rounded = if is_whole {
            to_whole(&weights)
        } else {
            rounded(&weights, |weight| weight as f32)
        };
        table.push(first as u32);
        table.extend(rounded.into_iter().map(f32::to_bits));
    }
    Taps {
        count: count as usize,
        table,
        step,
    }
}

/// Each weight takes over the rounding error of the one before.
fn rounded(weights: &[f64], round: impl Fn(f64) -> f32) -> Vec<f32> {
    let mut error = 0.0;
    let next = |weight: &f64| {
        let rounded = round(weight - error);
        error = f64::from(rounded) - (weight - error);
        rounded
    };
    weights.iter().map(next).collect()
}

fn to_whole(weights: &[f64]) -> Vec<f32> {
    let one = f64::from(1 << Resize::WEIGHT_BITS);
    let scaled = Vec::from_iter(weights.iter().map(|weight| weight * one));
    // No error is left over but the last weight's, which is under a half, so the total is exactly one.
    rounded(&scaled, |weight| weight.round_ties_even() as f32)
}
