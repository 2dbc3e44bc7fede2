//! The stand-in GPU's idea of tiling. It is not Intel's, whose numbers it borrows, but it is as unreadable
//! to anyone who ignores the modifier.

/// Linear rows, but [`TILED_LEAD`] bytes after the plane's offset.
pub const TILED: u64 = 0x0100_0000_0000_0009;
/// Linear rows at the offset of the auxiliary plane, whose pitch is an eighth of theirs. The plane itself is blank.
pub const COMPRESSED: u64 = 0x0100_0000_0000_0006;

pub const TILED_LEAD: u64 = 4096;
pub const AUXILIARY_PITCH_RATIO: u64 = 8;
