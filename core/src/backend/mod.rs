//! What a back end implements. It holds frames and fills the metrics' raw sums; all else is shared.

mod batch;
mod copies;
mod error;
mod executor;
mod handles;
mod importer;
mod jobs;
mod kind;
mod mapping;
mod overlap;
mod picture;
mod profile;
mod recycler;

pub use batch::{Batch, Pair};
pub use copies::Copies;
pub use error::BackendError;
pub use executor::{BatchCosts, BatchOutput, Executor, FrameStore, Pending};
pub use handles::{Counter, Source, Storage, StoredFrame, Ticket};
pub use importer::{BUFFERS_HELD, Delivery, ImportPolicy, Imported, Importer, Route};
pub(crate) use jobs::PairJob;
pub use jobs::{BatchSums, JobList, JobPlanner, ReferenceJob};
pub use kind::BackendKind;
pub use mapping::{Mapping, Reading, SideMapping, Window};
pub use overlap::Overlap;
pub use picture::{
    DeviceMemory, Lender, MappedPlanes, MemoryError, PRODUCER_TIMEOUT, Picture, PlaneReader,
};
pub use profile::Profile;
pub use recycler::{Lease, Recycler};

use crate::format::Filter;

/// A device that can score.
pub trait Backend: Send + Sync {
    fn kind(&self) -> BackendKind;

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

    /// A store that frees idle memory to stay within `max_bytes`.
    fn store(&self, max_bytes: u64) -> Box<dyn FrameStore>;

    /// An executor that scales with `filter`. `profiling` times each pass alone, which costs the overlap between them.
    fn executor(&self, filter: Filter, profiling: bool) -> Result<Box<dyn Executor>, BackendError>;

    /// Whether this self-test has passed on this device and driver, in this process or in an earlier one.
    fn has_passed(&self, test: &'static str, variant: u32) -> bool;

    fn record_pass(&self, test: &'static str, variant: u32);
}
