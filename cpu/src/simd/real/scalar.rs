//! One number, for plain kernels.

use super::{Operand, Real, Single};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scalar<T>(pub T);

macro_rules! real {
    ($float:ty) => {
        operators!([] Scalar<$float>: 0);

        impl Real for Scalar<$float> {
            #[inline(always)]
            fn constant(self, value: f64) -> Self {
                Self(value as $float)
            }

            #[inline(always)]
            fn mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self {
                Self(self.0.mul_add(factor.like(self).0, term.like(self).0))
            }

            #[inline(always)]
            fn min(self, other: impl Operand<Self>) -> Self {
                other.like(self).if_above(self, self, other)
            }

            #[inline(always)]
            fn max(self, other: impl Operand<Self>) -> Self {
                self.if_above(other, self, other)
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
            fn if_above(
                self,
                limit: impl Operand<Self>,
                then: impl Operand<Self>,
                otherwise: impl Operand<Self>,
            ) -> Self {
                if self.0 > limit.like(self).0 {
                    then.like(self)
                } else {
                    otherwise.like(self)
                }
            }
        }
    };
}

real!(f32);
real!(f64);

impl Single for Scalar<f32> {
    type Double = Scalar<f64>;

    #[inline(always)]
    fn widen(self) -> Self::Double {
        Scalar(self.0.into())
    }

    #[inline(always)]
    fn narrow(wide: Self::Double) -> Self {
        Self(wide.0 as f32)
    }

    #[inline(always)]
    fn bits_as_number(self) -> Self {
        Self(self.0.to_bits() as i32 as f32)
    }

    #[inline(always)]
    fn number_as_bits(self) -> Self {
        Self(f32::from_bits(self.0 as i32 as u32))
    }
}
