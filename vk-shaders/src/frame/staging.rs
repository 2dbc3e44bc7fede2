//! Where planes go in a device buffer that a frame is copied to before ingest.

use vmafcompare_core::format::{PerPlane, PlaneWindow};

use super::source::Rows;

/// Suits every device's copies, and ingest's 16-byte loads.
pub(super) const STAGING_ALIGNMENT: u64 = 256;

pub(super) struct StagingLayout {
    pub offsets: PerPlane<u64>,
    pub size: u64,
}

impl StagingLayout {
    pub fn new(lengths: impl Iterator<Item = u64>) -> Self {
        let mut size = 0;
        let offsets = lengths
            .map(|length| {
                let offset = size;
                size += length.next_multiple_of(STAGING_ALIGNMENT);
                offset
            })
            .collect();
        Self { offsets, size }
    }

    /// The layout for windows that are copied byte for byte, strides included.
    pub fn verbatim(windows: &[PlaneWindow]) -> Self {
        Self::new(windows.iter().map(PlaneWindow::length))
    }

    /// Locates such windows once they have been copied to the buffer at `address`.
    pub fn verbatim_rows(&self, windows: &[PlaneWindow], address: u64) -> PerPlane<Rows> {
        let planes = windows.iter().zip(&self.offsets);
        planes
            .map(|(window, offset)| Rows {
                address: address + offset + window.first_row(),
                stride: window.stride,
            })
            .collect()
    }
}
