//! What pairing knows of a frame.

use std::sync::Arc;

use super::Signature;

/// When a frame is shown, in nanoseconds, with any offset already taken off. Pairing by index ignores it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    pub time: i64,
    pub duration: Option<u64>,
}

#[derive(Clone)]
pub struct Stamp {
    /// The frame's position in its own stream.
    pub index: u64,
    pub timing: Timing,
    /// Pairing by content needs the signature, but copes with a frame that has none.
    pub signature: Option<Arc<Signature>>,
}
