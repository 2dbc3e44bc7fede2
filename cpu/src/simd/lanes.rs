//! Kernels that are written once, and take one float or a vector of them at a time.

use fearless_simd::Simd;

use super::real::{Floats, Packed, Scalar, Single};

/// A row that such a kernel goes through is a multiple of this long.
pub(crate) const MAX_LANES: usize = 16;

pub(crate) trait Lanes: Copy {
    type Floats: Single;
    const COUNT: usize;

    fn load(self, row: &[f32], x: usize) -> Self::Floats;
    fn store(self, values: Self::Floats, row: &mut [f32], x: usize);
}

#[derive(Clone, Copy)]
pub(crate) struct OneLane;

#[derive(Clone, Copy)]
pub(crate) struct VectorLanes<S>(pub S);

impl Lanes for OneLane {
    type Floats = Scalar<f32>;
    const COUNT: usize = 1;

    #[inline(always)]
    fn load(self, row: &[f32], x: usize) -> Self::Floats {
        Scalar(row[x])
    }

    #[inline(always)]
    fn store(self, values: Self::Floats, row: &mut [f32], x: usize) {
        row[x] = values.0;
    }
}

impl<S: Simd> Lanes for VectorLanes<S> {
    type Floats = Floats<S>;
    const COUNT: usize = <Floats<S> as Packed<S>>::LANES;

    #[inline(always)]
    fn load(self, row: &[f32], x: usize) -> Self::Floats {
        Packed::load(self.0, &row[x..])
    }

    #[inline(always)]
    fn store(self, values: Self::Floats, row: &mut [f32], x: usize) {
        values.store(&mut row[x..]);
    }
}

/// Like `with_vectors!`, for an `Option` of the vectors. `$lanes` is the [`Lanes`] that go with it.
macro_rules! with_lanes {
    ($vectors:expr, $lanes:ident => $body:expr) => {
        match $vectors {
            Some(vectors) => $crate::simd::with_vectors!(vectors, simd => {
                let $lanes = $crate::simd::VectorLanes(simd);
                $body
            }),
            None => {
                let $lanes = $crate::simd::OneLane;
                $body
            }
        }
    };
}
pub(crate) use with_lanes;

/// In doubles, and in an order that is the same for every width of vector.
#[inline(always)]
pub(crate) fn row_total(row: &[f32]) -> f64 {
    let mut totals = [0.0; MAX_LANES];
    let (chunks, rest) = row.as_chunks::<MAX_LANES>();
    for chunk in chunks {
        for (total, &value) in totals.iter_mut().zip(chunk) {
            *total += f64::from(value);
        }
    }
    totals
        .into_iter()
        .chain(rest.iter().copied().map(f64::from))
        .sum()
}
