//! Values of a run as a whole. Each is a ratio in decibels, and comes with the two sums that it is of, so that
//! the parts of a run can be joined.

use super::decibels;

/// What the keys of an aggregate's signal and noise add to its own.
pub const SUM_SUFFIXES: [&str; 2] = ["-signal", "-noise"];
pub(super) const PREFIX: &str = "apsnr_";

/// Whether `key` names an aggregate or one of its sums.
pub fn is_aggregate(key: &str) -> bool {
    key.starts_with(PREFIX)
}

/// Whether `key` names one of an aggregate's sums.
pub fn is_sum(key: &str) -> bool {
    SUM_SUFFIXES.iter().any(|suffix| key.ends_with(suffix))
}

/// The PSNR of a whole run's sums of squares. Its ceiling is the ratio for a total error of half a step.
pub fn from_sums(signal: f64, noise: f64) -> f64 {
    decibels(signal / noise).min(decibels(signal * 2.0).ceil())
}

/// Joins the aggregates of two parts of a run. In both, each ratio is followed by its two sums.
pub fn join(mut whole: Vec<(String, f64)>, later: Vec<(String, f64)>) -> Vec<(String, f64)> {
    if whole.is_empty() {
        return later;
    }
    for ([ratio, signal, noise], [_, more_signal, more_noise]) in
        whole.as_chunks_mut().0.iter_mut().zip(later.as_chunks().0)
    {
        signal.1 += more_signal.1;
        noise.1 += more_noise.1;
        ratio.1 = from_sums(signal.1, noise.1);
    }
    whole
}
