//! Operations on two vectors that each instruction set has its own instructions for.

/// Defines `fn $name(simd, a, b)` over native vectors. In each expression, the operands are that instruction set's
/// own types, and its intrinsics are in scope.
macro_rules! intrinsic {
    (
        $(#[$meta:meta])*
        fn $name:ident($left:ident, $right:ident: $operand:ident) -> $result:ident {
            Avx2 => $avx2:expr,
            Avx512 => $avx512:expr,
            Neon => $neon:expr,
        }
    ) => {
        $(#[$meta])*
        #[inline(always)]
        pub(crate) fn $name<S: fearless_simd::Simd>(
            simd: S,
            $left: S::$operand,
            $right: S::$operand,
        ) -> S::$result {
            #[cfg(target_arch = "x86_64")]
            {
                use std::arch::x86_64::*;
                $crate::simd::intrinsic::intrinsic!(
                    @on Avx512, simd.level().as_avx512(), simd, $left, $right, $operand, $result, $avx512
                );
                $crate::simd::intrinsic::intrinsic!(
                    @on Avx2, simd.level().as_avx2(), simd, $left, $right, $operand, $result, $avx2
                );
            }
            #[cfg(target_arch = "aarch64")]
            {
                use std::arch::aarch64::*;
                $crate::simd::intrinsic::intrinsic!(
                    @on Neon, simd.level().as_neon(), simd, $left, $right, $operand, $result, $neon
                );
            }
            unreachable!("vector kernels run on one of the `Vectors`")
        }
    };
    (
        @on $set:ident, $token:expr, $simd:ident, $left:ident, $right:ident, $operand:ident, $result:ident, $body:expr
    ) => {
        if let Some(token) = $token {
            use fearless_simd::prelude::*;
            type Operand = <fearless_simd::$set as Simd>::$operand;
            type Result = <fearless_simd::$set as Simd>::$result;
            fearless_simd::kernel!(
                #[inline(always)]
                fn kernel(token: $set, $left: Operand, $right: Operand) -> Result {
                    let $left = $left.into();
                    let $right = $right.into();
                    $body.simd_into(token)
                }
            );
            let $left = Operand::from_slice(token, $left.as_slice());
            let $right = Operand::from_slice(token, $right.as_slice());
            return SimdBase::from_slice($simd, kernel(token, $left, $right).as_slice());
        }
    };
}
pub(super) use intrinsic;
