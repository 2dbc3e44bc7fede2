//! How well two runs of lines agree in brightness. All measures are mean squares, in 8-bit levels.

use crate::PerSide;
use crate::format::ProjectionProfiles;

/// Lines that vary by less tell nothing of where they lie.
const FLAT_VARIANCE: f64 = 0.25;
/// Smaller misfits are rounding.
const FINEST_MISFIT: f64 = 0.005;
/// Another range changes the contrast, and so do bars across the lines.
const GAINS: (f64, f64) = (0.4, 2.5);

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn covariance(one: &[f64], other: &[f64]) -> f64 {
    let centres = [one, other].map(|values| mean(values.iter().copied()));
    let pairs = one.iter().zip(other);
    mean(pairs.map(|(one, other)| (one - centres[0]) * (other - centres[1])))
}

pub(super) fn variance(means: &[f64]) -> f64 {
    covariance(means, means)
}

pub(super) fn is_even(means: &[f64]) -> bool {
    variance(means) < FLAT_VARIANCE
}

pub fn is_flat(profiles: &ProjectionProfiles) -> bool {
    profiles.0.iter().all(|means| is_even(means))
}

/// Both runs at the length of the shorter, the longer one averaged down.
pub fn stretched(means: PerSide<&[f64]>) -> PerSide<Vec<f64>> {
    let length = means.reference.len().min(means.distorted.len());
    means.map(|means| {
        let step = means.len() as f64 / length as f64;
        let average = |index: usize| {
            let [start, end] = [index, index + 1].map(|edge| edge as f64 * step);
            let lines = start as usize..means.len().min(end.ceil() as usize);
            let overlap = |line: usize| end.min(line as f64 + 1.0) - start.max(line as f64);
            lines.map(|line| means[line] * overlap(line)).sum::<f64>() / step
        };
        (0..length).map(average).collect()
    })
}

/// What remains between the two runs, once brightness and contrast are allowed for.
pub(super) fn misfit(means: PerSide<&[f64]>) -> f64 {
    let PerSide {
        reference,
        distorted,
    } = stretched(means);
    let shared = covariance(&reference, &distorted);
    let own = variance(&reference);
    let gain = (shared / own.max(FINEST_MISFIT)).clamp(GAINS.0, GAINS.1);
    (variance(&distorted) - 2.0 * gain * shared + gain * gain * own).max(0.0) + FINEST_MISFIT
}
