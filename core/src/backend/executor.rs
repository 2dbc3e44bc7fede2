//! The traits through which frames are stored and batches are run.

use std::sync::Arc;
use std::time::Duration;

use super::{BackendError, Batch, BatchSums, Profile, Storage, StoredFrame};
use crate::format::{Fingerprint, FrameFormat, ProjectionProfiles};
use crate::metrics::Plan;

/// Memory for frames, which grows on demand and reuses what is returned. Its user decides how many frames to hold.
pub trait FrameStore: Send + Sync {
    /// How many frames of this size fit.
    fn capacity(&self, frame_bytes: u64) -> usize;

    fn allocate(&self, format: FrameFormat) -> Result<Storage, BackendError>;

    /// Storage for the same pixels as `frame`, which may be in another store. Nothing if that is on another device.
    /// The frame's own ingest fills both, and must have finished before a batch reads this one.
    fn share(&self, frame: &StoredFrame) -> Option<Storage>;

    /// Frees the idle memory.
    fn trim(&self);
}

/// Runs batches in order, on one timeline, so that tracks share the reference frames that it has ingested.
pub trait Executor: Send {
    /// Compiles `plan` for one distorted track, replacing that track's last plan. Tracks are numbered from 0.
    fn load(&mut self, track: usize, plan: &Arc<Plan>) -> Result<BatchCosts, BackendError>;

    /// Makes the working memory for up to `batch_size` pairs at once. It must follow each [`Self::load`].
    fn reserve(&mut self, track: usize, batch_size: usize) -> Result<(), BackendError>;

    /// Starts the batch. One that does not fit its plan or this executor is refused, and changes nothing.
    fn submit(&mut self, batch: Batch) -> Result<Box<dyn Pending>, BackendError>;

    /// Measures a frame that a submitted batch has ingested, and waits for that.
    fn profiles(&mut self, frame: &StoredFrame) -> Result<ProjectionProfiles, BackendError>;
}

/// What decides the size of a plan's batches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BatchCosts {
    /// The number of pairs that fills the device. Larger batches only add memory and delay.
    pub best_batch_size: usize,
    /// Batches are kept this large even if they exceed [`Self::memory_budget`].
    pub min_efficient_batch_size: usize,
    /// The memory that batching may cost.
    pub memory_budget: u64,
    /// The working memory of each pair in a batch, besides its frames.
    pub scratch_bytes: u64,
    /// How long a batch may take, on a device that is reset if one takes much longer.
    pub time_limit: Option<Duration>,
}

impl BatchCosts {
    /// This keeps a 1080p stream within 256 MiB of device memory in all.
    pub const MODEST_BUDGET: u64 = 224 << 20;
}

/// A submitted batch. Dropping it waits too.
pub trait Pending: Send {
    /// Waits for the batch, adds it to `profile`, and lets its frames and sources go.
    fn wait(self: Box<Self>, profile: &mut Profile) -> Result<BatchOutput, BackendError>;
}

pub struct BatchOutput {
    /// Each ingest has one, in order.
    pub fingerprints: Vec<Fingerprint>,
    /// A batch without pairs has no sums.
    pub sums: Option<BatchSums>,
}
