//! Which two frames belong together. Each frame is used at most once, and pairs come in order.

mod cadence;
mod content;
mod mode;
mod motion;
mod nearest;
mod pairer;
#[cfg(test)]
mod properties;
#[cfg(test)]
mod rate_tests;
mod selection;
mod shift;
mod signature;
mod signature_pool;
mod stamp;
#[cfg(test)]
mod tests;

pub use content::{Alignment, Lock, SEARCH_MARGIN};
pub use mode::Pairing;
pub use nearest::SAME_TIME;
pub use pairer::{Pairer, PairingDecision, Rule, StreamCounts};
pub use shift::{Shift, ShiftWatch};
pub use signature::Signature;
pub use signature_pool::SignaturePool;
pub use stamp::{Stamp, Timing};
