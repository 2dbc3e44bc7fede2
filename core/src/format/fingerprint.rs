//! Thumbnails of luma, by which the host tells which frames show the same picture.

use bytemuck::TransparentWrapper;

/// The mean luma of each cell of a grid over the picture, by rows, scaled to 16 bits.
#[repr(transparent)]
#[derive(Clone, PartialEq, Eq, TransparentWrapper)]
pub struct Fingerprint(pub [u16; Fingerprint::CELLS]);

impl Fingerprint {
    pub const COLUMNS: usize = 32;
    pub const ROWS: usize = 18;
    pub const CELLS: usize = Self::COLUMNS * Self::ROWS;
    pub const BYTES: usize = size_of::<Self>();
}
