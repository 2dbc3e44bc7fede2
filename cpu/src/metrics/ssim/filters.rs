//! The filters' weights, to libvmaf's six decimals.

use vmafcompare_core::metrics::ssim::{WINDOW, shrunk_side};

pub(super) const WINDOW_TAPS: usize = WINDOW as usize;
pub(super) const WINDOW_RADIUS: usize = WINDOW_TAPS / 2;
/// How many fewer windows than samples a side has.
pub(super) const WINDOW_OVERLAP: usize = WINDOW_TAPS - 1;
/// A Gaussian of deviation 1.5, by distance from the centre.
pub(super) const GAUSSIAN: [f32; WINDOW_RADIUS + 1] =
    [0.266012, 0.213006, 0.109361, 0.036001, 0.007599, 0.001028];

pub(super) const LOW_PASS_RADIUS: usize = 4;
/// The low-pass of the 9/7 wavelet, by distance from the centre. Its rounding keeps it from being separable.
pub(super) const LOW_PASS: [[f32; LOW_PASS_RADIUS + 1]; LOW_PASS_RADIUS + 1] = [
    [0.363505, 0.160885, -0.047149, -0.010146, 0.016114],
    [0.160885, 0.071207, -0.020867, -0.004490, 0.007132],
    [-0.047149, -0.020867, 0.006115, 0.001316, -0.002090],
    [-0.010146, -0.004490, 0.001316, 0.000283, -0.000450],
    [0.016114, 0.007132, -0.002090, -0.000450, 0.000714],
];

/// What each sample of a square with this side counts for in its mean.
pub(super) fn box_weight(factor: usize) -> f32 {
    1.0 / (factor * factor) as f32
}

/// The samples that are left of a side. A factor of 1 leaves all.
pub(super) fn shrunk(side: usize, factor: usize) -> usize {
    if factor == 1 {
        side
    } else {
        shrunk_side(side as u32, factor as u32) as usize
    }
}
