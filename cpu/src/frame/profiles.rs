//! The sums of a frame's columns and rows of luma.

use vmafcompare_core::format::ProjectionProfiles;

use super::Frame;

pub(crate) fn profiles(frame: &Frame) -> ProjectionProfiles {
    let luma = frame.luma();
    let mut sums = vec![0; luma.width + luma.height];
    let (columns, rows) = sums.split_at_mut(luma.width);
    let mut samples = vec![0; luma.width];
    for (y, row) in rows.iter_mut().enumerate() {
        luma.convert_row(y, &mut samples, u32::from);
        for (column, sample) in columns.iter_mut().zip(&samples) {
            *column += sample;
            *row += sample;
        }
    }
    ProjectionProfiles::from_sums(frame.format, &sums)
}
