//! The brightness of a picture's columns and rows, by which the host finds its bars and lines it up with another.

use super::planes::FrameFormat;

/// The mean luma of each column, and of each row, in 8-bit levels.
#[derive(Debug, PartialEq)]
pub struct ProjectionProfiles(pub [Vec<f64>; 2]);

impl ProjectionProfiles {
    /// `sums` has the sum of each column's samples, and then that of each row's.
    pub fn from_sums(format: FrameFormat, sums: &[u32]) -> Self {
        let means = |sums: &[u32], count: u32| {
            let divisor = f64::from(count << (format.depth - 8));
            sums.iter().map(|&sum| f64::from(sum) / divisor).collect()
        };
        let (columns, rows) = sums.split_at(format.width as usize);
        Self([means(columns, format.height), means(rows, format.width)])
    }
}
