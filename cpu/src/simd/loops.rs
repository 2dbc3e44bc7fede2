//! Scalar loops that the compiler vectorises.

/// Like `with_vectors!`, for scalar code and an `Option` of the vectors: without any, `$body` runs as it is.
///
/// The compiler neither reorders nor fuses floating-point operations, so every copy gives the same bits.
macro_rules! vectorise_loops {
    ($vectors:expr, $body:expr) => {
        match $vectors {
            Some(vectors) => $crate::simd::with_vectors!(vectors, _simd => $body),
            None => $body,
        }
    };
}
pub(crate) use vectorise_loops;
