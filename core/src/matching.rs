//! Whether a difference between the two sides is evened out.

/// Whether a difference between the two sides is evened out before they are scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    /// One side is brought to the other.
    Match,
    /// Both are scored as they come.
    AsIs,
}
