//! What filters read beyond the edges of a plane.

/// Reflects `index` about the first and last of `length` samples, which are not repeated. One reflection must do.
#[inline(always)]
pub(super) fn mirror(index: isize, length: usize) -> usize {
    let index = index.unsigned_abs();
    index.min(2 * (length - 1) - index)
}

/// Reflects `index` about the edges of `length` samples, so the first and last are repeated. One reflection must do.
#[inline(always)]
pub(super) fn reflect(index: isize, length: usize) -> usize {
    let index = index.max(-1 - index) as usize;
    index.min(2 * length - 1 - index)
}
