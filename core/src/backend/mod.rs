//! What a back end implements. It holds frames and fills the metrics' raw sums; all else is shared.

mod error;
mod handles;
mod importer;
mod picture;

pub use error::BackendError;
pub use handles::{Counter, Source, Storage, StoredFrame, Ticket};
pub use importer::{BUFFERS_HELD, Delivery, ImportPolicy, Imported, Importer, Route};
pub use picture::{DeviceMemory, Lender, MemoryError, Picture};

/// A device that can score.
pub trait Backend: Send + Sync {
    fn name(&self) -> &str;

    /// Whether the device has failed or hung. Either is for good: it has to be opened again.
    fn is_lost(&self) -> bool;

    /// Fails, with the cause, if the device [is lost](Self::is_lost).
    fn check_loss(&self) -> Result<(), BackendError>;

    /// An importer for one track. With `profiling`, its uploads note when they ran.
    fn importer(
        &self,
        policy: ImportPolicy,
        profiling: bool,
    ) -> Result<Box<dyn Importer>, BackendError>;
}
