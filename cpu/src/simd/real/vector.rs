//! One vector register.

use fearless_simd::prelude::*;

use super::{Operand, Packed, Real, Single, Unrolled};
use crate::simd::in_order;

#[derive(Clone, Copy)]
pub(crate) struct Vector<S: Simd, E: Element>(E::Native<S>);

pub(crate) type Floats<S> = Vector<S, f32>;

pub(crate) trait Element: SimdFloatElement {
    fn nearest(value: f64) -> Self;
}

impl Element for f32 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Element for f64 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

operators!([S: Simd, E: Element] Vector<S, E>: 0);

impl<S: Simd, E: Element> Real for Vector<S, E> {
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self(SimdBase::splat(self.0.token(), E::nearest(value)))
    }

    #[inline(always)]
    fn mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self {
        let factor = factor.like(self);
        Self(self.0.mul_add_precise(factor.0, term.like(self).0))
    }

    #[inline(always)]
    fn min(self, other: impl Operand<Self>) -> Self {
        Self(self.0.min(other.like(self).0))
    }

    #[inline(always)]
    fn max(self, other: impl Operand<Self>) -> Self {
        Self(self.0.max(other.like(self).0))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    fn round_ties_even(self) -> Self {
        Self(self.0.round_ties_even())
    }

    #[inline(always)]
    fn in_order(self) -> Self {
        Self(in_order(self.0))
    }

    #[inline(always)]
    fn if_above(
        self,
        limit: impl Operand<Self>,
        then: impl Operand<Self>,
        otherwise: impl Operand<Self>,
    ) -> Self {
        let is_above = self.0.simd_gt(limit.like(self).0);
        Self(is_above.select(then.like(self).0, otherwise.like(self).0))
    }
}

impl<S: Simd> Single for Floats<S> {
    type Double = Unrolled<Vector<S, f64>>;

    #[inline(always)]
    fn widen(self) -> Self::Double {
        let (low, high) = self.0.widen();
        Unrolled(Vector(low), Vector(high))
    }

    #[inline(always)]
    fn narrow(wide: Self::Double) -> Self {
        let Unrolled(low, high) = wide;
        Self(low.0.narrow(high.0))
    }

    #[inline(always)]
    fn bits_as_number(self) -> Self {
        Self(self.0.bitcast::<S::i32s>().to_float())
    }

    #[inline(always)]
    fn number_as_bits(self) -> Self {
        Self(self.0.to_int::<S::i32s>().bitcast())
    }
}

impl<S: Simd> Packed<S> for Floats<S> {
    const LANES: usize = S::f32s::LEN;

    #[inline(always)]
    fn load(simd: S, source: &[f32]) -> Self {
        Self(S::f32s::from_slice(simd, &source[..Self::LANES]))
    }

    #[inline(always)]
    fn store(self, target: &mut [f32]) {
        self.0.store_slice(&mut target[..Self::LANES]);
    }

    #[inline(always)]
    fn add_to(Unrolled(low, high): Self::Double, totals: &mut [f64]) {
        let halves = totals[..Self::LANES].chunks_exact_mut(S::f64s::LEN);
        for (totals, terms) in halves.zip([low.0, high.0]) {
            (S::f64s::from_slice(terms.token(), totals) + terms).store_slice(totals);
        }
    }

    #[inline(always)]
    fn slide<const SHIFT: usize>(self, four_on: Self) -> Self {
        Self(self.0.slide_within_blocks::<SHIFT>(four_on.0))
    }
}
