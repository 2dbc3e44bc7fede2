//! The QR factors of a covariance, by Householder reflections.

use super::{Matrix, NEGLIGIBLE, ORDER, ZEROS};
use crate::metrics::float_rows::add_scaled;

/// The covariance and the identity stand side by side and are reflected together. Zeros fill the last vector.
const COLUMNS: usize = (2 * ORDER).next_multiple_of(8);
type Augmented = [[f32; COLUMNS]; ORDER];

/// `rotation` times the covariance is `triangle`.
pub(super) struct Factors {
    pub rotation: Matrix,
    pub triangle: Matrix,
}

impl Factors {
    /// There are none if a pivot is too small to divide by.
    #[inline(always)]
    pub fn new(covariance: &Matrix) -> Option<Self> {
        let mut augmented = [[0.0; COLUMNS]; ORDER];
        for (row, entries) in augmented.iter_mut().enumerate() {
            entries[..ORDER].copy_from_slice(&covariance[row][..ORDER]);
            entries[ORDER + row] = 1.0;
        }
        for pivot in 0..ORDER - 1 {
            reflect(&mut augmented, pivot);
        }
        let mut rotation = [ZEROS; ORDER];
        let mut triangle = [ZEROS; ORDER];
        for row in 0..ORDER {
            rotation[row][..ORDER].copy_from_slice(&augmented[row][ORDER..2 * ORDER]);
            // The left half is triangular too, but is rounded differently from this product.
            let mut product = ZEROS;
            for (&factor, entries) in rotation[row].iter().zip(covariance) {
                add_scaled(&mut product, factor, entries);
            }
            triangle[row] = product;
        }
        let is_singular = (0..ORDER).any(|row| triangle[row][row].abs() <= NEGLIGIBLE);
        (!is_singular).then_some(Self { rotation, triangle })
    }
}

/// Clears a column below `pivot`. The reflection is applied as a whole matrix, because that is how libvmaf rounds.
#[inline(always)]
fn reflect(augmented: &mut Augmented, pivot: usize) {
    let mut reflector: [f32; ORDER] = std::array::from_fn(|row| augmented[row][pivot]);
    // libvmaf takes the sign from the covariance's own diagonal, which is never negative.
    reflector[pivot] += length(&reflector[pivot..]);
    let size = length(&reflector[pivot..]);
    for entry in &mut reflector {
        *entry /= size;
    }
    let before = *augmented;
    for row in pivot..ORDER {
        let mut reflection = reflector;
        for entry in &mut reflection {
            *entry *= -2.0 * reflector[row];
        }
        reflection[row] += 1.0;
        let mut reflected = [0.0; COLUMNS];
        for column in pivot..ORDER {
            add_scaled(&mut reflected, reflection[column], &before[column]);
        }
        augmented[row] = reflected;
    }
}

#[inline(always)]
fn length(vector: &[f32]) -> f32 {
    vector.iter().map(|entry| entry * entry).sum::<f32>().sqrt()
}
