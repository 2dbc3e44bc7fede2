//! One picture at one scale.

use crate::frame::Plane;
use crate::metrics::float_rows::{FloatRows, centring};
use crate::metrics::prescale::Prescaler;
use crate::simd::{Vectors, vectorise_loops};

/// The first scale, which is the largest, is made a row at a time and never stored.
pub(super) enum Level<'a> {
    Picture(Plane<'a>),
    Prescaled(Plane<'a>, &'a Prescaler),
    Halved(FloatRows<'a>),
}

impl Level<'_> {
    pub fn size(&self) -> [usize; 2] {
        match self {
            Self::Picture(plane) => [plane.width, plane.height],
            Self::Prescaled(_, prescaler) => prescaler.size(),
            Self::Halved(rows) => [rows.width, rows.height],
        }
    }

    pub fn read_row(&self, vectors: Option<Vectors>, y: usize, target: &mut [f32]) {
        match self {
            Self::Picture(plane) => {
                vectorise_loops!(vectors, plane.convert_row(y, target, centring(plane.depth)));
            }
            Self::Prescaled(plane, prescaler) => {
                let centre = centring(plane.depth);
                for (x, target) in target.iter_mut().enumerate() {
                    *target = prescaler.sample(x, y, |x, y| centre(plane.at(x, y)));
                }
            }
            Self::Halved(rows) => target.copy_from_slice(rows.row(y)),
        }
    }
}
