//! The instruction sets that kernels are compiled for.

use std::fmt;

use fearless_simd::Level;

/// What the kernels run on. Only one that this CPU has can be made.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(pub(crate) Option<Vectors>);

/// Each token proves that the CPU has its instructions.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Vectors {
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::x86::Avx2),
    /// As Ice Lake and Zen 4 have it, with VNNI and VBMI2.
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::x86::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::aarch64::Neon),
}

impl Vectors {
    /// The fastest comes last.
    fn available() -> Vec<Self> {
        let level = Level::new();
        let candidates = [
            #[cfg(target_arch = "x86_64")]
            level.as_avx2().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            level.as_avx512().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            level.as_neon().map(Self::Neon),
        ];
        candidates.into_iter().flatten().collect()
    }

    /// Its name, and the bits of libvmaf's CPU mask of which any one rules it out.
    fn describe(self) -> (&'static str, u64) {
        match self {
            // The bits are SSE2, SSSE3, SSE4.1, AVX2, AVX-512 and Ice Lake's AVX-512.
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => ("AVX2", 0b00_1111),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => ("AVX-512", 0b11_1111),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => ("NEON", 0b1),
        }
    }
}

impl InstructionSet {
    /// The plain kernels, which run anywhere.
    pub const PLAIN: Self = Self(None);

    /// The vector instruction sets of this CPU. The fastest comes last.
    pub fn available() -> Vec<Self> {
        let vectors = Vectors::available().into_iter();
        vectors.map(|vectors| Self(Some(vectors))).collect()
    }

    /// The fastest that `mask` leaves. Its bits are those of libvmaf's `--cpumask`.
    pub fn best(mask: u64) -> Self {
        let mut vectors = Vectors::available().into_iter();
        Self(vectors.rfind(|vectors| vectors.describe().1 & mask == 0))
    }

    pub fn name(self) -> &'static str {
        self.0.map_or("no SIMD", |vectors| vectors.describe().0)
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// Compiles `$body` for each of the [`Vectors`], with `$simd` as its token, and runs the one that is given.
///
/// Only code that is inlined into the body gets the instructions, so what it calls is `#[inline(always)]`, or
/// calls `simd.vectorize` itself. The same holds for closures.
macro_rules! with_vectors {
    ($vectors:expr, $simd:ident => $body:expr) => {
        match $vectors {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Vectors::Avx2($simd) => fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Vectors::Avx512($simd) => fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Vectors::Neon($simd) => fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
        }
    };
}
pub(crate) use with_vectors;
