//! Where planes go in a device buffer that a frame is copied to before ingest.

use super::source::Rows;
use super::{PerPlane, PlaneWindow};

/// Suits every device's copies, and ingest's 16-byte loads.
pub(super) const LANDING_ALIGNMENT: u64 = 256;

pub(super) struct Landing {
    pub offsets: PerPlane<u64>,
    pub size: u64,
}

impl Landing {
    pub fn new(lengths: impl Iterator<Item = u64>) -> Self {
        let mut size = 0;
        let offsets = lengths
            .map(|length| {
                let offset = size;
                size += length.next_multiple_of(LANDING_ALIGNMENT);
                offset
            })
            .collect();
        Self { offsets, size }
    }

    /// For windows that are copied byte for byte, strides included.
    pub fn verbatim(windows: &[PlaneWindow]) -> Self {
        Self::new(windows.iter().map(PlaneWindow::length))
    }

    /// Where such windows are once they have landed in the buffer at `address`.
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
