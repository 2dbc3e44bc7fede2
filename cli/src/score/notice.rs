//! What the main thread is told while it scores.

pub enum Notice {
    /// An event of the element's.
    Scoring(Box<vmafcompare::Event>),
    /// A warning or an error of any other element's.
    Bus(gst::Message),
    /// Why a side's stream is about to end early.
    BadInput(usize, String),
    Signal(i32),
}
