//! The 3×3 matrices of colour.

use std::array::from_fn;

/// By rows.
pub(crate) type Matrix = [[f64; 3]; 3];

pub(crate) fn product(left: Matrix, right: Matrix) -> Matrix {
    left.map(|row| from_fn(|column| dot(row, right.map(|other| other[column]))))
}

pub(crate) fn dot(one: [f64; 3], other: [f64; 3]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

pub(crate) fn inverse(matrix: Matrix) -> Matrix {
    let cofactor = |row: usize, column: usize| {
        let at = |down: usize, right: usize| matrix[(row + down) % 3][(column + right) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    };
    let determinant = dot(matrix[0], from_fn(|column| cofactor(0, column)));
    from_fn(|row| from_fn(|column| cofactor(column, row) / determinant))
}

pub(crate) fn narrow(matrix: Matrix) -> [[f32; 3]; 3] {
    matrix.map(|row| row.map(|weight| weight as f32))
}

pub(crate) const IDENTITY: Matrix = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
