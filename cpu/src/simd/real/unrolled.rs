//! Twice the lanes.

use fearless_simd::Simd;

use super::{Operand, Packed, Real, Single};

/// Each step is taken for one half and then for the other, which keeps a CPU busy through a long formula whose
/// steps wait for each other.
#[derive(Clone, Copy)]
pub(crate) struct Unrolled<R>(pub(super) R, pub(super) R);

operators!([R: Real] Unrolled<R>: 0, 1);

impl<R: Real> Real for Unrolled<R> {
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        let half = self.0.constant(value);
        Self(half, half)
    }

    #[inline(always)]
    fn mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self {
        let factor = factor.like(self);
        let term = term.like(self);
        Self(
            self.0.mul_add(factor.0, term.0).in_order(),
            self.1.mul_add(factor.1, term.1).in_order(),
        )
    }

    #[inline(always)]
    fn min(self, other: impl Operand<Self>) -> Self {
        let other = other.like(self);
        Self(self.0.min(other.0), self.1.min(other.1))
    }

    #[inline(always)]
    fn max(self, other: impl Operand<Self>) -> Self {
        let other = other.like(self);
        Self(self.0.max(other.0), self.1.max(other.1))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs(), self.1.abs())
    }

    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0), self.1.copysign(sign.1))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt(), self.1.sqrt())
    }

    #[inline(always)]
    fn round_ties_even(self) -> Self {
        Self(self.0.round_ties_even(), self.1.round_ties_even())
    }

    #[inline(always)]
    fn if_above(
        self,
        limit: impl Operand<Self>,
        then: impl Operand<Self>,
        otherwise: impl Operand<Self>,
    ) -> Self {
        let limit = limit.like(self);
        let then = then.like(self);
        let otherwise = otherwise.like(self);
        Self(
            self.0.if_above(limit.0, then.0, otherwise.0),
            self.1.if_above(limit.1, then.1, otherwise.1),
        )
    }
}

impl<F: Single> Single for Unrolled<F> {
    type Double = Unrolled<F::Double>;

    #[inline(always)]
    fn widen(self) -> Self::Double {
        Unrolled(self.0.widen(), self.1.widen())
    }

    #[inline(always)]
    fn narrow(wide: Self::Double) -> Self {
        Self(F::narrow(wide.0), F::narrow(wide.1))
    }

    #[inline(always)]
    fn bits_as_number(self) -> Self {
        Self(self.0.bits_as_number(), self.1.bits_as_number())
    }

    #[inline(always)]
    fn number_as_bits(self) -> Self {
        Self(self.0.number_as_bits(), self.1.number_as_bits())
    }
}

impl<S: Simd, F: Packed<S>> Packed<S> for Unrolled<F> {
    const LANES: usize = 2 * F::LANES;

    #[inline(always)]
    fn load(simd: S, source: &[f32]) -> Self {
        let (low, high) = source[..Self::LANES].split_at(F::LANES);
        Self(F::load(simd, low), F::load(simd, high))
    }

    #[inline(always)]
    fn store(self, target: &mut [f32]) {
        let (low, high) = target[..Self::LANES].split_at_mut(F::LANES);
        self.0.store(low);
        self.1.store(high);
    }

    #[inline(always)]
    fn add_to(terms: Self::Double, totals: &mut [f64]) {
        F::add_to(terms.0, totals);
        F::add_to(terms.1, &mut totals[F::LANES..]);
    }

    #[inline(always)]
    fn slide<const SHIFT: usize>(self, four_on: Self) -> Self {
        Self(
            self.0.slide::<SHIFT>(four_on.0),
            self.1.slide::<SHIFT>(four_on.1),
        )
    }
}
