//! The sums, a sample at a time.

use vmafcompare_core::PerSide;

use crate::frame::Plane;

pub(super) fn squared_error(planes: PerSide<Plane>) -> u64 {
    let mut total = 0;
    for_each_error(planes, |_, error| total += u64::from(error));
    total
}

/// Gives `take` each position with its squared error.
pub(super) fn for_each_error(planes: PerSide<Plane>, mut take: impl FnMut([usize; 2], u32)) {
    for y in 0..planes.reference.height {
        for x in 0..planes.reference.width {
            let samples = planes.map(|plane| plane.at(x, y));
            let error = samples.reference.abs_diff(samples.distorted);
            take([x, y], u32::from(error).pow(2));
        }
    }
}

/// The sums of the samples and of their squares.
#[derive(Default)]
pub(super) struct Moments {
    pub first: u64,
    pub second: u64,
}

pub(super) fn moments(plane: Plane) -> Moments {
    let mut moments = Moments::default();
    for y in 0..plane.height {
        for x in 0..plane.width {
            let sample = plane.at(x, y);
            moments.first += u64::from(sample);
            // libvmaf rounds each square to a float, which shows above 12 bits.
            moments.second += f32::from(sample).powi(2) as u64;
        }
    }
    moments
}
