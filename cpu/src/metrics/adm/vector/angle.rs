//! The one-degree test, in floats.

use fearless_simd::prelude::*;

use crate::metrics::adm::decouple::ALIGNED_COSINE_SQUARED;

/// libvmaf's roundings move its limit's tangent by at most 4e-4 of itself, and those here by 2e-5.
const MARGIN: f64 = 5e-4;

/// Detail is aligned where `inner` is not negative, and is not where `outer` is. The plain test decides the rest.
pub(super) struct Angle<S: Simd> {
    pub inner: S::f32s,
    pub outer: S::f32s,
}

impl<S: Simd> Angle<S> {
    /// From the dot and cross products of the two sides' horizontal and vertical detail.
    #[inline(always)]
    pub fn new(dot: S::f32s, cross: S::f32s) -> Self {
        let tangent = (1.0 / f64::from(ALIGNED_COSINE_SQUARED) - 1.0).sqrt();
        Self {
            inner: dot.mul_sub((tangent * (1.0 - MARGIN)) as f32, cross.abs()),
            outer: dot.mul_sub((tangent * (1.0 + MARGIN)) as f32, cross.abs()),
        }
    }
}
