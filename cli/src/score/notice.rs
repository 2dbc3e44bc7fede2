//! What the main thread is told while it scores.

use vmafcompare::{Event, Side};

pub enum Notice {
    /// An event of the element's.
    Scoring(Box<Event>),
    /// A warning or an error of any other element's.
    Bus(gst::Message),
    /// Why a side's stream is about to end early.
    BadInput(Side, String),
    Signal(i32),
}
