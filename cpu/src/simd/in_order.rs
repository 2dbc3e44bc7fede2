//! Keeps the compiler from reordering vector operations.

use fearless_simd::prelude::*;

/// Returns `vector`, at no cost in instructions. What leads to it stays before the next such call, and what follows
/// from it after the last.
///
/// To spare x86's registers, LLVM finishes one chain of dependent steps before it starts the next. A CPU cannot
/// look far enough ahead to overlap long chains again, and spends most of its time waiting. LLVM also reorders
/// long integer sums until they spill.
#[inline(always)]
pub(crate) fn in_order<S: Simd, V: SimdBase<S>>(vector: V) -> V {
    #[cfg(target_arch = "x86_64")]
    {
        let mut bytes = vector.to_bytes();
        let level = vector.token().level();
        if let (Some(avx512), Ok(array)) = (level.as_avx512(), bytes.as_mut_slice().try_into()) {
            x86::keep_zmm(avx512, array);
        } else if let (Some(avx2), Ok(array)) = (level.as_avx2(), bytes.as_mut_slice().try_into()) {
            x86::keep_ymm(avx2, array);
        }
        V::from_bytes(bytes)
    }
    #[cfg(not(target_arch = "x86_64"))]
    vector
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::asm;
    use std::arch::x86_64::{__m256, __m512};

    use fearless_simd::prelude::*;
    use fearless_simd::{f32x8, f32x16, u8x32, u8x64};

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn keep_ymm(avx2: Avx2, bytes: &mut [u8; 32]) {
            let mut register: __m256 = u8x32::load_array(avx2, *bytes).bitcast::<f32x8<_>>().into();
            // SAFETY: The assembly is only a comment.
            unsafe {
                asm!("/* {} */", inout(ymm_reg) register, options(nomem, nostack, preserves_flags))
            };
            *bytes = *f32x8::simd_from(avx2, register).to_bytes();
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn keep_zmm(avx512: Avx512, bytes: &mut [u8; 64]) {
            let mut register: __m512 = u8x64::load_array(avx512, *bytes)
                .bitcast::<f32x16<_>>()
                .into();
            // SAFETY: The assembly is only a comment.
            unsafe {
                asm!("/* {} */", inout(zmm_reg) register, options(nomem, nostack, preserves_flags))
            };
            *bytes = *f32x16::simd_from(avx512, register).to_bytes();
        }
    );
}
