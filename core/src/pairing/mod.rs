//! Which two frames belong together. Each frame is used at most once, and pairs come in order.

mod cadence;
mod cells;
mod content;
mod mode;
mod motion;
mod nearest;
mod overlay;
mod overlay_finder;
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

pub use cells::Cells;
pub use content::{Advice, Alignment, Lock, SEARCH_MARGIN};
pub use mode::Pairing;
pub use nearest::SAME_TIME;
use overlay::{Allowance, NOISE_LEVELS, covered_cells};
pub use overlay_finder::Overlays;
pub use pairer::{Pairer, PairingDecision, Rule, StreamCounts};
pub use shift::{Shift, ShiftWatch};
pub use signature::Signature;
pub use signature_pool::SignaturePool;
pub use stamp::{Stamp, Timing};
