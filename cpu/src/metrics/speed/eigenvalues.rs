//! The eigenvalues of a covariance. Householder reflections make it tridiagonal, and implicitly shifted QR sweeps
//! make that diagonal (Golub and Van Loan, 8.3).

use super::{Matrix, NEGLIGIBLE, ORDER, ZEROS};
use crate::metrics::float_rows::add_scaled;

const MAX_SWEEPS: usize = 500;
const VANISHING: f32 = NEGLIGIBLE * NEGLIGIBLE;

pub(super) struct Tridiagonal {
    diagonal: [f32; ORDER],
    /// Each lies between the diagonal's entry of the same index and the next. The last is zero.
    couplings: [f32; ORDER],
}

impl Tridiagonal {
    #[inline(always)]
    pub fn new(mut matrix: Matrix) -> Self {
        let mut couplings = [0.0; ORDER];
        for (column, coupling) in couplings[..ORDER - 1].iter_mut().enumerate() {
            *coupling = reflect_column(&mut matrix, column);
        }
        Self {
            diagonal: std::array::from_fn(|row| matrix[row][row]),
            couplings,
        }
    }

    /// There are none if any is too small for the matrix to have an inverse.
    pub fn positive_eigenvalues(mut self) -> Option<[f32; ORDER]> {
        self.split(0, ORDER - 1);
        for _ in 0..MAX_SWEEPS {
            let Some((first, last)) = self.lowest_coupled_rows() else {
                break;
            };
            // Such a row would underflow, perhaps into NaNs, and use up every sweep.
            let size = self.diagonal[last].abs() + self.couplings[last - 1].abs();
            if size <= VANISHING || size.is_nan() {
                return None;
            }
            self.sweep(first, last);
            self.split(first, last);
        }
        let is_regular = self.diagonal.iter().all(|&value| value > NEGLIGIBLE);
        is_regular.then_some(self.diagonal)
    }

    /// Clears the couplings between two rows that are too weak to matter.
    fn split(&mut self, first: usize, last: usize) {
        let neighbours = self.diagonal[first..=last].windows(2);
        for (coupling, pair) in self.couplings[first..].iter_mut().zip(neighbours) {
            if coupling.abs() < NEGLIGIBLE * (pair[0].abs() + pair[1].abs()) {
                *coupling = 0.0;
            }
        }
    }

    /// The first and the last row of the lowest run that is not yet split.
    fn lowest_coupled_rows(&self) -> Option<(usize, usize)> {
        let last = 1 + self.couplings.iter().rposition(|&value| value != 0.0)?;
        let split = self.couplings[..last]
            .iter()
            .rposition(|&value| value == 0.0);
        Some((split.map_or(0, |split| split + 1), last))
    }

    /// The eigenvalue of the 2x2 block that ends at row `last` which is nearer to its last entry.
    fn wilkinson_shift(&self, last: usize) -> f32 {
        let corner = self.diagonal[last];
        let coupling = self.couplings[last - 1];
        let half_gap = (self.diagonal[last - 1] - corner) / 2.0;
        if half_gap == 0.0 {
            return corner - coupling.abs();
        }
        let reach = half_gap.abs() + hypotenuse(half_gap, coupling);
        corner - (coupling * (coupling / reach)).copysign(half_gap)
    }

    /// Chases the bulge from row `first` down to row `last`.
    fn sweep(&mut self, first: usize, last: usize) {
        let mut upper = self.diagonal[first];
        let mut coupling = self.couplings[first];
        let shift = self.wilkinson_shift(last);
        let mut kept = if NEGLIGIBLE * shift.abs() > upper.abs() + coupling.abs() {
            upper
        } else {
            upper - shift
        };
        let mut bulge = coupling;
        for row in first..last {
            let lower = self.diagonal[row + 1];
            let next_coupling = self.couplings[row + 1];
            let (cos, sin) = givens_rotation(kept, bulge);
            if row > first {
                self.couplings[row - 1] = cos * kept - sin * bulge;
            }
            self.diagonal[row] =
                cos * (cos * upper - sin * coupling) + sin * (sin * lower - cos * coupling);
            let left = sin * upper + cos * coupling;
            let right = sin * coupling + cos * lower;
            kept = cos * left - sin * right;
            upper = sin * left + cos * right;
            bulge = -sin * next_coupling;
            coupling = cos * next_coupling;
        }
        self.diagonal[last] = upper;
        self.couplings[last - 1] = kept;
    }
}

/// Clears a column below its coupling, which it returns, and updates the rows and columns after it to match.
///
/// Those stay symmetric to the last bit, so a row is read wherever a column is meant.
#[inline(always)]
fn reflect_column(matrix: &mut Matrix, column: usize) -> f32 {
    let top = column + 1;
    let head = matrix[column][top];
    let below = &matrix[column][top + 1..ORDER];
    let squares: f32 = below.iter().map(|entry| entry * entry).sum();
    if squares == 0.0 {
        return head;
    }
    let size = hypotenuse(head, squares.sqrt());
    let coupling = if head >= 0.0 { -size } else { size };
    let gap = head - coupling;
    let strength = -gap / coupling;

    let mut reflector = ZEROS;
    for (index, (target, entry)) in reflector.iter_mut().zip(&matrix[column]).enumerate() {
        *target = if index > top { entry / gap } else { 0.0 };
    }
    reflector[top] = 1.0;
    let mut image = ZEROS;
    for row in top..ORDER {
        for (total, entry) in image.iter_mut().zip(&matrix[row]) {
            *total += strength * entry * reflector[row];
        }
    }
    let overlap: f32 = (top..ORDER).map(|row| image[row] * reflector[row]).sum();
    add_scaled(&mut image, -0.5 * strength * overlap, &reflector);
    for row in top..ORDER {
        for (index, entry) in matrix[row].iter_mut().enumerate() {
            *entry -= image[row] * reflector[index] + reflector[row] * image[index];
        }
    }
    coupling
}

#[inline(always)]
fn hypotenuse(x: f32, y: f32) -> f32 {
    (x * x + y * y).sqrt()
}

/// The cosine and the sine that turn (`kept`, `cleared`) onto the first axis.
fn givens_rotation(kept: f32, cleared: f32) -> (f32, f32) {
    if cleared == 0.0 {
        return (1.0, 0.0);
    }
    let is_steep = cleared.abs() > kept.abs();
    let slope = if is_steep {
        -kept / cleared
    } else {
        -cleared / kept
    };
    let larger = f64::from(1.0 + slope * slope).sqrt().recip() as f32;
    let smaller = larger * slope;
    if is_steep {
        (smaller, larger)
    } else {
        (larger, smaller)
    }
}
