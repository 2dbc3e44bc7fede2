//! What each of a pair's scores is.

use crate::metrics::Direction;

/// One of the scores that every pair gets.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Column {
    /// Its name in libvmaf's logs, such as `vmaf` or `psnr_y`.
    pub key: String,
    /// Whether it is a model's score or a requested metric, and not just a model's input.
    pub requested: bool,
    pub better: Direction,
}

impl Column {
    /// The column that a log or a message names.
    pub fn named(key: &str, requested: bool) -> Self {
        Self {
            key: key.into(),
            requested,
            better: Direction::of_key(key),
        }
    }
}
