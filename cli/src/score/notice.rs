//! What the main thread is told while it scores.

use vmafcompare::{Event, Side};

use super::length::Length;
use crate::input::Remark;

/// When the log cannot keep up, the session waits.
pub const MAX_WAITING_NOTICES: usize = 1024;

pub enum Notice {
    Scoring(Box<Event>),
    Remark(Side, Remark),
    /// A side has been read as far as it will be. It comes before the session hears of that.
    Read {
        side: Side,
        length: Length,
        /// Why it ended early.
        problem: Option<String>,
    },
    Signal(i32),
    /// These three come of a title that is shared among devices.
    Warning(String),
    Problem(String),
    EndOfPiece,
}
