//! What a back end implements. It holds frames and fills the metrics' raw sums; all else is shared.

mod error;
mod handles;

pub use error::BackendError;
pub use handles::{Counter, Source, Storage, StoredFrame, Ticket};

/// A device that can score.
pub trait Backend: Send + Sync {
    fn name(&self) -> &str;

    /// Whether the device has failed or hung. Either is for good: it has to be opened again.
    fn is_lost(&self) -> bool;

    /// Fails, with the cause, if the device [is lost](Self::is_lost).
    fn check_loss(&self) -> Result<(), BackendError>;
}
