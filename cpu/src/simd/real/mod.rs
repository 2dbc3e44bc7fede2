//! Arithmetic that is written once, for one number and for vectors of them.
//!
//! Every operation rounds as IEEE 754 has it, so a formula over [`Real`] gives the same bits in each lane of
//! each type. That holds while no NaN arises, and but for the sign of a zero from `min` or `max`.

/// Implements the operators for a wrapper, field by field, and with an `f64` as a constant.
macro_rules! operators {
    ([$($generics:tt)*] $wrapper:ty: $($field:tt),+) => {
        operators!(@binary Add add [$($generics)*] $wrapper: $($field),+);
        operators!(@binary Sub sub [$($generics)*] $wrapper: $($field),+);
        operators!(@binary Mul mul [$($generics)*] $wrapper: $($field),+);
        operators!(@binary Div div [$($generics)*] $wrapper: $($field),+);

        impl<$($generics)*> std::ops::Neg for $wrapper {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self($(-self.$field),+)
            }
        }
    };
    (@binary $operator:ident $method:ident [$($generics:tt)*] $wrapper:ty: $($field:tt),+) => {
        impl<$($generics)*> std::ops::$operator for $wrapper {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self($(std::ops::$operator::$method(self.$field, other.$field)),+)
            }
        }

        impl<$($generics)*> std::ops::$operator<f64> for $wrapper {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                std::ops::$operator::$method(self, self.constant(other))
            }
        }
    };
}

mod scalar;
mod unrolled;
mod vector;

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::Simd;

pub(crate) use scalar::Scalar;
pub(crate) use unrolled::Unrolled;
pub(crate) use vector::Floats;

/// Floats or doubles, in any number of lanes.
pub(crate) trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// `value` in every lane, rounded to this precision. `self` only proves the instruction set.
    fn constant(self, value: f64) -> Self;
    /// Rounds once.
    fn mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self;
    fn min(self, other: impl Operand<Self>) -> Self;
    fn max(self, other: impl Operand<Self>) -> Self;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn sqrt(self) -> Self;
    fn round_ties_even(self) -> Self;
    /// `then` in the lanes that are greater than `limit`, and `otherwise` in the rest.
    fn if_above(
        self,
        limit: impl Operand<Self>,
        then: impl Operand<Self>,
        otherwise: impl Operand<Self>,
    ) -> Self;
    /// The same value, which the compiler may not compute out of turn.
    #[inline(always)]
    fn in_order(self) -> Self {
        self
    }
}

/// Floats, in any number of lanes.
pub(crate) trait Single: Real {
    /// As many doubles.
    type Double: Real;

    fn widen(self) -> Self::Double;
    fn narrow(wide: Self::Double) -> Self;
    /// The number that the bits spell as an `i32`, rounded to a float.
    fn bits_as_number(self) -> Self;
    /// The float whose bits spell this number, which must be from 0 to below 2^31.
    fn number_as_bits(self) -> Self;
}

/// Floats in vector registers.
pub(crate) trait Packed<S: Simd>: Single {
    const LANES: usize;

    /// Reads the start of `source`.
    fn load(simd: S, source: &[f32]) -> Self;
    /// Fills the start of `target`.
    fn store(self, target: &mut [f32]);
    /// Adds each lane to its own at the start of `totals`.
    fn add_to(terms: Self::Double, totals: &mut [f64]);
    /// Given what was loaded from some place and from four floats on, gives what lies `SHIFT` floats on.
    fn slide<const SHIFT: usize>(self, four_on: Self) -> Self;
}

/// A value of `R`, or a constant for all its lanes.
pub(crate) trait Operand<R>: Copy {
    fn like(self, other: R) -> R;
}

impl<R: Real> Operand<R> for R {
    #[inline(always)]
    fn like(self, _: R) -> R {
        self
    }
}

impl<R: Real> Operand<R> for f64 {
    #[inline(always)]
    fn like(self, other: R) -> R {
        other.constant(self)
    }
}
